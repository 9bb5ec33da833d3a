import type * as Sqs from "@aws-sdk/client-sqs";
import { nameInArn } from "../core/arn.ts";
import { MINUTE } from "../core/clock.ts";
import type { Dict } from "../core/data.ts";
import { parseJsonObject } from "./iam/documents.ts";
import { type Context, lookUp, refuse, type Service, type Slice } from "./service.ts";
import { withoutKeys, withTags } from "./tags.ts";

interface Queue {
  readonly name: string;
  attributes: Dict;
  tags: Dict;
}

export const sqsSlice: Slice<{ readonly queues: Record<string, Queue>; readonly deletedAt: Record<string, number> }> = {
  name: "sqs",
  initial: () => ({ queues: {}, deletedAt: {} }),
  inventory: ({ queues }) => Object.keys(queues).map((name) => ({ type: "sqs:queue", id: name, name })),
};

const DEFAULTS: Dict = {
  DelaySeconds: "0",
  MaximumMessageSize: "1048576",
  MessageRetentionPeriod: "345600",
  ReceiveMessageWaitTimeSeconds: "0",
  SqsManagedSseEnabled: "true",
  VisibilityTimeout: "30",
};
const SETTABLE = [...Object.keys(DEFAULTS), "Policy", "RedrivePolicy", "KmsMasterKeyId"];
const INVALID = "InvalidParameterValue";

const urlOf = (name: string, { region, dnsSuffix, account }: Context) =>
  `https://sqs.${region}.${dnsSuffix}/${account}/${name}`;
const missing = () => refuse("QueueDoesNotExist", "The specified queue does not exist.");

const queueAt = (url: string | undefined, context: Context) =>
  lookUp(context.state(sqsSlice).queues, nameInArn(url ?? "")) ?? missing();

function withAttributes(attributes: Dict, changes: Dict = {}): Dict {
  const unknown = Object.keys(changes).find((name) => !SETTABLE.includes(name));
  if (unknown) refuse("InvalidAttributeName", `Unknown Attribute ${unknown}.`);
  const merged = Object.fromEntries(Object.entries({ ...attributes, ...changes }).filter(([, value]) => value !== ""));
  const retention = Number(merged.MessageRetentionPeriod);
  if (!(retention >= 60 && retention <= 1_209_600))
    refuse("InvalidAttributeValue", "Invalid value for the parameter MessageRetentionPeriod.");
  if (merged.Policy && !parseJsonObject(merged.Policy))
    refuse("InvalidAttributeValue", "Invalid value for the parameter Policy.");
  return merged;
}

export const sqs: Service = {
  name: "sqs",
  slices: [sqsSlice],
  operations: {
    CreateQueue({ QueueName: name = "", Attributes = {}, tags }: Sqs.CreateQueueRequest, context: Context) {
      const { queues, deletedAt } = context.state(sqsSlice);
      if (!/^[\w-]{1,80}$/.test(name))
        refuse(INVALID, "Can only include alphanumeric characters, hyphens, or underscores. 1 to 80 in length");
      if (context.now - (lookUp(deletedAt, name) ?? 0) < MINUTE)
        refuse(
          "QueueDeletedRecently",
          "You must wait 60 seconds after deleting a queue before you can create another with the same name.",
        );
      const existing = lookUp(queues, name);
      const [differing] =
        Object.entries(Attributes).find(([key, it]) => existing && existing.attributes[key] !== it) ?? [];
      if (differing)
        refuse(
          "QueueNameExists",
          `A queue already exists with the same name and a different value for attribute ${differing}`,
        );
      if (!existing) {
        queues[name] = { name, attributes: withAttributes(DEFAULTS, Attributes), tags: withTags({}, tags, INVALID) };
        context.fresh(urlOf(name, context));
      }
      return { QueueUrl: urlOf(name, context) };
    },

    GetQueueUrl({ QueueName }: Sqs.GetQueueUrlRequest, context: Context) {
      const QueueUrl = urlOf(queueAt(QueueName, context).name, context);
      return context.visible(QueueUrl) ? { QueueUrl } : missing();
    },

    GetQueueAttributes({ QueueUrl, AttributeNames = [] }: Sqs.GetQueueAttributesRequest, context: Context) {
      const queue = queueAt(QueueUrl, context);
      const asked = Object.entries({ ...queue.attributes, QueueArn: context.arn("sqs", queue.name) }).filter(([key]) =>
        AttributeNames.some((name) => name === "All" || name === key),
      );
      return { Attributes: asked.length ? Object.fromEntries(asked) : undefined };
    },

    SetQueueAttributes(input: Sqs.SetQueueAttributesRequest, context: Context) {
      const queue = queueAt(input.QueueUrl, context);
      queue.attributes = withAttributes(queue.attributes, input.Attributes);
    },

    DeleteQueue(input: Sqs.DeleteQueueRequest, context: Context) {
      const { queues, deletedAt } = context.state(sqsSlice);
      const { name } = queueAt(input.QueueUrl, context);
      delete queues[name];
      deletedAt[name] = context.now;
    },

    ListQueueTags(input: Sqs.ListQueueTagsRequest, context: Context) {
      const { tags } = queueAt(input.QueueUrl, context);
      return { Tags: Object.keys(tags).length ? tags : undefined };
    },

    TagQueue(input: Sqs.TagQueueRequest, context: Context) {
      const queue = queueAt(input.QueueUrl, context);
      queue.tags = withTags(queue.tags, input.Tags, INVALID);
    },

    UntagQueue(input: Sqs.UntagQueueRequest, context: Context) {
      const queue = queueAt(input.QueueUrl, context);
      queue.tags = withoutKeys(queue.tags, input.TagKeys);
    },
  },
};
