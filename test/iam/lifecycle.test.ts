import { describe, expect, test } from "vitest";
import { NODE_ROLE, seedInstanceProfile, seedRole } from "../support/existing.ts";
import { caseText, errorsOf, summary } from "../support/world.ts";
import {
  attached,
  awsPolicy,
  file,
  kube,
  policy,
  READ_S3,
  roleArn,
  withNodes,
  world,
  writesDuring,
} from "./support.ts";

const ACCOUNT_PATH = "/api/v1/namespaces/shop/serviceaccounts/app";
const app = (more = {}) => ({ metadata: { name: "app", namespace: "shop" }, attachPolicyARNs: [READ_S3], ...more });
const irsa = (...serviceAccounts) => file({ iam: { withOIDC: true, serviceAccounts } });
const roleId = async (w, RoleName) => (await w.aws("iam:GetRole", { RoleName })).Role.RoleId;

describe("F10: a service account is brought back in line", () => {
  const base = irsa(app({ roleName: "app" }));
  const annotated = (arn) => ({ metadata: { annotations: { "eks.amazonaws.com/role-arn": arn } } });
  const anyone = {
    Version: "2012-10-17",
    Statement: { Effect: "Allow", Principal: { AWS: "*" }, Action: "sts:AssumeRole" },
  };

  test.each([
    ["the account was deleted", (w) => kube(w, "DELETE", ACCOUNT_PATH), "create serviceAccount shop/app"],
    [
      "it names an older role",
      (w) => kube(w, "PATCH", ACCOUNT_PATH, annotated(roleArn("old"))),
      "update serviceAccount shop/app",
    ],
    [
      "a policy was detached",
      (w) => w.aws("iam:DetachRolePolicy", { RoleName: "app", PolicyArn: READ_S3 }),
      "update role app",
    ],
    [
      "a policy was added by hand",
      (w) =>
        w.aws("iam:PutRolePolicy", {
          RoleName: "app",
          PolicyName: "x",
          PolicyDocument: JSON.stringify(policy("s3:*")),
        }),
      "update role app",
    ],
    [
      "the trust was widened",
      (w) => w.aws("iam:UpdateAssumeRolePolicy", { RoleName: "app", PolicyDocument: JSON.stringify(anyone) }),
      "update role app",
    ],
    [
      "the role was deleted",
      async (w) => {
        await w.aws("iam:DetachRolePolicy", { RoleName: "app", PolicyArn: READ_S3 });
        await w.aws("iam:DeleteRole", { RoleName: "app" });
      },
      "create role app",
    ],
  ])("when %s", async (_, drift, change) => {
    const w = world();
    await w.apply(base);
    await drift(w);
    expect(summary((await w.apply(base, { allowDestructive: true })).plan)).toEqual([change]);
    expect(await kube(w, "GET", ACCOUNT_PATH)).toMatchObject(annotated(roleArn("app")));
    await w.expectSettled(base);
  });

  test("when the file swaps a policy, the same role gains the new one before it loses the old", async () => {
    const w = world();
    await w.apply(base);
    const id = await roleId(w, "app");
    const edited = irsa(app({ roleName: "app", attachPolicyARNs: [], attachPolicy: policy("s3:GetObject") }));
    const writes = await writesDuring(w, () => w.apply(edited, { allowDestructive: true }));
    expect(writes.filter((it) => it.includes("Role"))).toEqual(["PutRolePolicy", "DetachRolePolicy"]);
    expect(await roleId(w, "app")).toBe(id);
  });
});

test("F14: what AWS fills in or respells is not drift", async () => {
  const w = world();
  const wanted = irsa(app({ attachPolicy: policy(["s3:PutObject", "s3:GetObject"]) }));
  const { outputs } = await w.apply(wanted);
  const provider = await w.aws("iam:GetOpenIDConnectProvider", { OpenIDConnectProviderArn: outputs.OIDCProviderARN });
  expect(provider.ThumbprintList).toHaveLength(1);
  await w.expectSettled(wanted);
  await w.expectSettled(irsa(app({ attachPolicy: policy(["s3:getobject", "s3:PutObject"]) })));
});

test("roles can gain and lose boundaries, names and tags, and nothing is left behind", async () => {
  await world().lifecycle(
    irsa(app()),
    irsa(app({ permissionsBoundary: awsPolicy("PowerUserAccess"), tags: { team: "shop" } })),
    irsa(app({ roleName: "named" })),
    file(),
  );
});

test("taking a role's name out of the file keeps the role", async () => {
  const w = world();
  await w.apply(irsa(app({ roleName: "named" })));
  await w.expectSettled(irsa(app()));
});

test("somebody else's role of the same name blocks the plan", async () => {
  const w = world();
  await seedRole(w.sandbox, { name: "App" });
  expect(errorsOf(await w.plan(irsa(app({ roleName: "app" }))))).toMatchObject([
    { message: expect.stringMatching(/app/i) },
  ]);
});

test("with only a name, destroy finds named roles and the OIDC provider after the cluster has gone", async () => {
  const w = world();
  const before = w.sandbox.inventory();
  await w.apply(irsa(app({ roleName: "named" })));
  await w.aws("eks:DeleteCluster", { name: "demo" });
  await w.sandbox.clock.sleep(3_600_000);
  await w.destroy({ name: "demo", region: "us-west-2" });
  expect(w.sandbox.inventory()).toEqual(before);
});

test("100 service accounts apply and replan to empty while IAM throttles", async () => {
  const w = world();
  w.sandbox.faults = { throttle: 0.3, match: /^iam:/ };
  const many = irsa(
    ...Array.from({ length: 100 }, (_, n) => app({ metadata: { name: `app${n}`, namespace: `team${n % 5}` } })),
  );
  const { outputs } = await w.apply(many);
  expect(new Set(Object.values(outputs.ServiceAccountRoleARNs)).size).toBe(100);
  expect(w.sandbox.calls.filter((it) => it.error === "Throttling").length).toBeGreaterThan(100);
  await w.expectSettled(many);
}, 60_000);

