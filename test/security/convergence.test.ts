import fc from "fast-check";
import { expect, test } from "vitest";
import { inVpc, peerOf, permission } from "./support.ts";

const ROLES = ["a", "b"];
const CIDRS = ["10.0.0.0/8", "10.1.0.0/16", "10.2.0.0/16"];
const PORTS = [1, 2, 3, 4];

const range = fc.tuple(fc.constantFrom(...PORTS), fc.constantFrom(...PORTS)).map((it) => it.toSorted());
const rule = fc.record({
  role: fc.constantFrom(...ROLES),
  peer: fc.constantFrom(...ROLES, ...CIDRS),
  egress: fc.boolean(),
  range,
  why: fc.constantFrom(undefined, "one", "two"),
});
const rules = fc.array(rule, { maxLength: 10 });

const flowOf = ({ role, peer, egress, range: [from, to], why }) => ({
  ...(egress ? { from: role, to: peer } : { from: peer, to: role }),
  ports: `${from}-${to}`,
  why,
});

/** Each packet that the rules let through, whichever rule does it. */
const packets = (live) =>
  new Set(
    live.flatMap((it) =>
      PORTS.filter((port) => it.IpProtocol === "-1" || (it.FromPort <= port && port <= it.ToPort)).flatMap((port) => {
        const peer = peerOf(it);
        const peers = peer === "0.0.0.0/0" || peer === "10.0.0.0/8" ? CIDRS : [peer];
        return peers.map((each) => `${it.GroupId} ${it.IsEgress} ${each} ${port}`);
      }),
    ),
  );

/** The rules that the file means, worked out without keelson. */
function meant(want, egress, id) {
  const line = (role, out, peer, [from, to]) => `${id(role)} ${out} ${id(peer)} ${from}-${to}`;
  const lines = want.flatMap((it) => {
    const { from, to } = flowOf(it);
    const leaves = ROLES.includes(from) && (egress === "listed" || !ROLES.includes(to));
    return [
      ...(ROLES.includes(to) ? [line(to, false, from, it.range)] : []),
      ...(leaves ? [line(from, true, to, it.range)] : []),
    ];
  });
  return new Set([
    ...lines,
    ...(egress === "open" ? ROLES.map((role) => line(role, true, "0.0.0.0/0", [-1, -1])) : []),
  ]);
}

test("from any live rules one apply converges, a second writes nothing, and no lasting flow is ever cut", async () => {
  const egress = fc.constantFrom("open", "listed");
  let cutsLookedFor = 0;
  await fc.assert(
    fc.asyncProperty(rules, egress, rules, rules, egress, async (old, oldEgress, strays, want, newEgress) => {
      const w = await inVpc();
      const groups = ROLES.map((role) => ({ role }));
      const file = (list, egress) => w.file({ profile: "none", groups, egress, allow: list.map(flowOf) });
      const ids = (await w.apply(file(old, oldEgress))).outputs.SecurityGroups;
      const id = (name) => ids[name] ?? name;
      for (const { role, peer, egress, range, why } of strays) {
        const IpPermissions = [{ ...permission(range[0], id(peer), why), ToPort: range[1] }];
        await w
          .aws(`ec2:AuthorizeSecurityGroup${egress ? "Egress" : "Ingress"}`, { GroupId: id(role), IpPermissions })
          .catch((error) => expect(error.name).toBe("InvalidPermission.Duplicate"));
      }

      const live = async () => (await Promise.all(ROLES.map((role) => w.rulesIn(id(role))))).flat();
      const before = packets(await live());
      const moments = [];
      // One call at a time, so that the rules are read after each write and before the next.
      let turn = Promise.resolve();
      const aws = (service, operation, input, region) => {
        const reply = turn.then(async () => {
          const output = await w.sandbox.aws(service, operation, input, region);
          if (/^(Authorize|Revoke|Modify)Security/.test(operation)) moments.push(packets(await live()));
          return output;
        });
        turn = reply.catch(() => undefined);
        return reply;
      };
      const { clock, random, kubernetes } = w.sandbox;
      await w.apply(file(want, newEgress), { backend: { clock, random, kubernetes, aws } });

      const after = await live();
      const lines = after.map((it) => `${it.GroupId} ${it.IsEgress} ${peerOf(it)} ${it.FromPort}-${it.ToPort}`);
      expect(new Set(lines)).toEqual(meant(want, newEgress, id));
      const lasting = [...packets(after)].filter((it) => before.has(it));
      for (const moment of moments) expect(lasting.filter((it) => !moment.has(it))).toEqual([]);
      cutsLookedFor += lasting.length * moments.length;
      await w.expectSettled(file(want, newEgress));
    }),
    { seed: 3, numRuns: 60 },
  );
  expect(cutsLookedFor).toBeGreaterThan(500);
});
