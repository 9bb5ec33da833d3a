// What CloudFormation sends to a handler, and what it expects back.
import type { Credentials } from "../core/backend.ts";
import type { Dict } from "../core/data.ts";
import { KeelsonError } from "../core/error.ts";
import { type ErrorClass, errorClassOf } from "../engine/failure.ts";
import type { Until } from "../engine/step.ts";
import type { Model } from "./model.ts";

/** All that one invocation tells the next. Everything else is read from AWS again. */
export interface CallbackContext {
  /** The cluster is known to be this operation's. */
  readonly begun?: true;
  /** What the last step waits for. */
  readonly until?: Until;
  readonly updateId?: string;
  /** A digest of the last call that had to be awaited, so that a read that lags does not have it made twice. */
  readonly last?: string;
  /** Since when no step could be made. */
  readonly stuckSince?: number;
}

export interface Request {
  readonly action: string;
  readonly region: string;
  readonly awsAccountId?: string;
  readonly bearerToken: string;
  readonly stackId?: string | null;
  readonly rollback?: boolean | null;
  readonly nextToken?: string | null;
  readonly callbackContext?: CallbackContext | null;
  readonly requestData: {
    readonly callerCredentials?: Credentials | null;
    readonly logicalResourceId?: string | null;
    readonly resourceProperties?: unknown;
    readonly previousResourceProperties?: unknown;
    readonly stackTags?: Dict | null;
  };
}

type HandlerErrorCode =
  | "NotFound"
  | "AlreadyExists"
  | "NotUpdatable"
  | "InvalidRequest"
  | "AccessDenied"
  | "InvalidCredentials"
  | "ServiceLimitExceeded"
  | "NotStabilized"
  | "Throttling"
  | "NetworkFailure"
  | "ResourceConflict"
  | "ServiceInternalError"
  | "InternalFailure";

export interface ProgressEvent {
  readonly status: "IN_PROGRESS" | "SUCCESS" | "FAILED";
  readonly errorCode?: HandlerErrorCode;
  readonly message?: string;
  readonly callbackContext?: CallbackContext;
  readonly callbackDelaySeconds?: number;
  readonly resourceModel?: Partial<Model>;
  readonly resourceModels?: readonly Partial<Model>[];
  readonly nextToken?: string;
}

/** A failure whose code the contract lays down. */
export class Refusal extends KeelsonError {
  readonly errorCode: HandlerErrorCode;

  constructor(errorCode: HandlerErrorCode, message: string) {
    super("refused", message);
    this.errorCode = errorCode;
  }
}

const CODES: Partial<Record<ErrorClass, HandlerErrorCode>> = {
  throttled: "Throttling",
  uncertain: "ServiceInternalError",
  unreachable: "NetworkFailure",
  busy: "ResourceConflict",
  "in-use": "ResourceConflict",
  exists: "AlreadyExists",
  denied: "AccessDenied",
  credentials: "InvalidCredentials",
};

export function errorCodeOf(error: unknown): HandlerErrorCode {
  if (error instanceof Refusal) return error.errorCode;
  const errorClass = errorClassOf(error);
  if (!errorClass) return "InternalFailure";
  return CODES[errorClass] ?? (/LimitExceeded/.test(String(error)) ? "ServiceLimitExceeded" : "InvalidRequest");
}
