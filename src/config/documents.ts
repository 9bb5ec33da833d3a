import { closest } from "../core/suggest.ts";
import { Field } from "./read/field.ts";
import { quote, type Report } from "./read/report.ts";
import { readField } from "./read/shape.ts";
import { isEmpty, type YamlNode } from "./read/tree.ts";
import { finishFirewall } from "./rules/firewall.ts";
import { clusterShape } from "./schema/cluster.ts";
import { firewallShape } from "./schema/firewall.ts";
import { finishSoftware, softwareShape } from "./schema/software.ts";
import type { Config } from "./spec.ts";

const KINDS = ["ClusterConfig", "ClusterFirewall", "ClusterSoftware"];
const START = "Start it with `apiVersion: eksctl.io/v1alpha5` and `kind: ClusterConfig`.";

function headerText(document: YamlNode, name: string): string | undefined {
  if (document.kind !== "map") return undefined;
  const value = [...document.entries].find(([key]) => key.toLowerCase() === name.toLowerCase())?.[1].value;
  return value?.kind === "scalar" ? value.text : undefined;
}

/** What a document is meant to be, even when its header has a slip, so that the rest of it is checked too. */
function kindOf(report: Report, document: YamlNode): string | undefined {
  const [kind, apiVersion] = [headerText(document, "kind"), headerText(document, "apiVersion") ?? ""];
  const byVersion = /^eksctl\b/.test(apiVersion) ? KINDS[0] : /^keelson\b/.test(apiVersion) ? KINDS[1] : undefined;
  const meant = closest(kind ?? "", KINDS) ?? byVersion;
  if (meant) return meant;
  report.error(document.at, {
    id: "unknown-document",
    message: `This document ${kind ? `is a ${quote(kind)}` : "has no kind"}; keelson reads ClusterConfig, ClusterFirewall and ClusterSoftware.`,
    fix: kind ? "Move it to another file." : START,
  });
  return undefined;
}

/** Reads every document of one input, or throws with all that is wrong in them. */
export function readDocuments(report: Report, documents: readonly YamlNode[]): Config {
  const byKind = new Map<string, YamlNode>();
  for (const document of documents.filter((it) => !isEmpty(it))) {
    const kind = kindOf(report, document);
    if (kind && byKind.has(kind)) {
      report.error(document.at, {
        id: "unknown-document",
        message: `This is a second ${kind}, but a file describes one cluster.`,
        fix: "Move it to a file of its own.",
      });
    } else if (kind) byKind.set(kind, document);
  }
  if (!byKind.size && !report.failed) {
    report.refuse(0, { id: "unknown-document", message: "There is no document to read.", fix: START });
  }

  const [clusterNode, firewallNode, softwareNode] = KINDS.map((kind) => byKind.get(kind));
  const clusterField = new Field(report, [], clusterNode?.at ?? 0);
  const firewallField = new Field(report, ["firewall"], firewallNode?.at ?? 0);
  const cluster = clusterNode && readField(clusterShape, clusterNode, clusterField);
  const firewall =
    firewallNode && finishFirewall(readField(firewallShape, firewallNode, firewallField), firewallField, cluster);
  const softwareField = new Field(report, ["software"], softwareNode?.at ?? 0);
  const software =
    softwareNode && finishSoftware(readField(softwareShape, softwareNode, softwareField), softwareField, cluster);
  const others = [firewallField, softwareField];
  for (const field of others.filter((it) => it.given && it.offset < clusterField.offset)) {
    field.warn("eksctl-differs", "comes first, and eksctl reads no further", "Put the ClusterConfig first.");
  }
  if (report.failed) throw report.failure();

  return {
    file: report.file,
    ...(cluster && { cluster }),
    ...(firewall && { firewall }),
    ...(software && { software, otherFiles: report.otherFiles }),
    findings: report.findings,
    secrets: report.secrets.all,
    locate: (path) => others.find((it) => it.path[0] === path[0])?.locate(path.slice(1)) ?? clusterField.locate(path),
  };
}
