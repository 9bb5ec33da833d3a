import type * as Eks from "@aws-sdk/client-eks";
import { instanceTypes } from "../ec2/instance-types.ts";
import { publicParameter } from "../ec2/public-images.ts";
import { isLabelKey, isLabelValue } from "../kubernetes/store.ts";
import { type Context, lookUp } from "../service.ts";
import type { Scaling, TemplateFacts } from "./other-services.ts";
import { checkChoice, checkQuota, invalid } from "./refusals.ts";

const AL2: Readonly<Record<string, string>> = { AL2_x86_64: "", AL2_x86_64_GPU: "-gpu", AL2_ARM_64: "-arm64" };

/** Where Parameter Store has the image of an AMI type, and the name of the parameter beside it that has its release. */
function parameterOf(amiType: string, version: string): readonly [path: string, release?: string] {
  const architecture = amiType.includes("ARM_64") ? "arm64" : "x86_64";
  const [family, ...words] = amiType
    .replace(/_(ARM|x86)_64/, "")
    .toLowerCase()
    .split("_");
  if (family === "al2023")
    return [
      `eks/optimized-ami/${version}/amazon-linux-2023/${architecture}/${words[0]}/recommended`,
      "release_version",
    ];
  if (family === "bottlerocket")
    return [`bottlerocket/${["aws-k8s", version, ...words].join("-")}/${architecture}/latest`, "image_version"];
  if (family === "windows")
    return [
      `ami-windows-latest/Windows_Server-${words[1]}-English-${words[0] === "core" ? "Core" : "Full"}-EKS_Optimized-${version}`,
    ];
  return [`eks/optimized-ami/${version}/amazon-linux-2${lookUp(AL2, amiType)}/recommended`, "release_version"];
}

export function newestImage(amiType: string, version: string, context: Context) {
  const [path, release] = parameterOf(amiType, version);
  const read = (name: string) => publicParameter(context, `/aws/service/${path}/${name}`);
  const id = read("image_id") ?? invalid(`AMI Type ${amiType} is not supported for Kubernetes version ${version}`);
  return { id, release: (release && read(release)) || `${version}-2026.12.15` };
}

export function releaseFor(amiType: string, version: string, asked: string | undefined, context: Context): string {
  const { release } = newestImage(amiType, version, context);
  const fits = amiType.startsWith("BOTTLEROCKET")
    ? /^\d+\.\d+\.\d+-\w+$/.test(asked ?? "")
    : asked?.match(/^\d+\.\d+/)?.[0] === version;
  // Older releases than the sandbox has are taken on trust.
  const [day = "", newest = ""] = [asked, release].map((it) => /^[\d.]+-(20\d{6})$/.exec(it ?? "")?.[1]);
  const isUnknown = newest !== "" && day >= newest && asked !== release;
  if (asked && (!fits || isUnknown))
    invalid(`Requested release version ${asked} is not valid for kubernetes version ${version}.`);
  return asked ?? release;
}

export function checkScaling({ minSize, maxSize, desiredSize }: Scaling, context: Context): void {
  if (minSize < 0 || maxSize < 1) invalid("minSize must be at least 0, and maxSize at least 1");
  if (minSize > desiredSize) invalid(`Minimum capacity ${minSize} can't be greater than desired size ${desiredSize}`);
  if (desiredSize > maxSize) invalid(`Desired capacity ${desiredSize} can't be greater than max size ${maxSize}`);
  checkQuota(maxSize, context.quotas.nodesPerNodegroup, "nodes in a managed node group");
}

