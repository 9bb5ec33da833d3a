import type * as Sdk from "@aws-sdk/client-ec2";
import { canonical, unique } from "../../core/data.ts";
import { type Context, lookUp, pick, refuse } from "../service.ts";
import { filtered, paged, select } from "./search.ts";
import {
  add,
  all,
  find,
  get,
  invalid,
  type Records,
  remove,
  required,
  type TemplateVersion,
  withCreateTime,
} from "./state.ts";
import { checkTags, tagsOnCreate } from "./tags.ts";

type Template = Records["launchTemplates"];
type Address = { readonly LaunchTemplateId?: string; readonly LaunchTemplateName?: string };

const MAX_USER_DATA = 16384;
const PAGE_SIZES = [1, 200] as const;
const TAGGED_AT_LAUNCH = ["instance", "volume", "network-interface", "spot-instances-request"];

export const findTemplate = (
  context: Context,
  { LaunchTemplateId, LaunchTemplateName }: Address,
): Template | undefined =>
  LaunchTemplateId
    ? find(context, "launchTemplates", LaunchTemplateId)
    : all(context, "launchTemplates").find((it) => it.LaunchTemplateName === LaunchTemplateName);

/** The number that `$Latest`, `$Default` or a numeral stands for, if there is such a version. */
export function versionNumber(template: Template, version = "$Default"): number | undefined {
  const named = { $Latest: template.versions.length, $Default: template.DefaultVersionNumber };
  const number = lookUp(named, version) ?? Number(version);
  return template.versions[number - 1] ? number : undefined;
}

function getTemplate(context: Context, address: Address): Template {
  if (address.LaunchTemplateId && address.LaunchTemplateName)
    refuse("InvalidParameterCombination", "Specify either the launch template ID or its name, not both.");
  if (!address.LaunchTemplateName) return get(context, "launchTemplates", address.LaunchTemplateId);
  const template = findTemplate(context, address);
  return template && context.visible(template.LaunchTemplateId)
    ? template
    : refuse(
        "InvalidLaunchTemplateName.NotFoundException",
        `The specified launch template, with template name ${address.LaunchTemplateName}, does not exist.`,
      );
}

const getVersionNumber = (template: Template, version: string | undefined): number =>
  versionNumber(template, version) ??
  refuse(
    "InvalidLaunchTemplateId.VersionNotFound",
    `Could not find launch template version ${version} for ${template.LaunchTemplateId}`,
  );

/** EC2 checks only the form of the data. What it names is checked at launch. */
function readVersion(
  input: Sdk.CreateLaunchTemplateVersionRequest,
  context: Context,
  source?: TemplateVersion,
): TemplateVersion {
  // A structure with nothing in it is not sent at all.
  const data = required(
    canonical(input.LaunchTemplateData) ? input.LaunchTemplateData : undefined,
    "LaunchTemplateData",
  );
  const userData = data.UserData ?? "";
  if (userData.length % 4 || !/^[A-Za-z0-9+/]*={0,2}$/.test(userData))
    refuse("InvalidUserData.Malformed", "Invalid BASE64 encoding of user data.");
  if (Buffer.byteLength(userData, "base64") > MAX_USER_DATA)
    refuse("InvalidUserData.Malformed", `User data is limited to ${MAX_USER_DATA} bytes.`);
  if ((input.VersionDescription ?? "").length > 255) invalid("The version description must be at most 255 characters.");
  for (const { ResourceType = "", Tags = [] } of data.TagSpecifications ?? []) {
    if (!TAGGED_AT_LAUNCH.includes(ResourceType))
      invalid(`'${ResourceType}' is not a valid taggable resource type for this operation.`);
    if (!Tags.length) invalid("Tag specification must have at least one tag");
    checkTags(Tags);
  }
  const given = Object.entries(data).filter(([, value]) => canonical(value));
  return {
    description: input.VersionDescription,
    data: { ...source?.data, ...Object.fromEntries(given) },
    createdAt: context.now,
  };
}

const show = ({ versions, ...template }: Template): Sdk.LaunchTemplate => ({
  ...withCreateTime(template),
  LatestVersionNumber: versions.length,
});

function showVersion(template: Template, VersionNumber: number): Sdk.LaunchTemplateVersion {
  const version = template.versions[VersionNumber - 1];
  return {
    ...pick(template, "LaunchTemplateId", "LaunchTemplateName", "CreatedBy"),
    VersionNumber,
    VersionDescription: version?.description,
    DefaultVersion: VersionNumber === template.DefaultVersionNumber,
    CreateTime: version && new Date(version.createdAt),
    LaunchTemplateData: version?.data as Sdk.ResponseLaunchTemplateData,
  };
}

type Naming = Pick<Template, "LaunchTemplateName" | "CreatedBy" | "Tags">;

export function addTemplate(context: Context, naming: Naming, first: TemplateVersion): Template {
  const rest = { ...naming, DefaultVersionNumber: 1, versions: [first], createdAt: context.now };
  return add(context, "launchTemplates", (LaunchTemplateId) => ({ LaunchTemplateId, ...rest }));
}

