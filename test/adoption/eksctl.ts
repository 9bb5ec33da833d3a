// A cluster made with plain API calls, with the names, tags, rules and policies that eksctl's stacks give one.
export const EKSCTL_FILE = `
apiVersion: eksctl.io/v1alpha5
kind: ClusterConfig
metadata: { name: shop, region: us-west-2, version: "1.33", tags: { team: web } }
iam:
  withOIDC: true
  serviceAccounts:
    - { metadata: { name: dns, namespace: kube-system }, roleOnly: true, wellKnownPolicies: { externalDNS: true } }
managedNodeGroups:
  - name: web
    instanceType: m5.large
    minSize: 2
    maxSize: 4
    privateNetworking: true
    labels: { tier: web }
    iam: { withAddonPolicies: { autoScaler: true } }
nodeGroups:
  - name: batch
    instanceType: c5.large
    minSize: 1
    maxSize: 2
    volumeSize: 100
    privateNetworking: true
    labels: { tier: batch }
    preBootstrapCommands: ["echo ready > /tmp/flag"]
`;

const ZONES = ["us-west-2a", "us-west-2b", "us-west-2c"];
const EKSCTL = { "alpha.eksctl.io/cluster-name": "shop", "alpha.eksctl.io/eksctl-version": "0.220.0", team: "web" };
const CLUSTER = "eksctl-shop-cluster";
const clusterName = "shop";

const tagsOf = (stack, id, more = {}) => ({ ...EKSCTL, Name: `${stack}/${id}`, ...more });
const listOf = (tags) => Object.entries(tags).map(([Key, Value]) => ({ Key, Value }));
const spec = (ResourceType, ...tags) => ({ TagSpecifications: [{ ResourceType, Tags: listOf(tagsOf(...tags)) }] });
const policy = (...Statement) => JSON.stringify({ Version: "2012-10-17", Statement });
const allowing = (...Action) => policy({ Effect: "Allow", Action, Resource: "*" });
const service = (name) => ({ Principal: { Service: [`${name}.amazonaws.com`] }, Action: ["sts:AssumeRole"] });
const labelsOf = (group, tier) => ({
  "alpha.eksctl.io/cluster-name": "shop",
  "alpha.eksctl.io/nodegroup-name": group,
  tier,
});
const NODE_POLICIES = [
  "AmazonEC2ContainerRegistryPullOnly",
  "AmazonEKSWorkerNodePolicy",
  "AmazonSSMManagedInstanceCore",
];

async function network(aws, until) {
  const { VpcId } = (await aws("ec2:CreateVpc", { CidrBlock: "192.168.0.0/16", ...spec("vpc", CLUSTER, "VPC") })).Vpc;
  await aws("ec2:ModifyVpcAttribute", { VpcId, EnableDnsHostnames: { Value: true } });
  const gateway = await aws("ec2:CreateInternetGateway", spec("internet-gateway", CLUSTER, "InternetGateway"));
  const GatewayId = gateway.InternetGateway.InternetGatewayId;
  await aws("ec2:AttachInternetGateway", { VpcId, InternetGatewayId: GatewayId });
  async function subnets(side, role, first) {
    const ids = [];
    // eksctl takes its zones at random.
    for (const [index, AvailabilityZone] of ZONES.toReversed().entries()) {
      const CidrBlock = `192.168.${first + 32 * index}.0/19`;
      const tags = spec("subnet", CLUSTER, `Subnet${side}${index}`, { [`kubernetes.io/role/${role}`]: "1" });
      ids.unshift((await aws("ec2:CreateSubnet", { VpcId, AvailabilityZone, CidrBlock, ...tags })).Subnet.SubnetId);
    }
    return ids;
  }
  async function table(id, subnetIds, target) {
    const { RouteTableId } = (await aws("ec2:CreateRouteTable", { VpcId, ...spec("route-table", CLUSTER, id) }))
      .RouteTable;
    await aws("ec2:CreateRoute", { RouteTableId, DestinationCidrBlock: "0.0.0.0/0", ...target });
    for (const SubnetId of subnetIds) await aws("ec2:AssociateRouteTable", { RouteTableId, SubnetId });
  }
  const open = await subnets("Public", "elb", 0);
  const closed = await subnets("Private", "internal-elb", 96);
  for (const SubnetId of open)
    await aws("ec2:ModifySubnetAttribute", { SubnetId, MapPublicIpOnLaunch: { Value: true } });
  await table("PublicRouteTable", open, { GatewayId });
  const { AllocationId } = await aws("ec2:AllocateAddress", { Domain: "vpc", ...spec("elastic-ip", CLUSTER, "NATIP") });
  const nat = await aws("ec2:CreateNatGateway", {
    SubnetId: open[0],
    AllocationId,
    ...spec("natgateway", CLUSTER, "NATGateway"),
  });
  const { NatGatewayId } = nat.NatGateway;
  await until(
    async () =>
      (await aws("ec2:DescribeNatGateways", { NatGatewayIds: [NatGatewayId] })).NatGateways[0].State === "available",
  );
  for (const [index, id] of closed.entries()) await table(`PrivateRouteTable${index}`, [id], { NatGatewayId });
  return { VpcId, open, closed };
}

