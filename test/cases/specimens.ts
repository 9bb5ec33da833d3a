import { CAPABILITIES } from "../support/capabilities.ts";

/** Parts of cluster files that between them set every field. A new field needs a place here. */
const role = (name) => `arn:aws:iam::111122223333:role/${name}`;
const POLICY_ARN = "arn:aws:iam::111122223333:policy/extra";
const POLICY = { Version: "2012-10-17", Statement: [{ Effect: "Allow", Action: "s3:GetObject", Resource: "*" }] };
const ZONES = ["us-west-2a", "us-west-2b"];
export const LOCAL_ZONE = "us-west-2-lax-1a";
const tags = { team: "web" };

const flags = (names) => Object.fromEntries(names.split(" ").map((name) => [name, true]));
const wellKnownPolicies = flags(
  "autoScaler awsLoadBalancerController certManager ebsCSIController efsCSIController externalDNS imageBuilder",
);
const AGENT = { name: "eks-pod-identity-agent" };
const pod = { namespace: "kube-system", serviceAccountName: "reader" };
const podRole = {
  ...pod,
  createServiceAccount: true,
  roleName: "reader",
  permissionsBoundaryARN: POLICY_ARN,
  permissionPolicyARNs: [POLICY_ARN],
  permissionPolicy: POLICY,
  permissionPolicyName: "read",
  wellKnownPolicies,
  tags,
};
const session = { targetRoleARN: role("target"), disableSessionTags: true, policy: JSON.stringify(POLICY) };
const account = { name: "reader", namespace: "shop", labels: tags, annotations: tags };
const accountRole = {
  attachPolicyARNs: [POLICY_ARN],
  attachPolicy: POLICY,
  wellKnownPolicies,
  permissionsBoundary: POLICY_ARN,
  roleName: "reader",
  subjectPattern: "read-*",
  tags,
};
const fargate = { name: "jobs", selectors: [{ namespace: "jobs", labels: tags }] };
const subnets = (side, from) => ({
  [`${side}-a`]: { az: ZONES[0], cidr: `10.0.${from}.0/24` },
  [`${side}-b`]: { id: `subnet-${from}` },
});
const existingVpc = { id: "vpc-1", subnets: { public: subnets("public", 1), private: subnets("private", 2) } };
const remoteNodeNetworks = [{ cidrs: ["10.80.0.0/16"] }];
const CSI_POD = { ...pod, serviceAccountName: "ebs-csi-controller-sa" };
/** With nodes, since the exports leave out an add-on that has nowhere to run. */
const csi = (more) => ({
  addons: [AGENT, { name: "aws-ebs-csi-driver", ...more }],
  managedNodeGroups: [{ name: "a" }],
});

const VIEW = "arn:aws:eks::aws:cluster-access-policy/AmazonEKSViewPolicy";

/** What to try in place of a value, where leaving it out or changing a digit gives something that AWS does not have. */
export const SWAPS = new Map([
  ["Reboot", "Replace"],
  ["ACK", "KRO"],
  ["ADMIN", "VIEWER"],
  ["SSO_USER", "SSO_GROUP"],
  [VIEW, VIEW.replace("View", "Edit")],
  ["aws-ebs-csi-driver", "aws-efs-csi-driver"],
  [role("pod"), role("pod1")],
  ["t3.large", "c5.large"],
  ["subnet-1", "subnet-5"],
  ["subnet-2", "subnet-4"],
  ["10.0.1.0/24", "10.0.5.0/24"],
  ["10.0.2.0/24", "10.0.3.0/24"],
  ["10.90.0.0/16", "10.91.0.0/16"],
]);

export const scoped = (accessScope) => ({
  accessConfig: {
    accessEntries: [{ principalARN: role("people"), accessPolicies: [{ policyARN: VIEW, accessScope }] }],
  },
});

