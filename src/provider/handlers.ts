import type { Survey } from "../aws/driver.ts";
import { digest } from "../core/data.ts";
import type { Job } from "../engine/advance.ts";
import { buildSteps, removalSteps } from "../engine/work.ts";
import { OWNER_TAG } from "../model/ownership.ts";
import type { Found } from "../model/resource.ts";
import { accessOf, entryJobs, liveEntries, wantedEntries } from "./access.ts";
import { checkUpdatable, type Intent, modelOf, wantedCluster } from "./cluster.ts";
import { readModel, readPrevious } from "./model.ts";
import { type ProgressEvent, Refusal, type Request } from "./protocol.ts";
import { later, type Run, resume, runJob } from "./run.ts";

type Cluster = Found<"cluster">;

export interface Invocation {
  readonly request: Request;
  readonly survey: Survey;
  readonly run: Run;
}

// Not the owner's tag, or the command line would take the cluster for its own.
/** A digest of the token of the request that created it. */
const TOKEN_TAG = "keelson:created-by";
/** A digest of its stack and its logical id. */
const STACK_TAG = "keelson:stack";

const placeOf = ({ stackId, requestData }: Request) =>
  stackId ? digest(`${stackId} ${requestData.logicalResourceId}`, 16) : undefined;

const notFound = ({ owner }: Survey) =>
  new Refusal("NotFound", `There is no cluster ${owner.name} in ${owner.region}.`);

const observe = async ({ survey, run }: Invocation) =>
  survey.owner.name ? ((await run.cloud.observe("cluster"))[0] as Cluster | undefined) : undefined;

function intentOf({ request, survey }: Invocation, token: string | undefined, have?: Cluster): Intent {
  const { resourceProperties, previousResourceProperties, stackTags } = request.requestData;
  const place = placeOf(request) ?? have?.tags[STACK_TAG];
  return {
    name: survey.owner.name,
    model: readModel(resourceProperties),
    previous: readPrevious(previousResourceProperties),
    tags: { ...stackTags, ...(token && { [TOKEN_TAG]: token }), ...(place && { [STACK_TAG]: place }) },
    rollback: request.rollback === true,
  };
}

const success = (have: Cluster, entries: readonly Found<"accessEntry">[]): ProgressEvent => ({
  status: "SUCCESS",
  resourceModel: { ...modelOf(have), KubernetesApiAccess: accessOf(entries) },
});

/** Makes the next steps towards the template. It succeeds only once a fresh read leaves nothing to do. */
async function build({ survey, run }: Invocation, intent: Intent, have: Cluster | undefined): Promise<ProgressEvent> {
  const entries = wantedEntries(intent.name, intent.model);
  if (have?.status === "failed" || have?.status === "deleting") {
    throw new Refusal("NotStabilized", have.problem ?? `The status of the cluster is: ${have.status}.`);
  }
  if (have?.status === "pending") return later(run, "waiting for the control plane");
  const want = await wantedCluster(survey.aws, intent, have?.props);
  const live = have ? await liveEntries(survey, have) : [];
  const jobs: Job[] = [
    { subject: want, goal: "build", steps: buildSteps(run.cloud.planners, want, have) },
    ...(have ? await entryJobs(survey, have, entries, live) : []),
  ];
  if (have && jobs.every((it) => !it.steps.length)) return success(have, live);
  for (const job of jobs) {
    const event = await runJob(run, job);
    if (event) return event;
  }
  return later(run, "reading the result", 1);
}

/** The cluster as it is once nothing of ours is under way, or the event with which to wait for that. */
async function settled(invocation: Invocation): Promise<{ event?: ProgressEvent; have?: Cluster }> {
  // A poll needs only the name.
  const props = { name: invocation.survey.owner.name } as Cluster["props"];
  const event = await resume(invocation.run, { kind: "cluster", props });
  return event ? { event } : { have: await observe(invocation) };
}

async function create(invocation: Invocation): Promise<ProgressEvent> {
  const { request, run } = invocation;
  const token = digest(request.bearerToken, 16);
  const intent = intentOf(invocation, token);
  const { event, have } = await settled(invocation);
  if (event) return event;
  if (have && have.tags[TOKEN_TAG] !== token) {
    throw new Refusal("AlreadyExists", `The cluster ${have.name} exists, and this request did not create it.`);
  }
  if (have) run.context = { ...run.context, begun: true };
  return build(invocation, intent, have);
}

async function read(invocation: Invocation): Promise<ProgressEvent> {
  const have = await observe(invocation);
  if (!have) throw notFound(invocation.survey);
  return success(have, await liveEntries(invocation.survey, have));
}

async function update(invocation: Invocation): Promise<ProgressEvent> {
  const { survey, run } = invocation;
  const { event, have } = await settled(invocation);
  if (event) return event;
  if (!have || have.status === "deleting") throw notFound(survey);
  if (OWNER_TAG in have.tags)
    throw new Refusal("InvalidRequest", `\`keelson apply\` manages the cluster ${have.name}.`);
  const intent = intentOf(invocation, have.tags[TOKEN_TAG], have);
  if (!run.context.begun) await checkUpdatable(survey.aws, intent, have);
  return build(invocation, intent, have);
}

async function remove(invocation: Invocation): Promise<ProgressEvent> {
  const { request, survey, run } = invocation;
  const have = await observe(invocation);
  if (!have && run.context.begun) return { status: "SUCCESS" };
  if (!have) throw notFound(survey);
  // A stack whose create failed because the name was taken may still ask to delete that name.
  const place = placeOf(request);
  if (OWNER_TAG in have.tags || (place && have.tags[STACK_TAG] !== place)) {
    throw new Refusal("NotFound", `The cluster ${have.name} is not this resource's, and was left as it is.`);
  }
  if (have.status === "deleting") {
    run.context = { begun: true };
    return later(run, "deleting");
  }
  run.context = { ...run.context, until: undefined };
  const steps = removalSteps(run.cloud.planners, have, true);
  return (await runJob(run, { subject: have, goal: "remove", steps })) ?? { status: "SUCCESS" };
}

async function list({ request, survey }: Invocation): Promise<ProgressEvent> {
  const page = await survey.aws.call("eks:ListClusters", { nextToken: request.nextToken ?? undefined });
  const resourceModels = (page.clusters ?? []).map((Name) => ({ Name }));
  return { status: "SUCCESS", resourceModels, nextToken: page.nextToken };
}

export const HANDLERS = new Map(
  Object.entries({ CREATE: create, READ: read, UPDATE: update, DELETE: remove, LIST: list }),
);
