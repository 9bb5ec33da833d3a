export {
  GetParameterCommand as GetParameter,
  GetParametersCommand as GetParameters,
  SSMClient as Client,
} from "@aws-sdk/client-ssm";
