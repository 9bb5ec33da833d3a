import { expect, test } from "vitest";
import { connect } from "../../src/aws/connect.ts";
import { keptVolumes } from "../../src/aws/drivers/leftovers/volumes.ts";
import { tagSpecs } from "../../src/aws/tags.ts";
import { REGION, world } from "../support/world.ts";
import { A } from "./support.ts";

test("the volumes that destroy keeps are the cluster's, each named once with its claim", async () => {
  const w = world();
  const volume = (tags) =>
    w.aws("ec2:CreateVolume", { AvailabilityZone: A, Size: 20, TagSpecifications: tagSpecs("volume", tags) });
  const { VolumeId: id } = await volume({
    "kubernetes.io/cluster/demo": "owned",
    "ebs.csi.aws.com/cluster-name": "demo",
    "kubernetes.io/created-for/pvc/namespace": "shop",
    "kubernetes.io/created-for/pvc/name": "orders",
  });
  await volume({ "kubernetes.io/cluster/other": "owned" });
  const aws = connect({ region: REGION, backend: w.sandbox, emit: () => {} });
  const kept = await keptVolumes(aws, { type: "cluster", region: REGION, name: "demo" });
  expect(kept).toEqual([{ id, sizeGiB: 20, claim: "shop/orders" }]);
});
