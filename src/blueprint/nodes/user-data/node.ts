import { type Settings, tidy } from "../settings.ts";

/** How a node finds its cluster. The values may be references, so they are quoted but never encoded. */
export interface Joining {
  readonly name: string;
  readonly endpoint: string;
  readonly certificateAuthority: string;
  readonly serviceCidr: string;
  readonly dnsAddress: string;
}

/** All that user data is made from. */
export interface NodeBootstrap extends Omit<Settings["userData"], "system" | "joins"> {
  /** Unset where EKS adds the joining itself, labels and taints included. */
  readonly cluster?: Joining;
}

export const labelList = ({ labels }: NodeBootstrap): string =>
  Object.entries(tidy(labels))
    .map(([key, value]) => `${key}=${value}`)
    .join();

export const taintList = ({ taints }: NodeBootstrap): string =>
  taints.map(({ key, value, effect }) => `${key}=${value}:${effect}`).join();
