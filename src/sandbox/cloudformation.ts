import type { DescribeStacksInput } from "@aws-sdk/client-cloudformation";
import { refuse, type Service } from "./service.ts";

/** Nothing deploys stacks here, so an account has none. */
export const cloudformation: Service = {
  name: "cloudformation",
  slices: [],
  operations: {
    DescribeStacks: ({ StackName }: DescribeStacksInput) =>
      StackName ? refuse("ValidationError", `Stack with id ${StackName} does not exist`) : { Stacks: [] },
  },
};
