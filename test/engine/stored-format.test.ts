// Clusters that exist carry these keys and names. If one changes, keelson no longer finds what it made.
import { expect, test } from "vitest";
import { blueprint } from "../../src/blueprint/index.ts";
import { factsOf } from "../../src/model/facts.ts";
import { infoOf } from "../../src/model/kinds.ts";
import { showRefs } from "../../src/model/ref.ts";
import { fileOf, START } from "../simulation/files.ts";
import { caseText, configOf, firewallFile } from "../support/world.ts";

const CASES = [
  "fargate-only-selectors",
  "fully-private-extra-endpoints",
  "pod-identity-associations",
  "auto-mode-default-pools",
];

test("the keys, names and paths of format 1 stay as they are", async () => {
  const configs = [
    fileOf(START),
    ...CASES.map((name) => configOf(caseText(`configs/${name}.yaml`))),
    configOf(firewallFile({ vpcId: "vpc-0123456789abcdef0", profile: "kubeadm" })),
  ];
  const lines = configs.flatMap((config) =>
    blueprint(config, factsOf())
      .resources.filter((it) => !infoOf(it.kind).tagging)
      .map(({ key, props }) => showRefs([key, `${props.path ?? ""}${props.name ?? ""}`].join(" ").trim()))
      .sort()
      .concat(""),
  );
  await expect(lines.join("\n")).toMatchFileSnapshot("../fixtures/format-1.txt");
});
