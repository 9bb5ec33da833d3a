// A pod trades its token for credentials at STS, or through the agent at EKS Auth.
import { groupBy } from "../../core/data.ts";
import { reachService } from "../reach/index.ts";
import { alike, type Check, listed, partyPath, showParties } from "./inspection.ts";
import { mayHaveOtherWay, usesProxy } from "./joining.ts";
import { roleUses } from "./role-uses.ts";

export const credentialServices: Check = (it) => {
  const { world, compute } = it;
  // Nodes do not join without the CNI's credentials, which is reported as that.
  const pods = roleUses(it).filter(({ purpose, who }) => purpose === "pod" && who !== "add-on vpc-cni");
  for (const [service, uses] of groupBy(pods, (use) => (use.service ? "eks-auth" : "sts"))) {
    const hosts = compute.filter(({ kind }) => service === "sts" || kind !== "fargate");
    const cutOff = alike(hosts, (party) => usesProxy(world, party)).flatMap(({ sample, members }) => {
      const verdict = (subnetId: string, name: string) => reachService(world, sample, subnetId, name).verdict;
      const isCutOff = (id: string) =>
        verdict(id, service) === "no" && verdict(id, "ecr.api") !== "no" && !mayHaveOtherWay(world, id, service);
      return !usesProxy(world, sample) && sample.subnetIds.length && sample.subnetIds.every(isCutOff) ? members : [];
    });
    const [first] = cutOff;
    if (!first) continue;
    it.report("credentials-unreachable", {
      severity: cutOff.length === hosts.length ? "error" : "warning",
      message: `Pods on ${showParties(cutOff)} cannot reach ${service === "sts" ? "STS" : "EKS Auth"}, so there are no credentials there for ${listed(uses.map(({ who }) => who))}.`,
      fix: `Add a VPC endpoint for ${service}, or route 0.0.0.0/0 from their subnets to a NAT gateway.`,
      path: partyPath(it, first),
      subjects: uses.map(({ who }) => `${who} ${service}`),
    });
  }
};