function create(input: Sdk.CreateLaunchTemplateRequest, context: Context): Template {
  const LaunchTemplateName = required(input.LaunchTemplateName, "LaunchTemplateName");
  if (!/^[\w().\-/]{3,128}$/.test(LaunchTemplateName))
    refuse(
      "InvalidLaunchTemplateName.MalformedException",
      "A launch template name must be between 3 and 128 characters, and may contain letters, numbers, and the following characters: - ( ) . / _.",
    );
  const version = readVersion(input, context);
  const Tags = tagsOnCreate("launchTemplates", input);
  if (findTemplate(context, { LaunchTemplateName }))
    refuse("InvalidLaunchTemplateName.AlreadyExistsException", "Launch template name already in use.");
  return addTemplate(context, { LaunchTemplateName, CreatedBy: context.callerArn, Tags }, version);
}

function versionsAsked(
  input: Sdk.DescribeLaunchTemplateVersionsRequest,
  context: Context,
): Sdk.LaunchTemplateVersion[] {
  const { Versions = [], MinVersion = 1, MaxVersion = Infinity } = input;
  const ofOne = Boolean(input.LaunchTemplateId ?? input.LaunchTemplateName);
  if (!ofOne && (!Versions.length || Versions.some((it) => it !== "$Latest" && it !== "$Default")))
    refuse("MissingParameter", "Without a launch template ID or name, the versions must be $Latest, $Default or both.");
  const templates = ofOne
    ? [getTemplate(context, input)]
    : select(context, "launchTemplates", undefined, undefined, {});
  return templates.flatMap((template) => {
    const numbers = Versions.length
      ? unique(Versions.map((it) => getVersionNumber(template, it)))
      : template.versions.map((_, index) => index + 1).reverse();
    return numbers
      .filter((it) => it >= Number(MinVersion) && it <= Number(MaxVersion))
      .map((it) => showVersion(template, it));
  });
}

export const launchTemplateOperations = {
  async CreateLaunchTemplate(input: Sdk.CreateLaunchTemplateRequest, context: Context) {
    const template = await context.once(input.ClientToken, "IdempotentParameterMismatch", () => create(input, context));
    return { LaunchTemplate: show(template) };
  },

  async CreateLaunchTemplateVersion(input: Sdk.CreateLaunchTemplateVersionRequest, context: Context) {
    const template = getTemplate(context, input);
    const number = await context.once(input.ClientToken, "IdempotentParameterMismatch", () => {
      const source = input.SourceVersion
        ? template.versions[getVersionNumber(template, input.SourceVersion) - 1]
        : undefined;
      return template.versions.push(readVersion(input, context, source));
    });
    return { LaunchTemplateVersion: showVersion(template, number) };
  },

  ModifyLaunchTemplate(input: Sdk.ModifyLaunchTemplateRequest, context: Context) {
    const template = getTemplate(context, input);
    template.DefaultVersionNumber = getVersionNumber(template, input.DefaultVersion);
    return { LaunchTemplate: show(template) };
  },

  DescribeLaunchTemplates(input: Sdk.DescribeLaunchTemplatesRequest, context: Context) {
    const named = (input.LaunchTemplateNames ?? []).map(
      (LaunchTemplateName) => getTemplate(context, { LaunchTemplateName }).LaunchTemplateId,
    );
    const ids = [...(input.LaunchTemplateIds ?? []), ...named];
    const templates = select(context, "launchTemplates", ids, input.Filters, {
      "launch-template-name": (it) => it.LaunchTemplateName,
    });
    const { items, NextToken } = paged(context, templates, input, { ids, sizes: PAGE_SIZES, usual: 200 });
    return { LaunchTemplates: items.map(show), NextToken };
  },

  DescribeLaunchTemplateVersions(input: Sdk.DescribeLaunchTemplateVersionsRequest, context: Context) {
    const versions = filtered(versionsAsked(input, context), input.Filters, {
      "is-default-version": (it) => it.DefaultVersion,
      "image-id": (it) => it.LaunchTemplateData?.ImageId,
      "instance-type": (it) => it.LaunchTemplateData?.InstanceType,
    });
    // One version of one template is a lookup, which no fault can split into pages.
    const isLookup = versions.length === 1 && input.Versions?.length && !input.MaxResults && !input.NextToken;
    const { items, NextToken } = paged(context, versions, input, {
      ids: isLookup ? input.Versions : [],
      sizes: PAGE_SIZES,
      usual: 200,
    });
    return { LaunchTemplateVersions: items, NextToken };
  },

  /** EC2 deletes a template even while a group uses it. */
  DeleteLaunchTemplate(input: Sdk.DeleteLaunchTemplateRequest, context: Context) {
    const template = getTemplate(context, input);
    remove(context, "launchTemplates", template.LaunchTemplateId);
    return { LaunchTemplate: show(template) };
  },
};
