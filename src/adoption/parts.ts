// Which part each live resource may play, found by following the cluster's references.

import { usesExistingVpc } from "../config/rules/network.ts";
import type { ClusterSpec } from "../config/spec.ts";
import { nameInArn } from "../core/arn.ts";
import { groupBy } from "../core/data.ts";
import { statementsOf } from "../core/policy.ts";
import type { Facts } from "../model/facts.ts";
import { ROLE_ANNOTATION } from "../model/kinds/kubernetes.ts";
import { LAUNCH_CONFIGURATION } from "../model/kinds/nodes.ts";
import { keyOf, type Observed } from "../model/resource.ts";
import { eksctlGroupNames, namesOf } from "./conventions.ts";
import { type Candidate, networkParts } from "./network-parts.ts";

/** The `namespace/name` of each of this cluster's service accounts that may take the role. */
export const subjectsOf = ({ props }: Observed<"role">, issuerHost: string | undefined): string[] =>
  statementsOf(props.trust)
    .flatMap(({ Condition = {} }) => Object.values(Condition).flatMap((tests) => tests[`${issuerHost}:sub`] ?? []))
    .map((it) => it.replace("system:serviceaccount:", "").replace(":", "/"));

/** The live group that the file calls `name`. One that has that very name comes first. */
function named<T extends Observed>(all: readonly T[], name: string, spec: ClusterSpec, others: readonly string[]) {
  const fitting = all.filter((it) => namesOf(it, spec.metadata.name).find((one) => others.includes(one)) === name);
  return fitting.find((it) => it.ownership === "ours") ?? fitting.find((it) => it.status === "ready") ?? fitting[0];
}

function groupParts(spec: ClusterSpec, facts: Facts): Candidate[] {
  const all = [...facts.all("nodegroup"), ...facts.all("autoScalingGroup")];
  const users = groupBy(all, (it) => it.props.templateId);
  const partsOf = (kind: "nodegroup" | "autoScalingGroup", names: readonly string[]) =>
    names.flatMap((name): Candidate[] => {
      const live = all.filter((it) => it.kind === kind);
      const group = named(live, name, spec, names);
      if (!group) return [];
      const template = facts.byId("launchTemplate", group.props.templateId);
      const isTemplate = !template?.id.startsWith(LAUNCH_CONFIGURATION);
      const profileName = nameInArn(template?.props.profileArn ?? "");
      const profile = facts.all("instanceProfile").find((it) => it.props.name === profileName);
      const role = facts.byId("role", group.kind === "nodegroup" ? group.props.roleArn : profile?.props.roleArn);
      return [
        [group, name],
        // A new version of a template that groups share would be wrong for all but one.
        [users.get(template?.id)?.length === 1 && isTemplate ? template : undefined, name],
        [role, `node/${name}`],
        [profile, `node/${name}/${role?.props.name}`],
      ];
    });
  const namesIn = (groups: readonly { readonly name: string }[]) => groups.map((it) => it.name);
  const profiles = spec.fargateProfiles.flatMap(({ name, podExecutionRoleARN }): Candidate[] => {
    const profile = named(facts.all("fargateProfile"), name, spec, namesIn(spec.fargateProfiles));
    return [
      [profile, name],
      [podExecutionRoleARN ? undefined : facts.byId("role", profile?.props.roleArn), "fargate"],
    ];
  });
  return [
    ...partsOf("nodegroup", namesIn(spec.managedNodeGroups)),
    ...partsOf("autoScalingGroup", namesIn(spec.nodeGroups)),
    ...profiles,
  ];
}

function workloadParts(spec: ClusterSpec, facts: Facts, issuerHost: string | undefined): Candidate[] {
  const role = (arn: string | undefined) => facts.byId("role", arn);
  const trusting = groupBy(
    facts.all("role").flatMap((have) => subjectsOf(have, issuerHost).map((subject) => ({ have, subject }))),
    (it) => it.subject,
  );
  const ofAddons = facts.all("addon").map((it) => it.props.roleArn);
  const accounts = spec.iam.serviceAccounts.map(({ metadata: { namespace, name }, ...it }): Candidate => {
    const [account] = facts.keyed("serviceAccount", keyOf("serviceAccount", `${namespace}/${name}`));
    const roles = (trusting.get(`${namespace}/${it.subjectPattern ?? name}`) ?? []).map(({ have }) => have);
    const annotated = role(account?.props.annotations[ROLE_ANNOTATION]);
    const have =
      roles.find((one) => one.props.name === it.roleName) ??
      (ofAddons.includes(annotated?.id) ? roles.find((one) => !ofAddons.includes(one.id)) : undefined) ??
      annotated ??
      roles[0];
    return [it.attachRoleARN ? undefined : have, `sa/${namespace}/${name}`];
  });
  return [
    ...accounts,
    ...facts.all("capability").map(({ props }): Candidate => [role(props.roleArn), `capability/${props.type}`]),
    ...facts.all("addon").flatMap((addon): Candidate[] => {
      const { name, roleArn, podIdentities } = addon.props;
      return [
        [addon, name],
        [role(roleArn), `addon/${name}`],
        ...podIdentities.map((it): Candidate => [role(it.roleArn), `addon/${name}/${it.serviceAccount}`]),
      ];
    }),
    ...facts
      .all("podIdentity")
      .map(({ props }): Candidate => [role(props.roleArn), `pod/${props.namespace}/${props.serviceAccount}`]),
  ];
}

function securityParts(spec: ClusterSpec, facts: Facts, cluster: Observed<"cluster">): Candidate[] {
  const inVpc = facts.all("securityGroup").filter((it) => it.props.vpcId === cluster.attrs.vpcId);
  const locals = [...spec.managedNodeGroups, ...spec.nodeGroups].map((it) => `nodes/${it.name}`);
  return [
    ...["controlplane", "shared", ...locals].map((label): Candidate => {
      const starts = eksctlGroupNames(spec.metadata.name, label);
      return [inVpc.find((it) => starts.some((start) => it.props.name.startsWith(start))), label];
    }),
    [facts.byId("securityGroup", cluster.props.securityGroupIds[0]), "controlplane"],
  ];
}

/** Where a resource or a part is offered twice, the first offer stands. */
export function candidates(spec: ClusterSpec, facts: Facts, cluster: Observed<"cluster">): Candidate[] {
  const hybrid = facts.all("accessEntry").find((it) => it.props.type === "HYBRID_LINUX");
  return [
    [cluster, "main"],
    [facts.byId("role", cluster.props.roleArn), "cluster"],
    [facts.byId("role", cluster.props.autoMode?.nodeRoleArn), "auto-mode"],
    [facts.byId("role", hybrid?.props.principalArn), "hybrid"],
    [facts.all("identityProvider")[0], "oidc"],
    ...(usesExistingVpc(spec) || !cluster.attrs.vpcId ? [] : networkParts(facts, cluster.attrs.vpcId)),
    ...securityParts(spec, facts, cluster),
    ...groupParts(spec, facts),
    ...workloadParts(spec, facts, cluster.attrs.issuerHost),
  ];
}
