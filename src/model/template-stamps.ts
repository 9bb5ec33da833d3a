// A stamp says that a value in a launch template stands for some settings of the file. It is a digest of both, so it
// lapses when either changes, and holds however a later release would word that value. This is stored format.
import { canonical, digest, isRecord } from "../core/data.ts";
import type { LaunchTemplate } from "./kinds/nodes.ts";
import type { Wanted } from "./resource.ts";

/** These name the image, the instance type and other resources, or never recycle a node. They are compared as they are. */
type Named = "imageId" | "instanceType" | "profileArn" | "keyName" | "securityGroupIds" | "placementGroup";

/** The fields that keelson words, or fills in where the file is silent. */
export type RenderedField = Exclude<
  keyof LaunchTemplate,
  Named | "name" | "description" | "instanceTags" | "otherSettings"
>;

/** What the file says that goes into one field. */
export interface StampSource {
  /** The field's name in digests. */
  readonly subject: string;
  /** A digest of the settings. Unset where the file is silent. */
  readonly settings?: string;
}

/** A wanted launch template, with what it was rendered from. */
export interface RenderedTemplate extends Wanted<"launchTemplate"> {
  readonly sources?: Readonly<Record<RenderedField, StampSource>>;
  /** For a group that exists: the fields as they were rendered before there were stamps, where they could be. */
  readonly unstamped?: Partial<LaunchTemplate>;
  /** The id of a withdrawn image that this one takes the place of. That alone recycles no node. */
  readonly renewsImage?: string;
}

export const sourcesOf = ({ sources }: RenderedTemplate) =>
  Object.entries(sources ?? {}) as [RenderedField, StampSource][];

/** Without keelson's names for them. */
const values = (value: unknown): unknown =>
  typeof value === "object" && value !== null
    ? Object.values(value).flatMap((it) => (it === undefined ? [] : [isRecord(it) ? values(it) : it]))
    : value;

export const stampOf = ({ subject, settings = "" }: StampSource, value: unknown): string =>
  digest(`${subject} ${settings} ${canonical(values(value))}`);

// A version's description ends with its stamps. Neither can change once the version is made.
const STAMPS = /(?:^|; )stamps((?: [0-9a-f]{8})+)$/;

export const stampsIn = (description = ""): string[] => STAMPS.exec(description)?.[1]?.trim().split(" ") ?? [];

export const withStamps = (description: string | undefined, stamps: readonly string[]): string | undefined =>
  [description?.replace(STAMPS, ""), stamps.length && `stamps ${stamps.join(" ")}`].filter(Boolean).join("; ") ||
  undefined;

export const stampsFor = (want: RenderedTemplate): string[] =>
  sourcesOf(want).map(([field, source]) => stampOf(source, want.props[field]));
