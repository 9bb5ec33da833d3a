import { usesExistingVpc } from "../../config/rules/network.ts";
import { sortBy } from "../../core/data.ts";
import { infoOf } from "../../model/kinds.ts";
import type { Context, Network } from "../context.ts";
import { controlPlaneSubnets } from "./control-plane.ts";
import { endpoints } from "./endpoints.ts";
import { existingVpc } from "./existing-vpc.ts";
import type { Layout } from "./layout.ts";
import { newVpc } from "./new-vpc.ts";

export { inRegion, subnetsFor } from "./subnets-for.ts";

export function network(ctx: Context): Network {
  const layout = usesExistingVpc(ctx.spec) ? existingVpc(ctx) : newVpc(ctx);
  const resources = [...layout.resources, ...endpoints(ctx, layout)];
  // The order in which a file lists its subnets must not decide which of them a node group gets.
  const sorted = (all: Layout["subnets"] = []) => sortBy(all, (it) => `${it.zone ?? ""} ${it.id}`);
  const [subnets, localSubnets] = [sorted(layout.subnets), sorted(layout.localSubnets)];
  const ids = (isPublic: boolean, all = subnets) => all.filter((it) => it.public === isPublic).map((it) => it.id);
  const local = localSubnets.length
    ? { SubnetsLocalZonePublic: ids(true, localSubnets), SubnetsLocalZonePrivate: ids(false, localSubnets) }
    : undefined;
  return {
    resources,
    vpcId: layout.vpcId,
    cidr: layout.cidr,
    block: layout.blocks[0],
    subnets,
    localSubnets,
    controlPlaneSubnetIds: controlPlaneSubnets(ctx, { ...layout, subnets }),
    wayOut: resources.filter(({ kind }) => infoOf(kind).unguarded).map((it) => it.key),
    outputs: { VPC: layout.vpcId, SubnetsPublic: ids(true), SubnetsPrivate: ids(false), ...local, ...layout.outputs },
  };
}
