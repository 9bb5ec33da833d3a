export {
  CloudFormationClient as Client,
  DescribeStacksCommand as DescribeStacks,
} from "@aws-sdk/client-cloudformation";
