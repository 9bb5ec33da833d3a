import { must } from "../../../core/error.ts";
import { type LogGroup, logGroupName } from "../../../model/kinds/cluster.ts";
import { keyOf } from "../../../model/resource.ts";
import { type Driver, found, step } from "../../driver.ts";
import { retagSteps } from "../../tags.ts";

const retain = ({ name: logGroupName, retentionDays: retentionInDays }: LogGroup) =>
  retentionInDays === undefined
    ? []
    : [step(`keep logs for ${retentionInDays} days`, "logs:PutRetentionPolicy", { logGroupName, retentionInDays })];

export const logGroup: Driver<"logGroup"> = {
  async observe(survey) {
    // Turning logging off keeps the logs, so only a destroy looks for a group that left the file.
    if (!survey.kinds.has("logGroup") && !survey.destroying && !survey.thorough) return [];
    const { aws } = survey;
    const name = logGroupName(survey.owner.name);
    const groups = await aws.list("logs:DescribeLogGroups", { logGroupNamePrefix: name }, (page) => page.logGroups);
    const group = groups.find((it) => it.logGroupName === name);
    if (!group) return [];
    // `arn` ends in `:*`, which the tagging calls refuse.
    const arn = must(group.arn, "a log group's ARN").replace(/:\*$/, "");
    const tags = (await aws.find("logs:ListTagsForResource", { resourceArn: arn }))?.tags;
    const props = { name, retentionDays: group.retentionInDays };
    return [
      found(survey, "logGroup", { id: name, key: keyOf("logGroup", "cluster"), name, props, tags, attrs: { arn } }),
    ];
  },

  create: ({ props, tags }) => [
    step(
      "create the log group",
      "logs:CreateLogGroup",
      { logGroupName: props.name, tags },
      { yields: () => ({ id: props.name }) },
    ),
    ...retain(props),
  ],

  update: ({ props }) => retain(props),

  remove: ({ props }) => [
    step("delete the log group and its logs", "logs:DeleteLogGroup", { logGroupName: props.name }),
  ],

  retag: ({ attrs: { arn: resourceArn } }, change) =>
    retagSteps(
      change,
      (summary, tagKeys) => step(summary, "logs:UntagResource", { resourceArn, tagKeys }),
      (summary, tags) => step(summary, "logs:TagResource", { resourceArn, tags }),
    ),
};
