import { ALL_KINDS, type Kind } from "../../model/kinds.ts";
import { ID_PENDING, ID_TAG } from "../../model/ownership.ts";
import { own } from "../../model/ref.ts";
import { type Driver, step } from "../driver.ts";
import { tagList } from "../tags.ts";
import * as all from "./all.ts";

/** A new kind does not compile until it has a driver. */
const PLAIN: { readonly [K in Kind]: Driver<K> } = all;

/** AWS takes 50, and EKS adds some of its own. */
const MOST_TAGS = 49;

/** The driver, with `ID_TAG` added to what it creates. An id is known only afterwards, and so takes one more step. */
function marking(driver: Driver<Kind>): Driver<Kind> {
  const by = driver.markedBy;
  if (!by) return driver;
  return {
    ...driver,
    create(want) {
      const mark = by === "name" && "name" in want.props ? want.props.name : ID_PENDING;
      // IAM takes a comma in a name, but not in a tag.
      if (Object.keys(want.tags).length >= MOST_TAGS || mark.includes(",")) return driver.create(want);
      const steps = driver.create({ ...want, tags: { ...want.tags, [ID_TAG]: mark } });
      if (by === "name") return steps;
      const input = { Resources: [own()], Tags: tagList({ [ID_TAG]: own() }) };
      return [...steps, step("tag it with its own id", "ec2:CreateTags", input)];
    },
  };
}

export const DRIVERS = Object.fromEntries(
  ALL_KINDS.map((kind) => [kind, marking(PLAIN[kind] as unknown as Driver<Kind>)]),
) as unknown as typeof PLAIN;

/** A driver, for code that treats all kinds alike. */
export const driverOf = (kind: Kind) => DRIVERS[kind] as unknown as Driver<Kind>;
