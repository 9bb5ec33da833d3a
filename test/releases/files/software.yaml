apiVersion: eksctl.io/v1alpha5
kind: ClusterConfig
metadata: { name: software, region: us-west-2, version: "1.34" }
availabilityZones: [us-west-2a, us-west-2b]
iam: { withOIDC: true }
karpenter: { version: 1.8.0 }
capabilities: [{ name: kro, type: KRO }]
managedNodeGroups: [{ name: gpu, instanceType: g5.xlarge, desiredCapacity: 1 }]
---
apiVersion: keelson/v1
kind: ClusterSoftware
metadata: { name: software }
charts:
  - name: web
    namespace: shop
    chart: web
    repo: https://charts.example.com
    version: 1.2.3
    values: { vpc: "${output:VPC}" }
manifests: [objects.yml]
