import { parse } from "yaml";
import { isRecord } from "../../core/data.ts";
import { messageOf } from "../../core/error.ts";
import { list } from "../read/collections.ts";
import type { Field } from "../read/field.ts";
import { choice, flag, requiredText, text } from "../read/scalars.ts";
import { section } from "../read/section.ts";
import { refineSet, type Shape, withSchema, wrongType } from "../read/shape.ts";
import { checkCharacters, isEmpty } from "../read/tree.ts";
import type { AddonSpec, ClusterSpec } from "../spec.ts";
import { anything, arn, namespace, tags, word } from "./common.ts";
import { addonPodIdentity, boundary, inlinePolicy, policyArns, wellKnownPolicies } from "./identity.ts";

const LONGEST_VALUES = 65_536;

function checkValues(values: string, field: Field): string | undefined {
  const reject = (predicate: string) => field.reject("invalid-value", predicate, "Write a map, as JSON or YAML.");
  if (values.length > LONGEST_VALUES) return reject(`is longer than ${LONGEST_VALUES} characters`);
  let parsed: unknown;
  let asJson: string;
  try {
    parsed = parse(values, { logLevel: "error", prettyErrors: false });
    asJson = JSON.stringify(parsed);
  } catch (error) {
    return reject(`is not valid JSON or YAML: ${messageOf(error).split("\n")[0]}`);
  }
  // Text within text can hide a character behind a second escape.
  checkCharacters(field.report, field.offset, asJson);
  if (parsed === null) return undefined;
  return isRecord(parsed) ? values : reject("does not hold a map");
}

const valuesText = refineSet(text("The add-on's settings, as JSON or YAML text.", "prose"), checkValues);

const configurationValues: Shape<string | undefined> = {
  schema: valuesText.schema,
  read: (node, field) =>
    node?.kind === "map" && !isEmpty(node)
      ? wrongType(node, field, "text", "Write `configurationValues: |` above the settings, or quote the JSON.")
      : valuesText.read(node, field),
};

const lowerCase = (shape: Shape<string | undefined>) => refineSet(shape, (value) => value.toLowerCase());

const RESOLUTIONS = ["NONE", "OVERWRITE", "PRESERVE"] as const;

// eksctl's documentation spells these in lower case, so editors must take both.
const resolveConflicts = withSchema(choice("What to do about settings changed in the cluster.", RESOLUTIONS), {
  enum: [...RESOLUTIONS, ...RESOLUTIONS.map((it) => it.toLowerCase())],
});

export const addon = section<AddonSpec>(
  "",
  {
    name: requiredText(lowerCase(word("The add-on's name in EKS, such as vpc-cni."))),
    version: lowerCase(word("`latest`, a version or part of one. The live version if unset, or EKS's default.")),
    configurationValues,
    resolveConflicts,
    serviceAccountRoleARN: arn("An existing role for the add-on's service account."),
    attachPolicyARNs: policyArns,
    attachPolicy: inlinePolicy,
    wellKnownPolicies,
    permissionsBoundary: boundary,
    podIdentityAssociations: list("Roles for the add-on by EKS Pod Identity.", addonPodIdentity),
    useDefaultPodIdentityAssociations: flag("Use the pod identity that EKS recommends for the add-on."),
    namespaceConfig: section<AddonSpec["namespaceConfig"]>("Where the add-on is installed.", {
      namespace: namespace("A namespace other than the add-on's own."),
    }),
    tags: tags("Tags for the add-on."),
  },
  { owners: anything, publishers: anything, types: anything },
);

export const addonsConfig = section<ClusterSpec["addonsConfig"]>("Settings for all add-ons.", {
  autoApplyPodIdentityAssociations: flag("Use the pod identity that EKS recommends for each add-on."),
  disableDefaultAddons: flag("Install only the add-ons that are listed."),
});
