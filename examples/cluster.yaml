# yaml-language-server: $schema=../schema/keelson.schema.json
apiVersion: eksctl.io/v1alpha5
kind: ClusterConfig
metadata:
  name: example
  region: us-west-2
  version: "1.35"
  tags:
    team: platform
vpc:
  cidr: 10.0.0.0/16
  clusterEndpoints: { privateAccess: true, publicAccess: true }
cloudWatch:
  clusterLogging: { enableTypes: [audit], logRetentionInDays: 30 }
managedNodeGroups:
  - name: general
    instanceType: m6i.large
    minSize: 2
    maxSize: 5
    privateNetworking: true
    volumeEncrypted: true
