/** Between them, these have every setting of a capability. */
export const CAPABILITIES = [
  { name: "kro", type: "KRO" },
  {
    name: "argo",
    type: "ARGOCD",
    configuration: {
      argocd: {
        namespace: "gitops",
        awsIdc: { idcInstanceArn: "arn:aws:sso:::instance/ssoins-workforce-plat-1", idcRegion: "eu-west-1" },
        networkAccess: { vpceIds: ["vpce-0123456789abcdef0"] },
        rbacRoleMappings: [{ role: "ADMIN", identities: [{ id: "platform-admin-1", type: "SSO_USER" }] }],
      },
    },
  },
];
