import { parseCidr } from "../../core/cidr.ts";
import { must } from "../../core/error.ts";
import { GATEWAY_TAG, isLocalZone } from "../../model/kinds/network.ts";
import { ref } from "../../model/ref.ts";
import { type Observed, resource } from "../../model/resource.ts";
import type { Context } from "../context.ts";
import { type Layout, tagsNamed } from "./layout.ts";
import { ownSubnets, VPC_KEY } from "./own-subnets.ts";
import { routing } from "./routing.ts";

const DEFAULT_CIDR = "192.168.0.0/16";

/** The tag outlasts a transit gateway in the file, because it is what makes a later run look for the attachment. */
function gatewayTag(gatewayId: string | undefined, live: Observed<"vpc"> | undefined) {
  const before = live?.tags[GATEWAY_TAG];
  const value = gatewayId ?? (before?.startsWith("tgw-") ? before : undefined);
  return value === undefined ? undefined : { [GATEWAY_TAG]: value };
}

export function newVpc(ctx: Context): Layout {
  const { spec } = ctx;
  // A lost reply can leave an empty twin, which the engine removes.
  const twins = ctx.facts.keyed("vpc", VPC_KEY).filter((it) => it.ownership === "ours");
  const live = twins.find(({ id }) => ctx.facts.all("subnet").some((it) => it.props.vpcId === id)) ?? twins[0];
  const cidr = spec.vpc.cidr ?? live?.props.cidr ?? DEFAULT_CIDR;
  const ipv6 = spec.kubernetesNetworkConfig.ipFamily === "IPv6" || spec.vpc.autoAllocateIPv6;
  if (live?.props.ipv6 && !ipv6) {
    ctx.report("ipv6-block-kept", {
      path: ["vpc", "autoAllocateIPv6"],
      message: `${live.id} keeps its IPv6 addresses, which the file does not ask for, because they may be in use.`,
    });
  }
  const gatewayId = spec.remoteNetworkConfig?.vpcGatewayID;
  const vpc = resource(
    "vpc",
    "main",
    {
      cidr,
      ipv6: ipv6 || (live?.props.ipv6 ?? false),
      dnsSupport: true,
      dnsHostnames: true,
      vpnGatewayId: gatewayId?.startsWith("vgw-") ? gatewayId : undefined,
    },
    { tags: tagsNamed(ctx, "vpc", gatewayTag(gatewayId, live)), path: ["vpc"], paths: { cidr: ["vpc", "cidr"] } },
  );
  const subnets = ownSubnets(ctx, must(parseCidr(cidr), "the VPC's block"), live?.id, ipv6);
  const routes = routing(ctx, subnets, ipv6);
  const drawn = subnets.map(({ want: { key, props }, ...it }) => ({
    id: ref(key),
    public: it.public,
    zone: props.zone,
    cidr: props.cidr,
    alias: it.label,
  }));
  return {
    ...routes,
    resources: [vpc, ...subnets.map((it) => it.want), ...routes.resources],
    vpcId: ref(VPC_KEY),
    cidr,
    blocks: [cidr, ...(live?.props.secondaryCidrs ?? [])],
    live,
    subnets: drawn.filter((it) => !isLocalZone(it.zone)),
    localSubnets: drawn.filter((it) => isLocalZone(it.zone)),
  };
}
