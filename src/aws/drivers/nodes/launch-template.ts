import { must } from "../../../core/error.ts";
import { isOwnedBy, OWNER_TAG, ownerId } from "../../../model/ownership.ts";
import { type Found, keyOf } from "../../../model/resource.ts";
import { type Driver, found, type Survey, step } from "../../driver.ts";
import { ownerFilter, retagEc2, tagMap, tagSpecs } from "../../tags.ts";
import { whereAny } from "../network/filters.ts";
import { readTemplate, templateData } from "./template-data.ts";

type Template = Found<"launchTemplate">;
type Sighting = Partial<Pick<Template, "tags" | "key" | "ownership">>;

async function sight(survey: Survey, id: string, version: string, more: Sighting): Promise<Template[]> {
  const read = await readTemplate(survey.aws, { id, version });
  return read
    ? [found(survey, "launchTemplate", { ...more, id, props: read.props, attrs: { version: read.version } })]
    : [];
}

async function ownTemplates(survey: Survey): Promise<Template[]> {
  const listed = await survey.aws.list(
    "ec2:DescribeLaunchTemplates",
    { Filters: [ownerFilter(survey.owner)] },
    (page) => page.LaunchTemplates,
  );
  const read = listed
    .filter((it) => isOwnedBy(survey.owner, tagMap(it.Tags)))
    .map((it) => sight(survey, must(it.LaunchTemplateId, "a template id"), "$Latest", { tags: tagMap(it.Tags) }));
  return (await Promise.all(read)).flat();
}

const ACCESSORIES = { keyPair: "key-pair", placementGroup: "placement-group" };

/** The EC2 types of the key pairs and placement groups that are ours. */
async function ownAccessories(survey: Survey): Promise<string[]> {
  const templates = await survey.once(ownTemplates);
  // Templates that have only their first version, and name neither, show that none was ever used.
  const plain = templates.every(({ props, attrs }) => attrs.version === "1" && !props.keyName && !props.placementGroup);
  if (templates.length && plain && !survey.destroying && !survey.thorough) return [];
  const Filters = [
    { Name: "key", Values: [OWNER_TAG] },
    { Name: "value", Values: [ownerId(survey.owner)] },
    { Name: "resource-type", Values: Object.values(ACCESSORIES) },
  ];
  return survey.aws.list("ec2:DescribeTags", { Filters }, (page) => page.Tags?.flatMap((it) => it.ResourceType ?? []));
}

/** Few clusters have either kind, so one call at most rules both out. */
export const mayExist = async (survey: Survey, kind: keyof typeof ACCESSORIES): Promise<boolean> =>
  survey.kinds.has(kind) || (await survey.once(ownAccessories)).includes(ACCESSORIES[kind]);

async function observe(survey: Survey): Promise<Template[]> {
  const [ours, managed, selfManaged] = await Promise.all([
    survey.once(ownTemplates),
    survey.get("nodegroup"),
    survey.get("autoScalingGroup"),
  ]);
  const others = new Map<string, { version: string; more: Sighting }>();
  for (const { props, ownership, kind, key } of [...managed, ...selfManaged]) {
    // The template of somebody else's group plays the part of the one that we would give that group.
    const part = keyOf("launchTemplate", key.slice(kind.length + 1));
    const more: Sighting = ownership === "ours" ? { ownership: "referenced" } : { key: part };
    if (props.templateId) others.set(props.templateId, { version: props.templateVersion ?? "$Default", more });
  }
  for (const id of survey.mentioned(/^lt-[0-9a-f]+$/)) {
    others.set(id, { version: others.get(id)?.version ?? "$Default", more: { ownership: "referenced" } });
  }
  for (const { id } of ours) others.delete(id);
  // A version does not come with its template's tags.
  const listed = await whereAny("resource-id", [...others.keys()], (Filters) =>
    survey.aws.list("ec2:DescribeTags", { Filters }, (page) => page.Tags),
  );
  const read = [...others].map(([id, { version, more }]) => {
    const tags = tagMap(listed.filter((it) => it.ResourceId === id));
    // One that was adopted a moment ago may not have been among those found by our tag.
    return sight(survey, id, isOwnedBy(survey.owner, tags) ? "$Latest" : version, { ...more, tags });
  });
  return [...ours, ...(await Promise.all(read)).flat()];
}

export const launchTemplate: Driver<"launchTemplate"> = {
  observe,

  create: ({ props, tags }) => [
    step(
      "create the template",
      "ec2:CreateLaunchTemplate",
      {
        LaunchTemplateName: props.name,
        VersionDescription: props.description,
        LaunchTemplateData: templateData(props),
        TagSpecifications: tagSpecs("launch-template", tags),
      },
      { yields: ({ LaunchTemplate: it }) => ({ id: it?.LaunchTemplateId, version: String(it?.LatestVersionNumber) }) },
    ),
  ],

  // Groups name their version by number, so a new one changes no node by itself.
  update: ({ props }, have) => [
    step(
      "add a version",
      "ec2:CreateLaunchTemplateVersion",
      { LaunchTemplateId: have.id, VersionDescription: props.description, LaunchTemplateData: templateData(props) },
      { yields: ({ LaunchTemplateVersion: it }) => ({ version: String(it?.VersionNumber) }) },
    ),
  ],

  remove: (have) => [step("delete the template", "ec2:DeleteLaunchTemplate", { LaunchTemplateId: have.id })],

  retag: retagEc2,
};
