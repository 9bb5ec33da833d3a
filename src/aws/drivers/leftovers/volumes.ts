import { sortBy } from "../../../core/data.ts";
import { must } from "../../../core/error.ts";
import { clusterTag } from "../../../model/kinds/security.ts";
import type { Owner } from "../../../model/ownership.ts";
import type { Aws } from "../../aws.ts";
import { tagMap } from "../../tags.ts";
import { ec2Where, filter } from "../network/filters.ts";

interface KeptVolume {
  readonly id: string;
  readonly sizeGiB?: number;
  /** `namespace/name` of the claim that it was made for. */
  readonly claim?: string;
}

/** The EBS volumes tagged for the cluster, but for the disks that go with their nodes. keelson never deletes them. */
export async function keptVolumes(aws: Aws, { name }: Owner): Promise<KeptVolume[]> {
  const marks = [
    filter("tag-key", clusterTag(name)),
    filter("tag:ebs.csi.aws.com/cluster-name", name),
    filter("tag:eks:eks-cluster-name", name),
  ];
  const lists = await Promise.all(marks.map((it) => ec2Where(aws, "Volumes")([it])));
  const volumes = [...new Map(lists.flat().map((it) => [it.VolumeId, it])).values()]
    .filter((it) => !it.State?.startsWith("delet") && !it.Attachments?.some((use) => use.DeleteOnTermination))
    .map((it) => {
      const tags = tagMap(it.Tags);
      const claim = tags["kubernetes.io/created-for/pvc/name"];
      return {
        id: must(it.VolumeId, "a volume's id"),
        sizeGiB: it.Size,
        claim: claim && `${tags["kubernetes.io/created-for/pvc/namespace"] ?? "default"}/${claim}`,
      };
    });
  return sortBy(volumes, (it) => it.id);
}
