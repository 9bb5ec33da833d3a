import type { Filter, Tag } from "@aws-sdk/client-ec2";
import { unique } from "../../core/data.ts";
import { must } from "../../core/error.ts";
import { type Context, lookUp, refuse } from "../service.ts";
import { get, invalid, type Records, type Table, tableOf } from "./state.ts";
import { tagMark } from "./tags.ts";

type Scalar = string | number | boolean | undefined;

/** What each filter name looks at. */
export type Fields<T> = Readonly<Record<string, (item: T) => Scalar | readonly Scalar[]>>;

interface Query {
  readonly Filters?: Filter[];
  readonly MaxResults?: number;
  readonly NextToken?: string;
}

/** The least and the greatest `MaxResults`. */
type PageSizes = readonly [number, number];

const MAX_FILTER_VALUES = 200;

const filterName = (field: string) => field.replace(/(?<!^)[A-Z]/g, "-$&").toLowerCase();

/** The filters that are named after the field that they look at, as `vpc-id` is after `VpcId`. */
export const filtersOn = <T>(...fields: NoInfer<keyof T & string>[]): Fields<T> =>
  Object.fromEntries(fields.map((field) => [filterName(field), (item: T) => item[field] as Scalar]));

function wildcard(value: string): RegExp {
  const source = value.replace(/\\?./gs, (part) =>
    part === "*" ? ".*" : part === "?" ? ".?" : part.slice(-1).replace(/[^\w]/, "\\$&"),
  );
  return new RegExp(`^${source}$`, "s");
}

function matcher(values: readonly string[]): (value: Scalar) => boolean {
  const exact = new Set(values);
  const patterns = values.filter((value) => /[*?\\]/.test(value)).map(wildcard);
  return (value) => value !== undefined && (exact.has(String(value)) || patterns.some((it) => it.test(String(value))));
}

function tagField<T>(name: string, tagsOf: (item: T) => readonly Tag[]): Fields<T>[string] | undefined {
  if (name === "tag-key") return (item) => tagsOf(item).map((tag) => tag.Key);
  if (name === "tag-value") return (item) => tagsOf(item).map((tag) => tag.Value);
  if (name.startsWith("tag:")) return (item) => tagsOf(item).find((tag) => tag.Key === name.slice(4))?.Value;
  return undefined;
}

/** The items that pass every filter. A filter passes if any of its values matches. */
export function filtered<T>(
  items: readonly T[],
  filters: readonly Filter[] = [],
  fields: Fields<T>,
  tagsOf?: (item: T) => readonly Tag[],
): T[] {
  if (filters.flatMap((filter) => filter.Values ?? []).length > MAX_FILTER_VALUES)
    refuse(
      "FilterLimitExceeded",
      `The maximum number of filter values specified on a single call is ${MAX_FILTER_VALUES}`,
    );
  const tests = filters.map(({ Name = "", Values = [] }) => {
    const field =
      lookUp(fields, Name) ?? (tagsOf && tagField(Name, tagsOf)) ?? invalid(`The filter '${Name}' is invalid`);
    if (!Values.length) invalid(`The filter '${Name}' must have at least one value`);
    const matches = matcher(Values);
    return (item: T) => {
      const value = field(item);
      return typeof value === "object" ? value.some(matches) : matches(value);
    };
  });
  return items.filter((item) => tests.every((test) => test(item)));
}

/** One page. A request by id gets everything at once, and may not ask for pages. */
export function paged<T>(
  context: Context,
  items: readonly T[],
  { MaxResults, NextToken }: Query,
  { ids, sizes: [least, most] = [5, 1000], usual }: { ids?: readonly string[]; sizes?: PageSizes; usual?: number } = {},
): { items: readonly T[]; NextToken?: string } {
  if (MaxResults !== undefined) {
    if (ids?.length)
      refuse("InvalidParameterCombination", "A list of ids cannot be used with the parameter MaxResults");
    if (MaxResults < least || MaxResults > most)
      invalid(
        `Value ( ${MaxResults} ) for parameter maxResults is invalid. Expecting a value from ${least} to ${most}.`,
      );
  }
  if (ids?.length) return { items };
  const size = MaxResults ?? usual ?? Math.max(items.length, 1);
  const page = context.page(items, { token: NextToken, size, invalidToken: "InvalidPaginationToken" });
  return { items: page.items, NextToken: page.next };
}

/** The records that a caller can see by these ids and filters. An unknown id is an error, but an unmatched filter is not. */
export function select<K extends Table>(
  context: Context,
  table: K,
  ids: readonly string[] | undefined,
  filters: readonly Filter[] | undefined,
  fields: Fields<Records[K]>,
): Records[K][] {
  const records = tableOf(context, table);
  for (const id of ids ?? []) get(context, table, id);
  const seen = ids?.length ? unique(ids) : Object.keys(records).filter((id) => context.visible(id));
  const recordOf = (id: string) => must(records[id], "a record");
  const byId = Object.entries(fields).map(([name, field]) => [name, (id: string) => field(recordOf(id))] as const);
  const indexedTags = (id: string) => recordOf(id).Tags.filter((tag) => context.visible(tagMark(id, tag)));
  return filtered(seen, filters, Object.fromEntries(byId), indexedTags).map(recordOf);
}

/** One page of `select`. */
export function search<K extends Table>(
  context: Context,
  table: K,
  ids: readonly string[] | undefined,
  query: Query,
  fields: Fields<Records[K]>,
  sizes?: PageSizes,
): { items: readonly Records[K][]; NextToken?: string } {
  return paged(context, select(context, table, ids, query.Filters, fields), query, { ids, sizes });
}