const userData = (cluster) =>
  [
    "MIME-Version: 1.0\r\nContent-Type: multipart/mixed; boundary=3f1c\r\n",
    '--3f1c\r\nContent-Type: text/x-shellscript\r\nContent-Type: charset="us-ascii"\r\n\r\n#!/bin/bash\necho ready > /tmp/flag',
    `--3f1c\r\nContent-Type: application/node.eks.aws\r\n
apiVersion: node.eks.aws/v1alpha1
kind: NodeConfig
spec:
  cluster:
    apiServerEndpoint: ${cluster.endpoint}
    certificateAuthority: ${cluster.certificateAuthority.data}
    cidr: ${cluster.kubernetesNetworkConfig.serviceIpv4Cidr}
    name: shop
  kubelet:
    flags:
    - --node-labels=${Object.entries(labelsOf("batch", "batch")).map((it) => it.join("="))}
`,
    "--3f1c--\r\n",
  ].join("\r\n");

/** `aws("ec2:CreateVpc", input)` makes a call, and `sleep` lets some time pass. */
export async function buildLikeEksctl(aws, sleep) {
  async function until(test) {
    while (!(await test())) await sleep();
  }
  async function role(stack, id, trust, managed, inline = {}) {
    const RoleName = `${stack.slice(0, 30)}-${id}-Xy12`;
    const AssumeRolePolicyDocument = policy({ Effect: "Allow", ...trust });
    const { Role } = await aws("iam:CreateRole", {
      RoleName,
      AssumeRolePolicyDocument,
      Tags: listOf(tagsOf(stack, id)),
    });
    for (const name of managed)
      await aws("iam:AttachRolePolicy", { RoleName, PolicyArn: `arn:aws:iam::aws:policy/${name}` });
    for (const [name, PolicyDocument] of Object.entries(inline)) {
      await aws("iam:PutRolePolicy", { RoleName, PolicyName: `${stack}-${name}`, PolicyDocument });
    }
    await sleep();
    return Role;
  }
  const { VpcId, open, closed } = await network(aws, until);
  const group = async (stack, id, more?) =>
    (
      await aws("ec2:CreateSecurityGroup", {
        VpcId,
        GroupName: `${stack}-${id}-Ab34`,
        Description: id,
        ...spec("security-group", stack, id, more),
      })
    ).GroupId;
  const permit =
    (direction) =>
    (GroupId, peer, FromPort = 0, ToPort = FromPort) =>
      aws(`ec2:AuthorizeSecurityGroup${direction}`, {
        GroupId,
        IpPermissions: [
          {
            ...(FromPort ? { IpProtocol: "tcp", FromPort, ToPort } : { IpProtocol: "-1" }),
            UserIdGroupPairs: [{ GroupId: peer, Description: "By eksctl" }],
          },
        ],
      });
  const [admit, letOut] = [permit("Ingress"), permit("Egress")];
  async function template(stack, size, data) {
    const LaunchTemplateData = {
      BlockDeviceMappings: [
        { DeviceName: "/dev/xvda", Ebs: { VolumeSize: size, VolumeType: "gp3", Iops: 3000, Throughput: 125 } },
      ],
      MetadataOptions: { HttpTokens: "required", HttpPutResponseHopLimit: 2 },
      ...data,
    };
    return (await aws("ec2:CreateLaunchTemplate", { LaunchTemplateName: stack, LaunchTemplateData })).LaunchTemplate
      .LaunchTemplateId;
  }

  const controlPlane = await group(CLUSTER, "ControlPlaneSecurityGroup");
  const shared = await group(CLUSTER, "ClusterSharedNodeSecurityGroup");
  const serviceRole = await role(CLUSTER, "ServiceRole", service("eks"), [
    "AmazonEKSClusterPolicy",
    "AmazonEKSVPCResourceController",
  ]);
  await aws("eks:CreateCluster", {
    name: "shop",
    version: "1.33",
    roleArn: serviceRole.Arn,
    resourcesVpcConfig: { subnetIds: [...open, ...closed], securityGroupIds: [controlPlane] },
    accessConfig: { authenticationMode: "API_AND_CONFIG_MAP" },
    bootstrapSelfManagedAddons: false,
    tags: tagsOf(CLUSTER, "ControlPlane"),
  });
  const describe = async () => (await aws("eks:DescribeCluster", { name: "shop" })).cluster;
  await until(async () => (await describe()).status === "ACTIVE");
  const cluster = await describe();
  const eksGroup = cluster.resourcesVpcConfig.clusterSecurityGroupId;
  for (const [to, from] of [
    [shared, shared],
    [shared, eksGroup],
    [eksGroup, shared],
  ])
    await admit(to, from);

  const Url = cluster.identity.oidc.issuer;
  const provider = await aws("iam:CreateOpenIDConnectProvider", {
    Url,
    ClientIDList: ["sts.amazonaws.com"],
    ThumbprintList: ["a".repeat(40)],
  });
  const host = Url.replace("https://", "");
  const account = (name) => ({
    Principal: { Federated: provider.OpenIDConnectProviderArn },
    Action: ["sts:AssumeRoleWithWebIdentity"],
    Condition: {
      StringEquals: {
        [`${host}:aud`]: "sts.amazonaws.com",
        [`${host}:sub`]: `system:serviceaccount:kube-system:${name}`,
      },
    },
  });
  await role("eksctl-shop-addon-iamserviceaccount-kube-system-dns", "Role1", account("dns"), [], {
    PolicyExternalDNSChangeSet: allowing("route53:ChangeResourceRecordSets"),
    PolicyExternalDNSHostedZones: allowing("route53:ListHostedZones"),
  });
  const cni = await role("eksctl-shop-addon-vpc-cni", "Role1", account("aws-node"), ["AmazonEKS_CNI_Policy"]);
  await aws("eks:CreateAddon", { clusterName, addonName: "vpc-cni", serviceAccountRoleArn: cni.Arn });
  await aws("eks:CreateAddon", { clusterName, addonName: "kube-proxy" });

  const web = "eksctl-shop-nodegroup-web";
  const webRole = await role(web, "NodeInstanceRole", service("ec2"), NODE_POLICIES, {
    PolicyAutoScaling: allowing("autoscaling:SetDesiredCapacity"),
  });
  const named = { TagSpecifications: [{ ResourceType: "instance", Tags: listOf({ Name: "shop-web-Node" }) }] };
  await aws("eks:CreateNodegroup", {
    clusterName,
    nodegroupName: "web",
    nodeRole: webRole.Arn,
    subnets: closed,
    amiType: "AL2023_x86_64_STANDARD",
    instanceTypes: ["m5.large"],
    scalingConfig: { minSize: 2, maxSize: 4, desiredSize: 3 },
    labels: labelsOf("web", "web"),
    launchTemplate: { id: await template(web, 80, { SecurityGroupIds: [eksGroup], ...named }) },
    tags: { ...EKSCTL, "alpha.eksctl.io/nodegroup-name": "web", "alpha.eksctl.io/nodegroup-type": "managed" },
  });
  await until(
    async () =>
      (await aws("eks:DescribeNodegroup", { clusterName, nodegroupName: "web" })).nodegroup.status === "ACTIVE",
  );
  await aws("eks:CreateAddon", { clusterName, addonName: "coredns" });

  const batch = "eksctl-shop-nodegroup-batch";
  const batchRole = await role(batch, "NodeInstanceRole", service("ec2"), NODE_POLICIES);
  const InstanceProfileName = `${batch}-NodeInstanceProfile-Cd56`;
  const { InstanceProfile } = await aws("iam:CreateInstanceProfile", { InstanceProfileName });
  await aws("iam:AddRoleToInstanceProfile", { InstanceProfileName, RoleName: batchRole.RoleName });
  await aws("eks:CreateAccessEntry", { clusterName, principalArn: batchRole.Arn, type: "EC2_LINUX" });
  const owned = { "kubernetes.io/cluster/shop": "owned" };
  const local = await group(batch, "SG", owned);
  await admit(controlPlane, local, 443);
  for (const ports of [[443], [1025, 65535]]) {
    await admit(local, controlPlane, ...ports);
    await letOut(controlPlane, local, ...ports);
  }
  const Name = "/aws/service/eks/optimized-ami/1.33/amazon-linux-2023/x86_64/standard/recommended/image_id";
  const LaunchTemplateId = await template(batch, 100, {
    ImageId: (await aws("ssm:GetParameter", { Name })).Parameter.Value,
    InstanceType: "c5.large",
    IamInstanceProfile: { Arn: InstanceProfile.Arn },
    NetworkInterfaces: [{ DeviceIndex: 0, Groups: [shared, local] }],
    UserData: Buffer.from(userData(cluster)).toString("base64"),
  });
  await sleep();
  const scalingTags = { ...EKSCTL, ...owned, Name: "shop-batch-Node", "alpha.eksctl.io/nodegroup-name": "batch" };
  await aws("autoscaling:CreateAutoScalingGroup", {
    AutoScalingGroupName: `${batch}-NodeGroup-Ef78`,
    LaunchTemplate: { LaunchTemplateId, Version: "1" },
    MinSize: 1,
    MaxSize: 2,
    VPCZoneIdentifier: closed.join(),
    Tags: listOf(scalingTags).map((it) => ({ ...it, PropagateAtLaunch: true })),
  });
  await until(
    async () => (await aws("eks:DescribeAddon", { clusterName, addonName: "coredns" })).addon.status === "ACTIVE",
  );
  await sleep();
  return { vpcId: VpcId, eksGroup, local };
}
