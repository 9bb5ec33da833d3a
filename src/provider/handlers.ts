import type { Survey } from "../aws/driver.ts";
import type { Job } from "../engine/advance.ts";
import { buildSteps, removalSteps } from "../engine/work.ts";
import type { Found, Wanted } from "../model/resource.ts";
import { accessOf, entryJobs, liveEntries, wantedEntries } from "./access.ts";
import { checkUpdatable, modelOf, wantedCluster } from "./cluster.ts";
import { type ClusterIntent, readModel, readPrevious } from "./model.ts";
import { checkDeletable, checkOurs, noteRefusedCreate, operationOf, placeOf } from "./ownership.ts";
import { type ProgressEvent, Refusal, type Request } from "./protocol.ts";
import { later, type ProviderRun, resume, runJob } from "./run.ts";
import { settingsOf } from "./settings.ts";
import { REFUSED_TAG, STACK_TAG, TOKEN_TAG } from "./tags.ts";

type Cluster = Found<"cluster">;

interface HandlerInput {
  readonly request: Request;
  readonly survey: Survey;
  readonly run: ProviderRun;
}

const notFound = ({ owner }: Survey) =>
  new Refusal("NotFound", `There is no cluster ${owner.name} in ${owner.region}.`);

const observe = async ({ survey, run }: HandlerInput) =>
  survey.owner.name ? ((await run.cloud.observe("cluster"))[0] as Cluster | undefined) : undefined;

function intentOf({ request, survey }: HandlerInput, have?: Cluster): ClusterIntent {
  const { resourceProperties, previousResourceProperties, stackTags } = request.requestData;
  const rollback = request.rollback === true;
  const own = {
    [TOKEN_TAG]: have ? have.tags[TOKEN_TAG] : operationOf(request),
    [STACK_TAG]: placeOf(request) ?? have?.tags[STACK_TAG],
    // The clean-up comes after the rollback.
    [REFUSED_TAG]: rollback ? have?.tags[REFUSED_TAG] : undefined,
  };
  return {
    name: survey.owner.name,
    model: readModel(resourceProperties),
    previous: readPrevious(previousResourceProperties),
    tags: { ...stackTags, ...Object.fromEntries(Object.entries(own).flatMap(([key, it]) => (it ? [[key, it]] : []))) },
    operation: operationOf(request),
    rollback,
  };
}

const success = (have: Cluster, entries: readonly Found<"accessEntry">[]): ProgressEvent => ({
  status: "SUCCESS",
  resourceModel: modelOf(have, accessOf(entries)),
});

/**
 * An update, in the order in which a failure costs least. Only EKS can judge some principals, so entries go first. The
 * authentication mode, the key and the version cannot be undone, so they go last.
 */
function inSafeOrder({ cloud }: ProviderRun, want: Wanted<"cluster">, have: Cluster, entries: readonly Job[]): Job[] {
  const job = (from: Cluster, props: Partial<Cluster["props"]>): Job => {
    const subject = { ...want, props: { ...have.props, ...props } };
    return { subject, goal: "build", steps: buildSteps(cloud.planners, subject, from) };
  };
  const tagged = { ...have, tags: want.tags };
  return [
    job(have, {}),
    ...(have.props.authenticationMode === "CONFIG_MAP" ? [] : entries),
    job(tagged, settingsOf(want.props)),
    job(tagged, { authenticationMode: want.props.authenticationMode }),
    job(tagged, want.props),
  ];
}

/** Makes the next steps towards the template. It succeeds only once a fresh read leaves nothing to do. */
async function build(
  { survey, run }: HandlerInput,
  intent: ClusterIntent,
  have: Cluster | undefined,
): Promise<ProgressEvent> {
  const wanted = wantedEntries(intent.name, intent.model);
  if (have?.status === "failed" || have?.status === "deleting") {
    throw new Refusal("NotStabilized", have.problem ?? `The status of the cluster is: ${have.status}.`);
  }
  if (have?.status === "pending") return later(run, "waiting for the control plane");
  const want = await wantedCluster(survey.aws, intent, have);
  const live = have ? await liveEntries(survey, have) : [];
  // Also where they cannot be made yet, since this refuses what is wrong with them.
  const entries = await entryJobs(survey.aws, intent, wanted, live);
  const jobs: Job[] = have
    ? inSafeOrder(run, want, have, entries)
    : [{ subject: want, goal: "build", steps: buildSteps(run.cloud.planners, want, undefined) }];
  if (have && jobs.every((it) => !it.steps.length)) return success(have, live);
  for (const job of jobs) {
    const event = await runJob(run, job);
    if (event) return event;
  }
  return later(run, "reading the result", 1);
}

/** The cluster as it is once nothing of ours is under way, or the event with which to wait for that. */
async function settled(invocation: HandlerInput): Promise<{ event?: ProgressEvent; have?: Cluster }> {
  // A poll needs only the name.
  const props = { name: invocation.survey.owner.name } as Cluster["props"];
  const event = await resume(invocation.run, { kind: "cluster", props });
  return event ? { event } : { have: await observe(invocation) };
}

async function create(invocation: HandlerInput): Promise<ProgressEvent> {
  const { request, survey, run } = invocation;
  const intent = intentOf(invocation);
  const { event, have } = await settled(invocation);
  if (event) return event;
  if (have && have.tags[TOKEN_TAG] !== intent.operation) {
    await noteRefusedCreate(survey.aws, request, intent.model, have);
    throw new Refusal("AlreadyExists", `The cluster ${have.name} exists, and this request did not create it.`);
  }
  if (have) run.context = { ...run.context, begun: true };
  return build(invocation, intent, have);
}

async function read(invocation: HandlerInput): Promise<ProgressEvent> {
  const have = await observe(invocation);
  if (!have) throw notFound(invocation.survey);
  return success(have, await liveEntries(invocation.survey, have));
}

async function update(invocation: HandlerInput): Promise<ProgressEvent> {
  const { request, survey, run } = invocation;
  const { event, have } = await settled(invocation);
  if (event) return event;
  if (!have || have.status === "deleting") throw notFound(survey);
  checkOurs(request, have);
  const intent = intentOf(invocation, have);
  if (!run.context.begun) await checkUpdatable(survey.aws, intent, have);
  return build(invocation, intent, have);
}

async function remove(invocation: HandlerInput): Promise<ProgressEvent> {
  const { request, survey, run } = invocation;
  const have = await observe(invocation);
  if (!have && run.context.begun) return { status: "SUCCESS" };
  if (!have) throw notFound(survey);
  await checkDeletable(survey.aws, request, have);
  if (have.status === "deleting") {
    run.context = { begun: true };
    return later(run, "deleting");
  }
  run.context = { ...run.context, until: undefined };
  const steps = removalSteps(run.cloud.planners, have, true);
  return (await runJob(run, { subject: have, goal: "remove", steps })) ?? { status: "SUCCESS" };
}

async function list({ request, survey }: HandlerInput): Promise<ProgressEvent> {
  const page = await survey.aws.call("eks:ListClusters", { nextToken: request.nextToken ?? undefined });
  const resourceModels = (page.clusters ?? []).map((Name) => ({ Name }));
  return { status: "SUCCESS", resourceModels, nextToken: page.nextToken };
}

export const HANDLERS = new Map(
  Object.entries({ CREATE: create, READ: read, UPDATE: update, DELETE: remove, LIST: list }),
);
