// Pulumi's mocks, answering as the AWS provider would. CommonJS, so that any kind of program can load it.
const COMPUTED = {
  "aws:eks/cluster:Cluster": ({ vpcConfig, kubernetesNetworkConfig }) => ({
    endpoint: "https://api.example.com",
    certificateAuthority: { data: "Q0E=" },
    identities: [{ oidcs: [{ issuer: "https://oidc.example.com/id/1" }] }],
    vpcConfig: { ...vpcConfig, clusterSecurityGroupId: "sg-of-eks" },
    kubernetesNetworkConfig: {
      ...kubernetesNetworkConfig,
      serviceIpv4Cidr: "10.100.0.0/16",
      serviceIpv6Cidr: "fd00::/108",
    },
  }),
  "aws:eks/nodeGroup:NodeGroup": () => ({ resources: [{ autoscalingGroups: [{ name: "eks-scaling" }] }] }),
  "aws:ec2/eip:Eip": () => ({ publicIp: "203.0.113.7" }),
  "aws:ec2/launchTemplate:LaunchTemplate": () => ({ latestVersion: 1 }),
  "aws:ec2/vpc:Vpc": () => ({ ipv6CidrBlock: "2001:db8:0:100::/56" }),
  "aws:sqs/queue:Queue": ({ name }) => ({ url: `https://sqs.example.com/${name}` }),
};

const ANSWERS = {
  getAddonVersion: { version: "v9.9.9-eksbuild.1" },
  getAvailabilityZones: { names: ["zone-a", "zone-b", "zone-c"] },
  getCallerIdentity: { accountId: "111122223333", arn: "arn:aws:sts::111122223333:assumed-role/Deploy/ci" },
  getInstanceProfile: { roleArn: "arn:looked-up", roleName: "looked-up" },
  getParameter: { insecureValue: "ami-newest" },
  getSubnet: { vpcId: "vpc-looked-up" },
  getVpc: { cidrBlock: "10.7.0.0/16" },
};

/** Runs `program`, and gives its result and all that it registered, with the options that mocks do not show. */
exports.underMocks = async (pulumi, program, { preview = false } = {}) => {
  const registered = [];
  const lookups = [];
  await pulumi.runtime.setMocks(
    {
      newResource({ type, name, inputs, provider, custom }) {
        if (custom) registered.push({ type: type.split(":").at(-1), name, inputs, provider });
        if (preview) return { id: undefined, state: inputs };
        return { id: `${name}-id`, state: { arn: `arn:${name}`, ...inputs, ...COMPUTED[type]?.(inputs) } };
      },
      call({ token, inputs, provider }) {
        const name = token.split(":").at(-1);
        lookups.push({ name, inputs, provider });
        return { id: "looked-up", ...inputs, ...ANSWERS[name] };
      },
    },
    "project",
    "stack",
    preview,
  );
  const options = new Map();
  let result;
  await pulumi.runtime.runInPulumiStack(async () => {
    pulumi.runtime.registerStackTransformation(({ name, opts }) => void options.set(name, opts));
    result = await program();
  });
  await pulumi.runtime.waitForRPCs();
  return { result, lookups, resources: registered.map((it) => ({ ...it, options: options.get(it.name) })) };
};

exports.settled = (output) => new Promise((resolve) => output.apply(resolve));
