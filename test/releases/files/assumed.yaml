apiVersion: eksctl.io/v1alpha5
kind: ClusterConfig
metadata: { name: assumed, region: us-west-2, version: "1.34" }
vpc:
  id: vpc-0a1b2c3d
  subnets:
    private: { us-west-2a: { id: subnet-0a1b2c3d }, us-west-2d: { id: subnet-0d1b2c3d } }
addons: [{ name: kube-proxy }, { name: vpc-cni }, { name: coredns, version: v1.12.9-eksbuild.7 }]
managedNodeGroups:
  - name: web
    instanceType: m9z.large
    desiredCapacity: 1
    privateNetworking: true
    ssh: { allow: true, publicKeyName: ops }
    iam: { instanceRoleARN: "arn:aws:iam::123456789012:role/nodes" }
