import * as autoscaling from "@aws-sdk/client-auto-scaling";
import * as ec2 from "@aws-sdk/client-ec2";
import * as eks from "@aws-sdk/client-eks";
import * as iam from "@aws-sdk/client-iam";
import * as ssm from "@aws-sdk/client-ssm";
import { REGION } from "../../support/world.ts";

const SERVICES = {
  autoscaling: [autoscaling, autoscaling.AutoScalingClient],
  ec2: [ec2, ec2.EC2Client],
  eks: [eks, eks.EKSClient],
  iam: [iam, iam.IAMClient],
  ssm: [ssm, ssm.SSMClient],
};

/** Makes calls such as `aws("ec2:DescribeVpcs")` with the SDK alone. */
export const callerAt =
  (endpoint) =>
  (call, input = {}) => {
    const [service, operation] = call.split(":");
    const [commands, Client] = SERVICES[service];
    return new Client({ endpoint, region: REGION, maxAttempts: 10 }).send(new commands[`${operation}Command`](input));
  };
