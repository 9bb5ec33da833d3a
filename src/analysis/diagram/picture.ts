// What a diagram shows, whatever its format. All text is plain: each format escapes it in its own way.

/** Something that sends or takes traffic, or several that are alike. */
export interface Actor {
  /** Letters and digits only. */
  readonly id: string;
  readonly kind: "internet" | "outside" | "control-plane" | "compute" | "endpoint";
  readonly title: string;
  readonly detail: string;
  readonly subnetIds: readonly string[];
}

export interface Flow {
  readonly from: Actor;
  readonly to: Actor;
  /** Such as `tcp 443, 10250`. */
  readonly traffic: string;
  /** The rules allow it, but something else on the way is not known or blocks a part. */
  readonly unsure: boolean;
  /** Anybody on the internet is let in. */
  readonly exposed: boolean;
}

export interface Place {
  readonly id: string;
  readonly zone: string;
  readonly label: string;
  readonly hasNat: boolean;
}

/** Subnets with the same way out. */
export interface Tier {
  readonly kind: "public" | "private" | "unknown";
  readonly title: string;
  readonly subnets: readonly Place[];
  /** The actors that are drawn in it. */
  readonly actors: readonly Actor[];
}

export interface Picture {
  readonly title: string;
  readonly subtitle: string;
  /** Above the VPC. */
  readonly outside: readonly Actor[];
  readonly vpc: string;
  readonly zones: readonly string[];
  readonly tiers: readonly Tier[];
  readonly flows: readonly Flow[];
}

/** The first few, and how many more there are. */
export const someOf = (names: readonly string[], most: number): string =>
  names.length > most ? `${names.slice(0, most - 1).join(", ")} and ${names.length - most + 1} more` : names.join(", ");

/** Without what XML forbids, or a terminal would act on. */
export const printable = (text: string): string => text.replace(/[\p{C}\p{Zl}\p{Zp}]/gu, "\uFFFD");
