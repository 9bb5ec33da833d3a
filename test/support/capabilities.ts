/** Between them, these have every setting of a capability. */
export const CAPABILITIES = [
  { name: "kro", type: "KRO" },
  {
    name: "argo",
    type: "ARGOCD",
    configuration: {
      argocd: {
        namespace: "gitops",
        awsIdc: { idcInstanceArn: "arn:aws:sso:::instance/ssoins-1234567890abcdef", idcRegion: "eu-west-1" },
        networkAccess: { vpceIds: ["vpce-0123456789abcdef0"] },
        rbacRoleMappings: [
          { role: "ADMIN", identities: [{ id: "38414300-1041-708a-01af-0123456789ab", type: "SSO_USER" }] },
        ],
      },
    },
  },
];
