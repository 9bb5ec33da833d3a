import type { GetParameterRequest, GetParametersRequest, Parameter } from "@aws-sdk/client-ssm";
import { unique } from "../../core/data.ts";
import { publicParameter } from "../ec2/public-images.ts";
import { type Context, refuse, type Service } from "../service.ts";

const MAX_NAMES = 10;

function findParameter({ region, partition, now }: Context, Name: string): Parameter | undefined {
  const Value = publicParameter({ region, now }, Name);
  if (Value === undefined) return undefined;
  return {
    Name,
    Value,
    Type: "String",
    DataType: "text",
    Version: 1,
    ARN: `arn:${partition}:ssm:${region}::parameter${Name}`,
  };
}

/** Only the public parameters that name node images. */
export const ssm: Service = {
  name: "ssm",
  slices: [],
  operations: {
    GetParameter: ({ Name = "" }: GetParameterRequest, context: Context) => ({
      Parameter: findParameter(context, Name) ?? refuse("ParameterNotFound", `Parameter ${Name} not found.`),
    }),

    GetParameters({ Names = [] }: GetParametersRequest, context: Context) {
      if (Names.length < 1 || Names.length > MAX_NAMES)
        refuse(
          "ValidationException",
          `Value at 'names' failed to satisfy constraint: Member must have length from 1 to ${MAX_NAMES}`,
        );
      // The reply is in the order of the names' text, not of the request.
      const names = unique(Names).sort();
      return {
        Parameters: names.flatMap((name) => findParameter(context, name) ?? []),
        InvalidParameters: names.filter((name) => !findParameter(context, name)),
      };
    },
  },
};
