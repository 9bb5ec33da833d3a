// A template cannot ask who deploys it, so whether the creator gets an access entry is a parameter.
import type { JsonObject } from "../../core/data.ts";
import { type Finding, finding } from "../../core/diagnostic.ts";
import { ofKind, type Resource } from "../../model/resource.ts";
import { inPlaceOfCreator } from "../entries.ts";

export const CREATOR_ADMIN = "ClusterCreatorAdmin";

/** It is there even where nothing can collide: a stack keeps a parameter's value when a later file changes the default. */
export function creatorParameter(resources: readonly Resource[]): JsonObject {
  if (!ofKind(resources, "cluster")[0]?.props.creatorAdmin) return {};
  return {
    [CREATOR_ADMIN]: {
      Type: "String",
      AllowedValues: ["true", "false"],
      Default: String(!inPlaceOfCreator(resources).length),
      Description: "Whether whoever creates the cluster gets an access entry. It cannot change afterwards",
    },
  };
}

export function creatorFindings(resources: readonly Resource[]): Finding[] {
  if (!inPlaceOfCreator(resources).length) return [];
  return [
    finding("export-access-entry", {
      message: "Whoever creates the stack gets no access entry beyond those in the file, since the two could collide.",
      fix: `Set the parameter ${CREATOR_ADMIN} to true for a creator that is not in the file, and for a stack that was created without this parameter.`,
      path: ["accessConfig", "accessEntries"],
    }),
  ];
}
