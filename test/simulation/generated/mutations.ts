// The slips and the odd choices that people make in a file. Each takes a file and gives another, or none if it has no place.
import { isRecord } from "../../../src/core/data.ts";
import { placesIn, put } from "./places.ts";

const LENGTHS = [1, 32, 40, 63, 64, 65, 100, 101, 128, 129, 255, 256, 257];
const NUMBERS = [0, 1, 2, 3, 10, 19, 100, 101, 125, 1000, 3000, 16_001, 65_536];
const ENDINGS = [" x", "_x", ".x", "-", "/x", ":x", "é", "*", "+x", "@x", ",x", "=x", "'", "X", "..x", "system:"];
const REFERENCE = /^(arn:|alias\/|(vpc|subnet|sg|ami|lt|snap|cr|tgw|vgw)-)/;
const CIDR = /^[\d.]+\/\d+$/;

/** Real values that a field could hold in place of one that looks like this. */
const ALTERNATIVES = [
  [
    /^[a-z]+\d[a-z-]*\.\w+$/,
    "t3.nano t3.medium t4g.small m7g.large m5.metal c5n.18xlarge g5.xlarge inf2.xlarge m5.huge",
  ],
  [/^1\.\d\d$/, "1.29 1.31 1.32 1.33 1.34 1.35 1.36 1.40"],
  [
    CIDR,
    "10.0.0.0/8 10.0.0.0/16 10.0.1.0/24 10.0.0.0/28 10.100.0.0/16 172.20.0.0/16 192.168.0.0/16 8.8.8.0/24 0.0.0.0/0 127.0.0.0/16",
  ],
  [/^\w+:[A-Z*]\w*$/, "* s3:* s3:Get:Object s3: ec2:Describe*"],
  [/^\*$/, "arn:aws:s3:::b/* arn:aws-cn:s3:::b arn:*:s3:::b arn:aws:s3 bucket"],
  [/^ssh-ed25519 /, "ssh-rsa ssh-dss ecdsa-sha2-nistp256", " AAAA"],
  [/^\/dev\//, "/dev/xvda /dev/xvdb /dev/sda1 /dev/sdf /dev/sdg"],
  [
    /^(vpc-cni|coredns|kube-proxy|aws-e.s-csi-driver|eks-pod-identity-agent)$/,
    "vpc-cni coredns kube-proxy metrics-server",
  ],
  [/^(kube-system|default|shop|jobs)$/, "kube-system default shop kube-public"],
].map(([pattern, values, ending = ""]) => [pattern, values.split(" ").map((it) => it + ending)]);

const isText = ({ value }) => typeof value === "string";
const isFree = (it) => isText(it) && !it.schema.enum && !REFERENCE.test(it.value) && !CIDR.test(it.value);
const isMap = ({ value, schema }) => isRecord(value) && !schema.properties;
const alternativesTo = ({ value }) => ALTERNATIVES.find(([pattern]) => pattern.test(value))?.[1];

/** Every file has these, and most slips in them end the same way. */
const isBasic = ({ path }) => /^(metadata\.(name|region|version)|availabilityZones)\b/.test(path.join("."));
const placesFor = (file, { chance }) => (chance(0.1) ? placesIn(file) : placesIn(file).filter((it) => !isBasic(it)));

/** Changes one of the places that `fits`. */
const at = (fits, change) => (file, dice) => {
  const places = placesFor(file, dice).filter(fits);
  const place = dice.pick(places);
  return place && put(file, place.path, change(place, dice, places));
};

function number({ value, schema: { minimum = 0, maximum = 100 } }, { pick }) {
  return pick([minimum, maximum, minimum - 1, maximum + 1, Number(value ?? 2) + 1, pick(NUMBERS), pick(NUMBERS)]);
}

const CHOSEN = {
  enum: ({ schema }, { pick }) => pick(schema.enum),
  boolean: ({ value }, { chance }) => (typeof value === "boolean" ? !value : chance(0.7)),
  integer: number,
};
const chooserOf = (schema) => CHOSEN[schema.enum ? "enum" : [schema.type].flat()[0]];
const chosen = (place, dice) => chooserOf(place.schema)(place, dice);

const choicesIn = ({ schema }) => Object.entries(schema.properties ?? {}).filter(([, it]) => chooserOf(it));

export const MUTATIONS = {
  drop: at(
    ({ path }) => path[0] !== "metadata" || path.length > 1,
    () => undefined,
  ),
  empty: at(
    ({ path }) => path[0] !== "metadata",
    ({ value }) => (Array.isArray(value) ? [] : isRecord(value) ? {} : ""),
  ),
  duplicate: at(
    ({ value }) => Array.isArray(value) && value.length,
    ({ value }, { pick }) => {
      const item = pick(value);
      if (typeof item?.name !== "string") return [...value, item];
      return [
        ...value,
        { ...item, name: pick([item.name, item.name.toUpperCase(), `${item.name}2`, `${item.name}-b`]) },
      ];
    },
  ),
  "make a long list": at(
    ({ value }) => Array.isArray(value) && typeof value[0] === "string",
    ({ value: [first] }, { pick }) =>
      Array.from({ length: pick([6, 11, 21, 41]) }, (_, index) => `${first}${index || ""}`),
  ),
  reorder: at(
    ({ value }) => Array.isArray(value) && value.length > 1,
    ({ value }, { shuffled }) => shuffled(value),
  ),
  "repeat a name": at(
    ({ path, value }) => /name$/i.test(path.at(-1)) && typeof value === "string",
    (_, { pick }, others) => pick(others).value,
  ),
  swap(file, dice) {
    const { pick } = dice;
    const leaves = placesFor(file, dice).filter((it) => typeof it.value !== "object");
    const one = pick(leaves);
    const other = pick(leaves.filter((it) => typeof it.value === typeof one.value && it.value !== one.value));
    return other && put(put(file, one.path, other.value), other.path, one.value);
  },
  "choose otherwise": at((it) => chooserOf(it.schema), chosen),
  "take a boundary": at(({ value }) => typeof value === "number", number),
  "set another field": at(
    (it) => isRecord(it.value) && choicesIn(it).length,
    (place, dice) => {
      const [key, schema] = dice.pick(choicesIn(place));
      return { ...place.value, [key]: chosen({ schema }, dice) };
    },
  ),
  "take another real value": at(
    (it) => isText(it) && alternativesTo(it),
    (place, { pick }) => pick(alternativesTo(place)),
  ),
  "take another zone": at(
    (it) => isText(it) && /^[a-z]+-[a-z]+-\d[a-f]$/.test(it.value),
    ({ value }, { pick }) => value.slice(0, -1) + pick([..."abcdez"]),
  ),
  lengthen: at(isFree, ({ value }, { pick }) => {
    const length = pick(LENGTHS);
    return value.padEnd(length, "x").slice(0, length);
  }),
  "add a character": at(isFree, ({ value }, { pick }) => value + pick(ENDINGS)),
  "add a key": at(isMap, ({ value }, { pick }) => {
    const keys = ["Name", "name", "Team", "aws:x", "eks:cluster-name", "kubernetes.io/role", "k8s.io/x", "a b"];
    const key = pick([...keys, "k".repeat(pick(LENGTHS)), `k${pick(ENDINGS)}`]);
    return { ...value, [key]: pick(["v", "v", "", "v".repeat(pick(LENGTHS))]) };
  }),
  "add many keys": at(isMap, (_, { pick }) =>
    Object.fromEntries(Array.from({ length: pick([30, 40, 44, 47, 50, 51]) }, (_, index) => [`key${index}`, "v"])),
  ),
  "refer to something else": at(
    (it) => isText(it) && REFERENCE.test(it.value),
    ({ value }, { pick }, others) => {
      const sibling = value.replace(/role\/.*/, `role/${pick(["people", "nodes", "eks", "pods", "pod"])}`);
      const elsewhere = value.replace(/:\d{12}:/, ":444455556666:");
      const next = value.replace(/\d$/, (digit) => String((Number(digit) % 5) + 1));
      const kind = value.replace("role/", pick(["user/", "group/", "role/team/", "role/aws-service-role/a/"]));
      const partition = value.replace("arn:aws:", "arn:aws-cn:");
      return pick(
        [`${value}0`, kind, partition, sibling, elsewhere, next, pick(others).value].filter((it) => it !== value),
      );
    },
  ),
};

/** Each node costs the sandbox time. So few still overfill a /28. */
const MOST_NODES = 12;
const isHuge = ({ path, value }) => ["desiredCapacity", "minSize"].includes(path.at(-1)) && value > MOST_NODES;

export function mutated(file, dice) {
  for (;;) {
    const changed = dice.pick(Object.values(MUTATIONS))(file, dice);
    if (changed && !placesIn(changed).some(isHuge)) return changed;
  }
}
