// Clusters made with plain API calls, in the shapes that Terraform's EKS module and pulumi-eks give them.
const clusterName = "shop";
const SUFFIX = "-20250101000000000000000001";
const OWNED = { Key: "kubernetes.io/cluster/shop", Value: "owned" };
const base64 = (text) => Buffer.from(text).toString("base64");

const mime = (...parts) =>
  [
    'Content-Type: multipart/mixed; boundary="MIMEBOUNDARY"\nMIME-Version: 1.0\n',
    ...parts.map(([type, body]) => `--MIMEBOUNDARY\nContent-Type: ${type}\n\n${body}`),
    "--MIMEBOUNDARY--\n",
  ].join("\n");

export const nodeConfig = (spec) => [
  "application/node.eks.aws",
  `apiVersion: node.eks.aws/v1alpha1\nkind: NodeConfig\nspec: ${JSON.stringify(spec)}`,
];

/** `aws("ec2:CreateVpc", input)` makes a call, and `sleep` lets some time pass. Gives the ways to add node groups. */
export async function buildLikeTerraform(aws, sleep) {
  async function until(test) {
    while (!(await test())) await sleep();
  }
  const { VpcId } = (await aws("ec2:CreateVpc", { CidrBlock: "10.0.0.0/16" })).Vpc;
  await aws("ec2:ModifyVpcAttribute", { VpcId, EnableDnsHostnames: { Value: true } });
  const { InternetGatewayId } = (await aws("ec2:CreateInternetGateway")).InternetGateway;
  await aws("ec2:AttachInternetGateway", { VpcId, InternetGatewayId });
  const { RouteTableId } = (await aws("ec2:CreateRouteTable", { VpcId })).RouteTable;
  await aws("ec2:CreateRoute", { RouteTableId, DestinationCidrBlock: "0.0.0.0/0", GatewayId: InternetGatewayId });
  const subnets = [];
  for (const [at, AvailabilityZone] of ["us-west-2a", "us-west-2b"].entries()) {
    const { SubnetId } = (await aws("ec2:CreateSubnet", { VpcId, AvailabilityZone, CidrBlock: `10.0.${at}.0/24` }))
      .Subnet;
    await aws("ec2:ModifySubnetAttribute", { SubnetId, MapPublicIpOnLaunch: { Value: true } });
    await aws("ec2:AssociateRouteTable", { RouteTableId, SubnetId });
    subnets.push(SubnetId);
  }
  async function role(name, service, policies) {
    const RoleName = name + SUFFIX;
    const Statement = [
      { Effect: "Allow", Principal: { Service: `${service}.amazonaws.com` }, Action: "sts:AssumeRole" },
    ];
    const { Role } = await aws("iam:CreateRole", {
      RoleName,
      AssumeRolePolicyDocument: JSON.stringify({ Version: "2012-10-17", Statement }),
    });
    for (const it of policies)
      await aws("iam:AttachRolePolicy", { RoleName, PolicyArn: `arn:aws:iam::aws:policy/${it}` });
    await sleep();
    return Role;
  }
  const nodeRole = (name) =>
    role(`${name}-eks-node-group`, "ec2", [
      "AmazonEKSWorkerNodePolicy",
      "AmazonEC2ContainerRegistryReadOnly",
      "AmazonEKS_CNI_Policy",
    ]);
  const group = async (name, more?) =>
    (await aws("ec2:CreateSecurityGroup", { VpcId, GroupName: `shop-${name}${SUFFIX}`, Description: name, ...more }))
      .GroupId;
  const controlPlane = await group("cluster");
  const nodes = await group("node", { TagSpecifications: [{ ResourceType: "security-group", Tags: [OWNED] }] });
  for (const [GroupId, from] of [
    [controlPlane, nodes],
    [nodes, controlPlane],
    [nodes, nodes],
  ]) {
    const IpPermissions = [{ IpProtocol: "-1", UserIdGroupPairs: [{ GroupId: from }] }];
    await aws("ec2:AuthorizeSecurityGroupIngress", { GroupId, IpPermissions });
  }
  await aws("eks:CreateCluster", {
    name: clusterName,
    version: "1.33",
    roleArn: (await role("shop-cluster", "eks", ["AmazonEKSClusterPolicy"])).Arn,
    resourcesVpcConfig: { subnetIds: subnets, securityGroupIds: [controlPlane], endpointPrivateAccess: true },
    accessConfig: { authenticationMode: "API_AND_CONFIG_MAP" },
  });
  const describe = async () => (await aws("eks:DescribeCluster", { name: clusterName })).cluster;
  await until(async () => (await describe()).status === "ACTIVE");
  const { endpoint, certificateAuthority, kubernetesNetworkConfig } = await describe();
  const cluster = {
    name: clusterName,
    apiServerEndpoint: endpoint,
    certificateAuthority: certificateAuthority.data,
    cidr: kubernetesNetworkConfig.serviceIpv4Cidr,
  };
  const Name = "/aws/service/eks/optimized-ami/1.33/amazon-linux-2023/x86_64/standard/recommended/image_id";
  const ImageId = (await aws("ssm:GetParameter", { Name })).Parameter.Value;

  async function template(name, data) {
    const LaunchTemplateData = {
      ...(!data.NetworkInterfaces && { SecurityGroupIds: [nodes] }),
      MetadataOptions: { HttpEndpoint: "enabled", HttpTokens: "required", HttpPutResponseHopLimit: 2 },
      TagSpecifications: ["instance", "volume"].map((ResourceType) => ({
        ResourceType,
        Tags: [
          { Key: "Name", Value: name },
          { Key: "paid-by", Value: "shop" },
        ],
      })),
      ...data,
    };
    const made = await aws("ec2:CreateLaunchTemplate", { LaunchTemplateName: name + SUFFIX, LaunchTemplateData });
    return made.LaunchTemplate.LaunchTemplateId;
  }

  async function managed(name, { parts = [], data = {}, ...more } = {}) {
    const nodegroupName = name + SUFFIX;
    await aws("eks:CreateNodegroup", {
      clusterName,
      nodegroupName,
      nodeRole: (await nodeRole(name)).Arn,
      subnets,
      instanceTypes: ["m5.large"],
      scalingConfig: { minSize: 1, maxSize: 3, desiredSize: 1 },
      launchTemplate: {
        id: await template(name, { ...data, ...(parts.length && { UserData: base64(mime(...parts)) }) }),
        version: "1",
      },
      tags: { Name: name },
      ...more,
    });
    await until(
      async () => (await aws("eks:DescribeNodegroup", { clusterName, nodegroupName })).nodegroup.status === "ACTIVE",
    );
  }

  /** With `configuration`, it has a launch configuration. `mix` is its mixed instances policy, less the template. */
  async function selfManaged(name, { parts = [], data = {}, configuration, mix, ...more } = {}) {
    const { RoleName, Arn } = await nodeRole(name);
    const { InstanceProfile } = await aws("iam:CreateInstanceProfile", { InstanceProfileName: RoleName });
    await aws("iam:AddRoleToInstanceProfile", { InstanceProfileName: RoleName, RoleName });
    await aws("eks:CreateAccessEntry", { clusterName, principalArn: Arn, type: "EC2_LINUX" });
    await sleep();
    const machine = { ImageId, InstanceType: "t3.large", UserData: base64(mime(nodeConfig({ cluster }), ...parts)) };
    const LaunchConfigurationName = configuration && name;
    if (configuration) {
      const input = { ...machine, LaunchConfigurationName, IamInstanceProfile: RoleName, SecurityGroups: [nodes] };
      await aws("autoscaling:CreateLaunchConfiguration", { ...input, ...configuration });
    }
    const LaunchTemplate = configuration
      ? undefined
      : {
          LaunchTemplateId: await template(name, {
            ...machine,
            IamInstanceProfile: { Arn: InstanceProfile.Arn },
            ...data,
          }),
          Version: "1",
        };
    const { Overrides, InstancesDistribution } = mix ?? {};
    await aws("autoscaling:CreateAutoScalingGroup", {
      AutoScalingGroupName: name + SUFFIX,
      ...(mix
        ? {
            MixedInstancesPolicy: {
              LaunchTemplate: { LaunchTemplateSpecification: LaunchTemplate, Overrides },
              InstancesDistribution,
            },
          }
        : { LaunchTemplate, LaunchConfigurationName }),
      MinSize: 1,
      MaxSize: 3,
      VPCZoneIdentifier: subnets.join(),
      Tags: [{ ...OWNED, PropagateAtLaunch: true }],
      ...more,
    });
    await sleep();
    return name + SUFFIX;
  }
  return { managed, selfManaged, nodes, cluster, ImageId };
}
