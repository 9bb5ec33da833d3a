import { uniqueBy, valueAt } from "../../../core/data.ts";
import { type LiveObject, type ObjectType, ownAddress, type Served } from "../../../kubernetes/apply.ts";
import { CRD, type ObjectAddress, objectId, objectTitle, typeOf } from "../../../model/kinds/software.ts";
import { titleOf } from "../../../model/kinds.ts";
import { type Found, keyOf, type Observed, type Ownership, ofKind, type Wanted } from "../../../model/resource.ts";
import { type Driver, found, type Survey, step } from "../../driver.ts";
import { holdersIn, pollRelease, releaseSteps } from "./holders.ts";
import { IN_KUBERNETES } from "./reach.ts";
import { crdIdOf, ifSoftware, readObject, servedAs } from "./software.ts";

function toFound(survey: Survey, address: ObjectAddress, live: LiveObject, ownership: Ownership, needs?: string[]) {
  const { apiVersion, kind, namespace, name } = address;
  const { status: _, ...content } = live;
  return found(survey, "kubeObject", {
    id: objectId(address),
    key: keyOf("kubeObject", objectId(address)),
    name: objectTitle(address),
    props: { cluster: survey.owner.name, apiVersion, kind, namespace, name, content, needs },
    attrs: { uid: live.metadata.uid },
    status: live.metadata.deletionTimestamp ? "deleting" : "ready",
    ownership,
  });
}

/** An object goes before its namespace and its CRD, and while the controller that a chart brought still runs. */
async function needsOf(survey: Survey, served: Served, { namespace }: ObjectAddress): Promise<string[]> {
  if (["Namespace", CRD].includes(typeOf(served))) return [];
  const releases = await survey.get("helmRelease");
  return [`Namespace/${namespace}`, crdIdOf(served), ...releases.map((it) => it.id)];
}

async function oursOfType(survey: Survey, type: ObjectType): Promise<Found<"kubeObject">[]> {
  const cluster = survey.owner.name;
  const served = await servedAs(survey, type);
  if (!served) return [];
  const all = (await survey.aws.find("kubernetes:ListAppliedObjects", { cluster, served })) ?? [];
  const ours = all.map(async (live) => {
    const address = ownAddress(cluster, served, live);
    return address ? [toFound(survey, address, live, "ours", await needsOf(survey, served, address))] : [];
  });
  return (await Promise.all(ours)).flat();
}

async function observe(survey: Survey): Promise<Found<"kubeObject">[]> {
  const wanted = ofKind(survey.software ?? [], "kubeObject").map((it) => it.props);
  const recorded = await survey.aws.call("kubernetes:ListAppliedKinds", { cluster: survey.owner.name });
  const types = uniqueBy([...wanted, ...recorded], typeOf);
  const ours = (await Promise.all(types.map((it) => oursOfType(survey, it)))).flat();
  const byId = new Map(ours.map((it) => [it.id, it]));
  const theirs = wanted.map(async (address) => {
    const live = byId.has(objectId(address)) ? undefined : await readObject(survey, address);
    if (!live) return;
    // It is ours under another id if its manifest has gained or lost a namespace, which its kind does not have.
    const own = ownAddress(survey.owner.name, address, live);
    if (own) byId.delete(objectId(own));
    // A namespace is there to be shared.
    const ownership = own ? "ours" : typeOf(address) === "Namespace" ? "referenced" : "foreign";
    byId.set(objectId(address), toFound(survey, address, live, ownership));
  });
  await Promise.all(theirs);
  return [...byId.values()];
}

/** What the file still has in a namespace, or of a CRD's kind, would be deleted with it. */
function usersInFile({ software = [] }: Survey, { props }: Observed<"kubeObject">): string[] {
  const defined = ["names.kind", "group"].map((it) => valueAt(props.content, `spec.${it}`)).join(".");
  const users =
    typeOf(props) === CRD
      ? ofKind(software, "kubeObject").filter((it) => typeOf(it.props) === defined)
      : software.filter((it) => typeOf(props) === "Namespace" && valueAt(it.props, "namespace") === props.name);
  return users.map(titleOf);
}

const apply = ({ props, written }: Wanted<"kubeObject">) => [
  step(
    `apply ${objectTitle(props)}`,
    "kubernetes:ApplyObject",
    { ...props, plain: !written },
    { yields: () => ({ id: objectId(props) }) },
  ),
];

export const kubeObject: Driver<"kubeObject"> = {
  ...IN_KUBERNETES,
  observe: (survey) =>
    survey.destroying ? holdersIn(survey) : ifSoftware(survey, "The objects of manifests", () => observe(survey)),
  blockers: async (survey, have) => usersInFile(survey, have),
  create: apply,
  update: apply,

  remove(have) {
    if (have.ownership === "stray") return releaseSteps(have);
    const { content: _, needs: __, ...address } = have.props;
    return [
      step(
        `delete ${objectTitle(address)}`,
        "kubernetes:DeleteObject",
        { ...address, uid: have.attrs.uid },
        { until: "gone" },
      ),
    ];
  },

  async poll(aws, target) {
    if (target.memo) return pollRelease(aws, target);
    const {
      props: { cluster, apiVersion, kind, namespace, name },
      attrs,
    } = target;
    const served = await aws.call("kubernetes:GetKind", { cluster, apiVersion, kind });
    const live = served && (await aws.find("kubernetes:GetObject", { cluster, served, namespace, name }));
    if (!live || live.metadata.uid !== attrs.uid) return { state: "done" };
    return {
      state: "wait",
      note: `waiting for ${live.metadata.finalizers?.join(", ") || "Kubernetes"} to finish with it`,
    };
  },
};