test.each([1, 2, 3])("lost replies and lagging reads leave nothing doubled or behind (seed %i)", async (seed) => {
  const faults = {
    match: /^iam:|Access|Identity/,
    lostReplies: 0.25,
    serverErrors: 0.05,
    lagMs: 8000,
    shortPages: 0.3,
  };
  const iam = { withOIDC: true, serviceAccounts: [app({ roleName: "app" })] };
  await world({ seed, faults }).lifecycle(withNodes({ iam, nodeGroups: [{ name: "a" }] }));
});

test("a node role with every add-on policy is accepted by IAM", async () => {
  await world().lifecycle(caseText("configs/managed-addon-policies-deprecated-alb.yaml"));
});

describe("supplied node identities", () => {
  const group = (iam) => withNodes({ nodeGroups: [{ name: "a", iam }] });

  test("a profile's role is looked up, and neither is ever written to", async () => {
    const w = world();
    const arn = await seedRole(w.sandbox, { name: "given", path: "/team/", ...NODE_ROLE });
    const wanted = group({
      instanceProfileARN: await seedInstanceProfile(w.sandbox, { name: "theirs", role: "given" }),
    });
    const calls = await w.callsDuring(async () => {
      expect((await w.apply(wanted, { allowDestructive: true })).outputs.nodeIdentities.a.InstanceRoleARN).toBe(arn);
      await w.destroy(wanted);
    });
    expect(
      calls.filter((it) => it.service === "iam" && it.write && /given|theirs/.test(JSON.stringify(it.input))),
    ).toEqual([]);
  });

  test("a profile that does not exist is named", async () => {
    const plan = await world().plan(group({ instanceProfileARN: "arn:aws:iam::111122223333:instance-profile/typo" }));
    expect(errorsOf(plan)).toMatchObject([{ id: "instance-profile-unusable" }]);
  });

  test("so is one beside a role that exists", async () => {
    const w = world();
    const instanceRoleARN = await seedRole(w.sandbox, { name: "given", ...NODE_ROLE });
    const instanceProfileARN = instanceRoleARN.replace(":role/", ":instance-profile/");
    expect(errorsOf(await w.plan(group({ instanceRoleARN, instanceProfileARN })))).toMatchObject([
      { id: "instance-profile-unusable" },
    ]);
  });

  test("a group can move between its own role and a supplied one", async () => {
    const w = world();
    const instanceRoleARN = await seedRole(w.sandbox, { name: "given", path: "/team/", ...NODE_ROLE });
    await w.lifecycle(group({}), group({ instanceRoleARN }), group({}));
  });
});

describe("the CNI's permissions", () => {
  const managedNodeGroups = [{ name: "a" }];
  const agent = { name: "eks-pod-identity-agent" };

  test.each([
    ["IRSA", { iam: { withOIDC: true } }],
    ["pod identity", { addons: [agent], addonsConfig: { autoApplyPodIdentityAssociations: true } }],
  ])("leave the node role only once the add-on has %s", async (_, more) => {
    const w = world();
    const { outputs } = await w.apply(withNodes({ managedNodeGroups }));
    const moved = withNodes({ managedNodeGroups, ...more });
    w.events.length = 0;
    await w.apply(moved);
    const at = (type, key) => w.events.findIndex((it) => it.type === type && it.change.key === key);
    expect(at("done", "addon/vpc-cni")).toBeGreaterThan(-1);
    expect(at("start", "role/node/a")).toBeGreaterThan(at("done", "addon/vpc-cni"));
    expect(await attached(w, outputs.nodeIdentities.a.InstanceRoleARN)).not.toContain("AmazonEKS_CNI_Policy");
    await w.expectSettled(moved);
  });

  test("return to the node role before the add-on gives up its own", async () => {
    const w = world();
    await w.apply(withNodes({ managedNodeGroups, iam: { withOIDC: true } }));
    w.events.length = 0;
    await w.apply(withNodes({ managedNodeGroups }), { allowDestructive: true });
    const at = (type, key) => w.events.findIndex((it) => it.type === type && it.change.key === key);
    expect(at("start", "addon/vpc-cni")).toBeGreaterThan(at("done", "role/node/a"));
  });
});

test("a pod identity gains and loses a target role and a session policy in place", async () => {
  const pods = (more) =>
    file({
      addons: [{ name: "eks-pod-identity-agent" }],
      iam: {
        podIdentityAssociations: [
          {
            namespace: "shop",
            serviceAccountName: "cart",
            createServiceAccount: true,
            permissionPolicyARNs: [READ_S3],
            ...more,
          },
        ],
      },
    });
  const chained = pods({
    targetRoleARN: "arn:aws:iam::444455556666:role/far",
    disableSessionTags: true,
    policy: JSON.stringify(policy("s3:GetObject")),
  });
  const w = world();
  await w.apply(pods());
  for (const wanted of [chained, pods()]) {
    expect(
      (await w.apply(wanted, { allowDestructive: true })).changes.map((it) => `${it.action} ${it.kind}`).sort(),
    ).toEqual(["update podIdentity", "update role"]);
    await w.expectSettled(wanted);
  }
});

test("an add-on whose service account EKS does not name gets no role that any pod could take", async () => {
  const plan = await world().plan(
    file({ iam: { withOIDC: true }, addons: [{ name: "eks-node-monitoring-agent", attachPolicyARNs: [READ_S3] }] }),
  );
  expect(errorsOf(plan)).toMatchObject([{ id: "addon-service-account-unknown" }]);
});
