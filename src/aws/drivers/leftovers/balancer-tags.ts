import { chunks, type Dict } from "../../../core/data.ts";
import type { Aws } from "../../aws.ts";
import { tagMap } from "../../tags.ts";

const MAX_PER_CALL = 20;

type Read = (ids: string[]) => Promise<(readonly [string | undefined, Dict])[] | undefined>;

/** One resource that has just been deleted fails its whole batch, so that batch is read one by one. */
async function inBatches(ids: readonly string[], read: Read): Promise<Map<string | undefined, Dict>> {
  const singly = async (batch: string[]) =>
    (await Promise.all(batch.map((id) => read([id])))).flatMap((it) => it ?? []);
  const batches = await Promise.all(chunks(ids, MAX_PER_CALL).map(async (it) => (await read(it)) ?? singly(it)));
  return new Map(batches.flat());
}

export const tagsByName = (aws: Aws, names: readonly string[]) =>
  inBatches(names, async (LoadBalancerNames) => {
    const reply = await aws.find("elb:DescribeTags", { LoadBalancerNames });
    return reply?.TagDescriptions?.map((it) => [it.LoadBalancerName, tagMap(it.Tags)]);
  });

export const tagsByArn = (aws: Aws, arns: readonly string[]) =>
  inBatches(arns, async (ResourceArns) => {
    const reply = await aws.find("elbv2:DescribeTags", { ResourceArns });
    return reply?.TagDescriptions?.map((it) => [it.ResourceArn, tagMap(it.Tags)]);
  });