export const CLUSTER_PARTS = [
  { metadata: { name: "demo", region: "us-west-2", version: "1.34", tags, annotations: tags } },
  { metadata: { forceUpdateVersion: true } },
  { metadata: { rollbackConfig: { timeoutMinutes: 180 } } },
  { availabilityZones: ZONES },
  { localZones: [LOCAL_ZONE] },
  { localZones: [LOCAL_ZONE], nodeGroups: [{ name: "edge", localZones: [LOCAL_ZONE] }] },
  { vpc: { cidr: "10.0.0.0/16", nat: { gateway: "Disable" }, autoAllocateIPv6: true, hostnameType: "resource-name" } },
  { vpc: { clusterEndpoints: { privateAccess: true, publicAccess: false }, publicAccessCIDRs: ["1.2.3.0/24"] } },
  { vpc: { clusterEndpoints: { privateAccess: true }, publicAccessCIDRs: ["1.2.3.0/24"] } },
  { vpc: { extraCIDRs: ["10.9.0.0/16"], controlPlaneOnPrivateSubnets: true } },
  { vpc: { controlPlaneEgressMode: "CUSTOMER_ROUTED" } },
  { vpc: { extraIPv6CIDRs: ["2001:db8::/56"] }, kubernetesNetworkConfig: { ipFamily: "IPv6" } },
  { vpc: { ...existingVpc, securityGroup: "sg-1", nat: { gateway: "Single" }, autoAllocateIPv6: true } },
  { vpc: { ...existingVpc, controlPlaneSubnetIDs: ["subnet-3", "subnet-4"], controlPlaneSecurityGroupIDs: ["sg-1"] } },
  {
    vpc: { ...existingVpc, sharedNodeSecurityGroup: "sg-2", manageSharedNodeSecurityGroupRules: false },
    nodeGroups: [{ name: "a" }],
  },
  { kubernetesNetworkConfig: { ipFamily: "IPv6" } },
  { privateCluster: { enabled: true, additionalEndpointServices: ["logs"] } },
  { privateCluster: { enabled: true, skipEndpointCreation: true } },
  { kubernetesNetworkConfig: { serviceIPv4CIDR: "172.21.0.0/16" } },
  {
    remoteNetworkConfig: {
      iam: { roleARN: role("hybrid") },
      vpcGatewayID: "tgw-1",
      remoteNodeNetworks,
      remotePodNetworks: [{ cidrs: ["10.90.0.0/16"] }],
    },
  },
  { remoteNetworkConfig: { vpcGatewayID: "vgw-1", remoteNodeNetworks } },
  { iam: { serviceRolePermissionsBoundary: POLICY_ARN, vpcResourceControllerPolicy: false, withOIDC: true } },
  {
    iam: {
      serviceRoleARN: role("eks"),
      serviceRolePermissionsBoundary: POLICY_ARN,
      vpcResourceControllerPolicy: false,
    },
  },
  { iam: { fargatePodExecutionRoleARN: role("pods") } },
  { iam: { fargatePodExecutionRolePermissionsBoundary: POLICY_ARN } },
  { iam: { fargatePodExecutionRoleARN: role("pods") }, fargateProfiles: [fargate] },
  { iam: { fargatePodExecutionRolePermissionsBoundary: POLICY_ARN }, fargateProfiles: [{ ...fargate, status: "x" }] },
  {
    vpc: existingVpc,
    fargateProfiles: [{ ...fargate, podExecutionRoleARN: role("pods"), subnets: ["subnet-2"], tags }],
  },
  { iam: { withOIDC: true, serviceAccounts: [{ metadata: account, ...accountRole, status: { roleARN: role("x") } }] } },
  {
    iam: {
      withOIDC: true,
      serviceAccounts: [{ metadata: account, ...accountRole, subjectPattern: null, roleOnly: true }],
    },
  },
  { iam: { withOIDC: true, serviceAccounts: [{ metadata: account, ...accountRole, attachRoleARN: role("mine") }] } },
  { iam: { podIdentityAssociations: [{ ...podRole, ...session }] }, addons: [AGENT] },
  {
    iam: { podIdentityAssociations: [{ ...podRole, permissionPolicyName: null, disableSessionTags: true }] },
    addons: [AGENT],
  },
  { iam: { podIdentityAssociations: [{ ...pod, roleARN: role("pod"), roleName: "x", tags }] }, addons: [AGENT] },
  {
    accessConfig: {
      authenticationMode: "API",
      bootstrapClusterCreatorAdminPermissions: false,
      accessEntries: [
        { principalARN: role("nodes"), type: "EC2_LINUX" },
        {
          principalARN: role("people"),
          kubernetesGroups: ["admins"],
          kubernetesUsername: "person",
          accessPolicies: [{ policyARN: VIEW, accessScope: { type: "namespace", namespaces: ["shop"] } }],
        },
      ],
    },
  },
  { iamIdentityMappings: [{ arn: role("people"), username: "person", groups: ["admins"], noDuplicateARNs: true }] },
  { iamIdentityMappings: [{ account: "111122223333" }] },
  {
    identityProviders: [
      {
        type: "oidc",
        name: "staff",
        issuerURL: "https://login.example.com",
        clientID: "kubernetes",
        usernameClaim: "email",
        usernamePrefix: "user-",
        groupsClaim: "groups",
        groupsPrefix: "group-",
        requiredClaims: tags,
        tags,
      },
    ],
  },
  {
    capabilities: [
      {
        name: "ack",
        type: "ACK",
        attachPolicyARNs: [POLICY_ARN],
        attachPolicy: POLICY,
        permissionsBoundary: POLICY_ARN,
        accessPolicies: [{ policyARN: VIEW, accessScope: { type: "namespace", namespaces: ["shop"] } }],
        tags,
      },
    ],
  },
  { capabilities: [{ name: "kro", type: "KRO", roleArn: role("capability") }] },
  { capabilities: [CAPABILITIES[1]] },
  { autoModeConfig: { enabled: true, nodePools: ["system"], nodeRoleARN: role("auto") } },
  { autoModeConfig: { enabled: true } },
  { autoModeConfig: { enabled: true, permissionsBoundaryARN: POLICY_ARN } },
  {
    iam: { withOIDC: true },
    karpenter: { version: "1.5.0", defaultInstanceProfile: "launched", ...flags("createServiceAccount") },
  },
  { iam: { withOIDC: true }, karpenter: { version: "1.5.0", withSpotInterruptionQueue: true } },
  csi({ version: "latest" }),
  csi({
    version: "v1.48.0-eksbuild.1",
    configurationValues: "node: { a: 9007199254740993 }",
    resolveConflicts: "PRESERVE",
    tags,
  }),
  csi({ namespaceConfig: { namespace: "storage" }, owners: ["aws"], publishers: ["eks"], types: ["storage"] }),
  csi({ serviceAccountRoleARN: role("mine"), permissionsBoundary: POLICY_ARN }),
  csi({ attachPolicyARNs: [POLICY_ARN], permissionsBoundary: POLICY_ARN }),
  csi({ attachPolicy: POLICY }),
  csi({ wellKnownPolicies }),
  { addons: [AGENT, { name: "vpc-cni", useDefaultPodIdentityAssociations: true }] },
  csi({ podIdentityAssociations: [{ ...podRole, ...CSI_POD }] }),
  csi({ podIdentityAssociations: [{ ...podRole, ...CSI_POD, permissionPolicyName: null }] }),
  csi({ podIdentityAssociations: [{ ...CSI_POD, roleARN: role("pod"), tags }] }),
  { ...csi(), addonsConfig: flags("autoApplyPodIdentityAssociations") },
  { addonsConfig: flags("disableDefaultAddons") },
  { zonalShiftConfig: { enabled: true }, deletionProtection: true },
  { metadata: { version: "1.36" }, upgradePolicy: { supportType: "STANDARD" } },
  { cloudWatch: { clusterLogging: { enableTypes: ["audit"], logRetentionInDays: 7 } } },
  { cloudWatch: { clusterLogging: { enableTypes: ["audit"] } } },
  { secretsEncryption: { keyARN: "arn:aws:kms:us-west-2:111122223333:key/1" } },
  { controlPlaneScalingConfig: { tier: "tier-xl" } },
  { kubeAPIServerConfig: { eventTTL: "30m", serviceNodePortRange: { minPort: 30000, maxPort: 31000 } } },
  {
    kubeSchedulerConfig: {
      nodeResourcesFit: { scoringStrategy: { type: "MostAllocated", resources: [{ name: "cpu", weight: 2 }] } },
    },
  },
  {
    controlPlaneScalingConfig: { tier: "tier-xl" },
    kubeControllerManagerConfig: {
      horizontalPodAutoscalerControllerConfig: { horizontalPodAutoscalerSyncPeriod: "10s" },
    },
  },
];

