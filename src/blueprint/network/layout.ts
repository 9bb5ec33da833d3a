import type { Dict } from "../../core/data.ts";
import type { FindingId, Path } from "../../core/diagnostic.ts";
import { ref } from "../../model/ref.ts";
import type { Observed, Part } from "../../model/resource.ts";
import type { Context, NetworkSubnet } from "../context.ts";

/** A VPC and its subnets, whether we make them or the file supplies them. */
export interface Layout extends Part {
  readonly vpcId: string;
  readonly cidr?: string;
  /** Every IPv4 block of the VPC. */
  readonly blocks: readonly string[];
  readonly subnets: readonly NetworkSubnet[];
  readonly localSubnets?: readonly NetworkSubnet[];
  readonly privateTableIds: readonly string[];
  readonly live?: Observed<"vpc">;
}

/** How the graph names a live resource: ours by reference, and others by id. */
export const idInGraph = (have: Observed): string => (have.ownership === "ours" ? ref(have.key) : have.id);

export const tagsNamed = ({ spec: { metadata } }: Context, name: string, more: Dict = {}): Dict => ({
  Name: `${metadata.name}-${name}`,
  ...metadata.tags,
  ...more,
});

export function refuse(ctx: Context, id: FindingId, path: Path, message: string, fix: string): undefined {
  ctx.report(id, { severity: "error", path, message, fix });
}