export function checkNodeSettings(
  labels: Record<string, string>,
  taints: readonly Eks.Taint[],
  {
    updateConfig: update = {},
    nodeRepairConfig,
  }: Pick<Eks.CreateNodegroupRequest, "updateConfig" | "nodeRepairConfig">,
): void {
  for (const { repairAction = "" } of nodeRepairConfig?.nodeRepairConfigOverrides ?? [])
    checkChoice(repairAction, "repairAction", ["Replace", "Reboot", "NoAction"]);
  for (const [key, value] of Object.entries(labels)) {
    if (!isLabelKey(key) || !isLabelValue(value)) invalid(`The label ${key}=${value} is not a valid Kubernetes label`);
    if (key.length > 63 || !value) invalid(`The key and value of the label ${key} must each have 1 to 63 characters`);
    if (/^(kubernetes\.io|k8s\.io|eks\.amazonaws\.com)\//.test(key))
      invalid("Label cannot start with reserved prefixes [kubernetes.io/, k8s.io/, eks.amazonaws.com/]");
  }
  checkQuota(taints.length, 50, "taints");
  for (const { key = "", value = "", effect = "" } of taints) {
    if (!isLabelKey(key) || !isLabelValue(value)) invalid(`The taint ${key}=${value} is not a valid Kubernetes taint`);
    if (key.length > 63) invalid(`The key of the taint ${key} must have 1 to 63 characters`);
    checkChoice(effect, "The effect of a taint", ["NO_SCHEDULE", "NO_EXECUTE", "PREFER_NO_SCHEDULE"]);
  }
  const limits = [update.maxUnavailable, update.maxUnavailablePercentage].filter((it) => it !== undefined);
  if (limits.length > 1) invalid("Only one of maxUnavailable and maxUnavailablePercentage can be specified");
  if (limits.some((it) => it < 1 || it > 100))
    invalid("maxUnavailable and maxUnavailablePercentage must be between 1 and 100");
}

export function checkInstanceTypes(types: readonly string[], amiType: string, ipv6: boolean, context: Context): void {
  checkQuota(types.length, 20, "instance types");
  for (const name of types) {
    const type =
      instanceTypes(context).get(name) ?? invalid(`The following supplied instance types do not exist: [${name}]`);
    const isArm = type.ProcessorInfo?.SupportedArchitectures?.includes("arm64") ?? false;
    if (amiType !== "CUSTOM" && isArm !== amiType.includes("ARM_64"))
      invalid(`[${name}] is not a valid instance type for requested amiType ${amiType}`);
    if (ipv6 && type.Hypervisor === "xen") invalid(`An IPv6 cluster needs Nitro instance types, which ${name} is not`);
  }
  if (ipv6 && amiType.startsWith("WINDOWS")) invalid("Windows node groups are not supported in IPv6 clusters");
}

export async function templateAt(
  specification: Eks.LaunchTemplateSpecification,
  context: Context,
): Promise<TemplateFacts> {
  if (Boolean(specification.id) === Boolean(specification.name))
    invalid("Either provide launch template ID or launch template name in the request.");
  const template =
    (await context.around.launchTemplate(specification)) ??
    invalid(
      `Launch template could not be found : the specified launch template ${specification.id ?? specification.name}, or its version, does not exist.`,
    );
  const { data } = template;
  const forbidden = {
    "a subnet": data.NetworkInterfaces?.some((it) => it.SubnetId),
    "an instance profile": data.IamInstanceProfile,
    "a spot request": data.InstanceMarketOptions?.MarketType === "spot",
    hibernation: data.HibernationOptions?.Configured,
    "a shutdown behavior": data.InstanceInitiatedShutdownBehavior,
    "security groups for both the instance and its interfaces":
      data.SecurityGroupIds?.length && data.NetworkInterfaces?.length,
  };
  const [what] = Object.entries(forbidden).find(([, present]) => present) ?? [];
  if (what) invalid(`The launch template of a node group must not specify ${what}.`);
  return template;
}

/** EKS merges its own user data in, which for Amazon Linux it can do only with MIME parts. */
export function userDataIssue(amiType: string, template: TemplateFacts | undefined): Eks.Issue | undefined {
  const text = Buffer.from(template?.data.UserData ?? "", "base64").toString();
  return text && amiType.startsWith("AL2") && !/^Content-Type: multipart\/mixed/im.test(text)
    ? {
        code: "Ec2LaunchTemplateInvalidConfiguration",
        message: "User data was not in the MIME multipart format.",
        resourceIds: [template?.id ?? ""],
      }
    : undefined;
}

export function checkCustomImage(
  input: Pick<Eks.CreateNodegroupRequest, "amiType" | "version" | "releaseVersion">,
): void {
  if (input.amiType && input.amiType !== "CUSTOM")
    invalid("You cannot specify an AMI Type other than CUSTOM, when specifying an image id in your launch template.");
  if (input.version || input.releaseVersion)
    invalid("You cannot specify the field version or releaseVersion when using custom AMIs.");
}
