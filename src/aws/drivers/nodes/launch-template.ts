import { must } from "../../../core/error.ts";
import { type Found, keyOf } from "../../../model/resource.ts";
import { type Driver, found, type Survey, step } from "../../driver.ts";
import { ownerFilter, retagEc2, tagMap, tagSpecs } from "../../tags.ts";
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
  const read = listed.map((it) =>
    sight(survey, must(it.LaunchTemplateId, "a template id"), "$Latest", { tags: tagMap(it.Tags) }),
  );
  return (await Promise.all(read)).flat();
}

/** Whether a kind that only launch templates use is worth a call. An earlier version may have used one. */
export async function mayExist(survey: Survey, kind: "keyPair" | "placementGroup"): Promise<boolean> {
  if (survey.kinds.has(kind) || survey.destroying || survey.thorough) return true;
  const templates = await survey.once(ownTemplates);
  const field = kind === "keyPair" ? "keyName" : kind;
  return templates.length === 0 || templates.some((it) => it.props[field] || it.attrs.version !== "1");
}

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
  const read = [...others].map(([id, { version, more }]) => sight(survey, id, version, more));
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
