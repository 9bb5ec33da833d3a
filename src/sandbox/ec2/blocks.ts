import { type Cidr, contains, formatCidr, overlaps, parseCidr } from "../../core/cidr.ts";
import { SECOND } from "../../core/clock.ts";
import { must } from "../../core/error.ts";
import { type Context, refuse } from "../service.ts";
import { add, all, changeLater, invalid, type Records, required } from "./state.ts";

type Block = Records["blocks"];

export const cidrOf = (text: string): Cidr => must(parseCidr(text), "a CIDR block");

/** A caller's block, with its host bits zeroed. */
export function readCidr(text: string | undefined, family: 4 | 6, parameter: string): Cidr {
  const cidr = parseCidr(required(text, parameter));
  return cidr?.family === family
    ? cidr
    : invalid(`Value (${text}) for parameter ${parameter} is invalid. This is not a valid CIDR block.`);
}

export const blocksOf = (context: Context, owner: string, family: 4 | 6): Block[] =>
  all(context, "blocks").filter((block) => block.owner === owner && block.cidr.includes(":") === (family === 6));

export function addBlock(context: Context, owner: string, cidr: Cidr, State: Block["State"]): Block {
  const block = add(context, "blocks", (id) => ({ id, owner, cidr: formatCidr(cidr), State, Tags: [] }));
  if (State === "associating")
    changeLater(context, 5 * SECOND, { table: "blocks", id: block.id, set: { State: "associated" } });
  return block;
}

/** A subnet's block must lie in a finished block of its VPC, apart from those of the other subnets. */
export function checkSubnetBlock(context: Context, vpcId: string, cidr: Cidr): void {
  const [widest, narrowest] = cidr.family === 4 ? [16, 28] : [44, 64];
  const inside = blocksOf(context, vpcId, cidr.family).some(
    (block) => block.State === "associated" && contains(cidrOf(block.cidr), cidr),
  );
  if (!inside || cidr.prefix < widest || cidr.prefix > narrowest)
    refuse("InvalidSubnet.Range", `The CIDR '${formatCidr(cidr)}' is invalid.`);
  const taken = all(context, "subnets")
    .filter((subnet) => subnet.VpcId === vpcId)
    .flatMap((subnet) => [subnet.CidrBlock, ...blocksOf(context, subnet.SubnetId, 6).map((block) => block.cidr)]);
  if (taken.some((other) => overlaps(cidrOf(other), cidr)))
    refuse("InvalidSubnet.Conflict", `The CIDR '${formatCidr(cidr)}' conflicts with another subnet`);
}

export const showIpv4Block = ({ id, cidr, State }: Block) => ({
  AssociationId: id,
  CidrBlock: cidr,
  CidrBlockState: { State },
});

export const showIpv6Block = ({ id, owner, cidr, State }: Block) => ({
  AssociationId: id,
  // Amazon has not picked a VPC's block until the association is done.
  Ipv6CidrBlock: State === "associating" && owner.startsWith("vpc-") ? "" : cidr,
  Ipv6CidrBlockState: { State },
});
