import { without } from "../../../core/data.ts";
import type { Found } from "../../../model/resource.ts";
import { type Driver, found, retagIam, type Survey, step } from "../../driver.ts";
import { tagList, tagMap } from "../../tags.ts";
import { providerBlockers } from "./blockers.ts";
import { listedProviders } from "./listings.ts";

const hostIn = (arn: string) => arn.slice(arn.indexOf("/") + 1);

async function read(survey: Survey, arn: string): Promise<Found<"oidcProvider">[]> {
  const it = await survey.aws.find("iam:GetOpenIDConnectProvider", { OpenIDConnectProviderArn: arn });
  if (!it) return [];
  // Thumbprints are left out: IAM fills them in, and does not use them for EKS's issuers.
  const props = { url: `https://${hostIn(arn)}`, clientIds: it.ClientIDList ?? [] };
  return [found(survey, "oidcProvider", { id: arn, props, tags: tagMap(it.Tags), attrs: { arn } })];
}

export const oidcProvider: Driver<"oidcProvider"> = {
  arnType: "iam:oidc-provider",
  markedBy: undefined,
  reads: ["iam:ListOpenIDConnectProviders"],
  readsOnceMade: ["iam:GetOpenIDConnectProvider"],

  async observe(survey) {
    const [[cluster], listed] = await Promise.all([survey.get("cluster"), survey.once(listedProviders)]);
    const issuer = cluster?.attrs.issuerHost;
    // Once a cluster has gone, only tags tell which of the region's providers was its own.
    const search = (!issuer || survey.destroying) && !survey.sighted;
    const arns = listed.filter(
      (arn) =>
        hostIn(arn) === issuer ||
        survey.sighted?.has(arn) ||
        (search && hostIn(arn).includes(`.${survey.owner.region}.`)),
    );
    const providers = (await Promise.all(arns.map((arn) => read(survey, arn)))).flat();
    return providers.filter((it) => it.ownership === "ours" || hostIn(it.id) === issuer);
  },

  create: ({ props, tags }) => [
    step(
      "register the cluster's issuer with IAM",
      "iam:CreateOpenIDConnectProvider",
      { Url: props.url, ClientIDList: [...props.clientIds], Tags: tagList(tags) },
      { yields: ({ OpenIDConnectProviderArn: arn }) => ({ id: arn, arn }) },
    ),
  ],

  update: (want, have) =>
    without(want.props.clientIds, have.props.clientIds).map((ClientID) =>
      step(`add the audience ${ClientID}`, "iam:AddClientIDToOpenIDConnectProvider", {
        OpenIDConnectProviderArn: have.id,
        ClientID,
      }),
    ),

  remove: ({ id }) => [
    step("delete the OIDC provider", "iam:DeleteOpenIDConnectProvider", { OpenIDConnectProviderArn: id }),
  ],

  blockers: providerBlockers,

  retag: ({ id }, change) => retagIam("OpenIDConnectProvider", { OpenIDConnectProviderArn: id }, change),
};
