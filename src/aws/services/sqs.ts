export {
  CreateQueueCommand as CreateQueue,
  DeleteQueueCommand as DeleteQueue,
  GetQueueAttributesCommand as GetQueueAttributes,
  GetQueueUrlCommand as GetQueueUrl,
  ListQueueTagsCommand as ListQueueTags,
  SetQueueAttributesCommand as SetQueueAttributes,
  SQSClient as Client,
  TagQueueCommand as TagQueue,
  UntagQueueCommand as UntagQueue,
} from "@aws-sdk/client-sqs";
