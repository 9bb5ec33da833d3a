import type { Kind } from "../../model/kinds.ts";
import type { Driver } from "../driver.ts";
import * as access from "./access/index.ts";
import * as cluster from "./cluster/index.ts";
import * as iam from "./iam/index.ts";
import * as kubernetes from "./kubernetes/index.ts";
import * as leftovers from "./leftovers/index.ts";
import * as messaging from "./messaging/index.ts";
import * as network from "./network/index.ts";
import * as nodes from "./nodes/index.ts";
import * as security from "./security/index.ts";

/** A new kind does not compile until it has a driver. */
export const DRIVERS: { readonly [K in Kind]: Driver<K> } = {
  ...network,
  ...security,
  ...iam,
  ...cluster,
  ...nodes,
  ...access,
  ...kubernetes,
  ...messaging,
  ...leftovers,
};

/** A driver, for code that treats all kinds alike. */
export const driverOf = (kind: Kind) => DRIVERS[kind] as unknown as Driver<Kind>;
