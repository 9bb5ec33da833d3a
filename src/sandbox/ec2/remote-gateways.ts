// A user's transit and virtual private gateways, and their attachments to VPCs.
import type * as Sdk from "@aws-sdk/client-ec2";
import { MINUTE } from "../../core/clock.ts";
import { unique } from "../../core/data.ts";
import { type Context, refuse } from "../service.ts";
import { addInterface, releaseInterfaces } from "./interfaces.ts";
import { filtered, filtersOn, search } from "./search.ts";
import { add, all, changeLater, endLater, get, inVpc, type Records, required } from "./state.ts";
import { tagsOnCreate } from "./tags.ts";

type Attachment = Records["transitAttachments"];

/** Whether a route in the VPC can lead to this transit or virtual private gateway. */
export const reachesGateway = (context: Context, vpcId: string, gatewayId: string): boolean =>
  inVpc(context, "transitAttachments", vpcId).some(
    (it) => it.TransitGatewayId === gatewayId && it.State === "available",
  ) || inVpc(context, "vpnAttachments", vpcId).some((it) => it.gatewayId === gatewayId && it.State === "attached");

export const remoteGatewayOperations = {
  CreateTransitGatewayVpcAttachment(input: Sdk.CreateTransitGatewayVpcAttachmentRequest, context: Context) {
    const { TransitGatewayId } = get(context, "transitGateways", input.TransitGatewayId);
    const { VpcId } = get(context, "vpcs", input.VpcId);
    const subnets = required(input.SubnetIds, "SubnetIds").map((id) => get(context, "subnets", id));
    const twins = inVpc(context, "transitAttachments", VpcId).filter((it) => it.TransitGatewayId === TransitGatewayId);
    if (twins.some((it) => it.State !== "deleted"))
      refuse("DuplicateTransitGatewayAttachment", `${TransitGatewayId} has non-deleted attachments with same VPC ID.`);
    const attachment = add(context, "transitAttachments", (TransitGatewayAttachmentId) => ({
      TransitGatewayAttachmentId,
      TransitGatewayId,
      VpcId,
      SubnetIds: input.SubnetIds,
      State: "pending",
      Tags: tagsOnCreate("transitAttachments", input),
    }));
    const id = attachment.TransitGatewayAttachmentId;
    const Description = `Network Interface for Transit Gateway Attachment ${id}`;
    for (const subnet of subnets) addInterface(context, subnet, { holder: id, Description });
    changeLater(context, MINUTE, { table: "transitAttachments", id, from: "pending", set: { State: "available" } });
    return { TransitGatewayVpcAttachment: attachment };
  },

  DescribeTransitGatewayVpcAttachments(input: Sdk.DescribeTransitGatewayVpcAttachmentsRequest, context: Context) {
    const fields = filtersOn<Attachment>("TransitGatewayAttachmentId", "TransitGatewayId", "VpcId", "State");
    const { items, NextToken } = search(
      context,
      "transitAttachments",
      input.TransitGatewayAttachmentIds,
      input,
      fields,
    );
    return { TransitGatewayVpcAttachments: items, NextToken };
  },

  DeleteTransitGatewayVpcAttachment(input: Sdk.DeleteTransitGatewayVpcAttachmentRequest, context: Context) {
    const attachment = get(context, "transitAttachments", input.TransitGatewayAttachmentId);
    const id = attachment.TransitGatewayAttachmentId;
    if (attachment.State !== "available") refuse("IncorrectState", `${id} is in invalid state`);
    attachment.State = "deleting";
    releaseInterfaces(context, id, MINUTE);
    endLater(context, MINUTE, "transitAttachments", id, { State: "deleted" });
    return { TransitGatewayVpcAttachment: attachment };
  },

  AttachVpnGateway(input: Sdk.AttachVpnGatewayRequest, context: Context) {
    const gatewayId = get(context, "vpnGateways", input.VpnGatewayId).VpnGatewayId;
    const { VpcId } = get(context, "vpcs", input.VpcId);
    if (all(context, "vpnAttachments").some((it) => it.VpcId === VpcId || it.gatewayId === gatewayId))
      refuse(
        "VpnGatewayAttachmentLimitExceeded",
        "The maximum number of virtual private gateway attachments has been reached.",
      );
    const { id, State } = add(context, "vpnAttachments", (id) => ({
      id,
      gatewayId,
      VpcId,
      State: "attaching",
      Tags: [],
    }));
    changeLater(context, MINUTE, { table: "vpnAttachments", id, from: "attaching", set: { State: "attached" } });
    return { VpcAttachment: { VpcId, State } };
  },

  DetachVpnGateway({ VpnGatewayId, VpcId }: Sdk.DetachVpnGatewayRequest, context: Context) {
    const attachment = all(context, "vpnAttachments").find((it) => it.VpcId === VpcId && it.gatewayId === VpnGatewayId);
    if (!attachment) refuse("InvalidVpnGatewayAttachment.NotFound", `${VpnGatewayId} is not attached to ${VpcId}`);
    attachment.State = "detaching";
    changeLater(context, MINUTE, { table: "vpnAttachments", id: attachment.id });
  },

  CreateTransitGateway: (input: Sdk.CreateTransitGatewayRequest, context: Context) => ({
    TransitGateway: add(context, "transitGateways", (TransitGatewayId) => ({
      TransitGatewayId,
      State: "available",
      Tags: tagsOnCreate("transitGateways", input),
    })),
  }),

  DescribeTransitGateways(input: Sdk.DescribeTransitGatewaysRequest, context: Context) {
    const { items, NextToken } = search(
      context,
      "transitGateways",
      input.TransitGatewayIds,
      input,
      filtersOn("TransitGatewayId"),
    );
    return { TransitGateways: items, NextToken };
  },

  CreateVpnGateway: (input: Sdk.CreateVpnGatewayRequest, context: Context) => ({
    VpnGateway: add(context, "vpnGateways", (VpnGatewayId) => ({
      VpnGatewayId,
      State: "available",
      Tags: tagsOnCreate("vpnGateways", input),
    })),
  }),

  DescribeVpnGateways({ Filters }: Sdk.DescribeVpnGatewaysRequest, context: Context) {
    const attachments = all(context, "vpnAttachments");
    // An earlier release kept only a gateway's attachment.
    const ids = unique([
      ...all(context, "vpnGateways").map((it) => it.VpnGatewayId),
      ...attachments.map((it) => it.gatewayId),
    ]);
    const gateways = ids.map((id) => ({
      VpnGatewayId: id,
      State: "available",
      VpcAttachments: attachments.filter((it) => it.gatewayId === id).map(({ VpcId, State }) => ({ VpcId, State })),
    }));
    return {
      VpnGateways: filtered(gateways, Filters, {
        "vpn-gateway-id": (it) => it.VpnGatewayId,
        "attachment.vpc-id": (it) => it.VpcAttachments.map(({ VpcId }) => VpcId),
      }),
    };
  },
};
