interface Health {
  readonly issues?: readonly { readonly code?: string; readonly message?: string }[];
}

/** What EKS says is wrong with a resource. */
export const problemOf = (health: Health | undefined): string | undefined =>
  health?.issues?.map(({ code, message }) => `${code}: ${message}`).join("; ") || undefined;