const volume = {
  volumeName: "/dev/sdf",
  volumeSize: 50,
  volumeIOPS: 4000,
  volumeThroughput: 200,
  volumeEncrypted: true,
  volumeKmsKeyID: "alias/disks",
};
export const PUBLIC_KEY = `ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAI${"A".repeat(43)}`;
export const TARGET_GROUP = "arn:aws:elasticloadbalancing:us-west-2:111122223333:targetgroup/web/1";
const block = {
  capacityReservation: { capacityReservationTarget: { capacityReservationID: "cr-1" } },
  instanceMarketOptions: { marketType: "capacity-block" },
};

/** Each is tried in every kind of group that has its fields. */
export const GROUP_PARTS = [
  { name: "other", minSize: 1, maxSize: 5, desiredCapacity: 3, privateNetworking: true },
  { amiFamily: "Bottlerocket" },
  { ami: "ami-2" },
  { instanceType: "t3.large" },
  { instanceTypes: ["t3.large"], spot: true },
  { instanceTypes: ["t3.large"], instanceSelector: { vCPUs: 2 } },
  ...[
    { vCPUs: 4 },
    { memory: 16 },
    { gpus: 1 },
    { neuron_devices: 1 },
    { cpuArchitecture: "arm64" },
    { allow: "^c" },
    { deny: "^c" },
  ].map((instanceSelector) => ({ instanceSelector })),
  { availabilityZones: [ZONES[0]] },
  { subnets: [ZONES[0]] },
  { labels: tags, tags, propagateASGTags: true, taints: [{ key: "gpu", value: "yes", effect: "NoExecute" }] },
  { taints: { gpu: "yes:NoSchedule" } },
  { iam: { instanceRoleARN: role("nodes") } },
  { iam: { instanceProfileARN: "arn:aws:iam::111122223333:instance-profile/nodes" } },
  { iam: { instanceRoleName: "web", instanceRolePermissionsBoundary: POLICY_ARN } },
  { iam: { attachPolicyARNs: [POLICY_ARN], attachPolicy: POLICY, withAddonPolicies: { albIngress: true } } },
  { iam: { withAddonPolicies: flags("appMesh appMeshPreview autoScaler awsLoadBalancerController certManager") } },
  { iam: { withAddonPolicies: flags("cloudWatch ebs efs externalDNS fsx imageBuilder xRay") } },
  { ssh: { allow: true, enableSsm: true, sourceSecurityGroupIds: ["sg-3"] } },
  { ssh: { allow: false, publicKeyName: "mine", sourceSecurityGroupIds: ["sg-3"] } },
  { ssh: { publicKeyName: "mine" } },
  { ssh: { publicKeyPath: "~/mine.pub" } },
  { ssh: { publicKey: PUBLIC_KEY } },
  { securityGroups: { attachIDs: ["sg-4"], withLocal: false, withShared: false } },
  volume,
  { volumeType: "gp2", volumeEncrypted: true },
  {
    additionalVolumes: [
      volume,
      { volumeName: "/dev/sdg", volumeType: "gp2", volumeEncrypted: true, snapshotID: "snap-1" },
    ],
  },
  { instanceName: "web", instancePrefix: "eu" },
  { maxPodsPerNode: 50 },
  { preBootstrapCommands: ["echo before"] },
  { overrideBootstrapCommand: "apiVersion: node.eks.aws/v1alpha1\nkind: NodeConfig" },
  { bottlerocket: { enableAdminContainer: true, settings: { motd: "hello" } } },
  { bottlerocket: { enableAdminContainer: true, settings: { "host-containers": { admin: { enabled: false } } } } },
  { bottlerocket: { settings: { kubernetes: { "max-pods": 50 } } } },
  { bottlerocket: { settings: { kubernetes: { "cluster-name": "other" } } } },
  { bottlerocket: { settings: { kubernetes: { "cluster-dns-ip": "10.0.0.9" } } }, clusterDNS: "10.0.0.10" },
  { disableIMDSv1: false },
  { disablePodIMDS: true },
  { disableIMDSv1: false, disablePodIMDS: true },
  flags("ebsOptimized enableDetailedMonitoring"),
  { instanceType: "c5n.18xlarge", efaEnabled: true, privateNetworking: true },
  { placement: { groupName: "close" } },
  { capacityReservation: { capacityReservationPreference: "none" } },
  {
    capacityReservation: {
      capacityReservationTarget: {
        capacityReservationResourceGroupARN: "arn:aws:resource-groups:us-west-2:111122223333:group/reserved",
      },
    },
    // Beside one reservation, the market type has to match it, and so cannot be tried with and without.
    instanceMarketOptions: block.instanceMarketOptions,
  },
  block,
  { ...block, spot: true },
  { asgSuspendProcesses: ["AZRebalance"], updateConfig: { maxUnavailable: 2 } },
  { updateConfig: { maxUnavailablePercentage: 20 } },
  { releaseVersion: "1.32.0-20250101" },
  { launchTemplate: { id: "lt-2", version: "3" } },
  { nodeRepairConfig: { enabled: true, maxUnhealthyNodeThresholdCount: 2, maxParallelNodesRepairedCount: 2 } },
  { nodeRepairConfig: { maxUnhealthyNodeThresholdPercentage: 20, maxParallelNodesRepairedPercentage: 20 } },
  {
    nodeRepairConfig: {
      nodeRepairConfigOverrides: [
        {
          nodeMonitoringCondition: "Ready",
          nodeUnhealthyReason: "Down",
          minRepairWaitTimeMins: 10,
          repairAction: "Reboot",
        },
      ],
    },
  },
  {
    instancesDistribution: {
      instanceTypes: ["t3.large"],
      maxPrice: 0.5,
      onDemandBaseCapacity: 1,
      onDemandPercentageAboveBaseCapacity: 50,
      spotInstancePools: 3,
      capacityRebalance: true,
    },
  },
  { instancesDistribution: { instanceTypes: ["t3.large"], spotAllocationStrategy: "capacity-optimized" } },
  { instancesDistribution: { instanceTypes: ["t3.large"] }, instanceSelector: { vCPUs: 2 } },
  { kubeletExtraConfig: { maxPods: 40 } },
  { kubeletExtraConfig: { maxPods: 40 }, maxPodsPerNode: 50 },
  { kubeletExtraConfig: { clusterDNS: ["10.0.0.9"] }, clusterDNS: "10.0.0.10" },
  { clusterDNS: "10.0.0.10", containerRuntime: "containerd", maxInstanceLifetime: 100_000 },
  { instanceType: "m5.xlarge", enclaveEnabled: true },
  { targetGroupARNs: [TARGET_GROUP], classicLoadBalancerNames: ["web"] },
  { asgMetricsCollection: [{ granularity: "1Minute", metrics: ["GroupMinSize"] }] },
  { instanceType: "t3.large", cpuCredits: "standard" },
];

const FAMILIES = ["AmazonLinux2023", "AmazonLinux2", "Ubuntu2404", "Bottlerocket", "WindowsServer2022CoreContainer"];
const IMAGES = [
  ...FAMILIES.map((amiFamily) => ({ amiFamily })),
  { ami: "ami-1", amiFamily: "AmazonLinux2023" },
  { ami: "ami-1", amiFamily: "Bottlerocket" },
  { ami: "ami-1", amiFamily: "AmazonLinux2", overrideBootstrapCommand: "/etc/eks/bootstrap.sh demo" },
];

export const GROUP_KINDS = [
  ...IMAGES.flatMap((group) => ["managedNodeGroups", "nodeGroups"].map((list) => ({ list, group }))),
  { list: "managedNodeGroups", group: { launchTemplate: { id: "lt-1" } } },
];

/** What surrounds a group. AmazonLinux2 ends at this version. */
export const AROUND_GROUPS = { metadata: { version: "1.32" }, availabilityZones: ZONES };
