apiVersion: karpenter.k8s.aws/v1
kind: EC2NodeClass
metadata: { name: default }
spec:
  instanceProfile: ${output:Karpenter.InstanceProfile}
  # A pinned release, such as al2023@v20260101, keeps Karpenter from replacing nodes for each new image.
  amiSelectorTerms: [{ alias: al2023@latest }]
  subnetSelectorTerms: ${output:Karpenter.SubnetSelectorTerms}
  securityGroupSelectorTerms: ${output:Karpenter.SecurityGroupSelectorTerms}
---
apiVersion: karpenter.sh/v1
kind: NodePool
metadata: { name: default }
spec:
  template:
    spec:
      nodeClassRef: { group: karpenter.k8s.aws, kind: EC2NodeClass, name: default }
      requirements:
        - { key: kubernetes.io/arch, operator: In, values: [amd64] }
        - { key: karpenter.sh/capacity-type, operator: In, values: [on-demand] }
        - { key: karpenter.k8s.aws/instance-category, operator: In, values: [c, m, r] }
  limits: { cpu: 200 }
