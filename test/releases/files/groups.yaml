apiVersion: eksctl.io/v1alpha5
kind: ClusterConfig
metadata: { name: demo, region: us-west-2, version: "1.34" }
availabilityZones: [us-west-2a, us-west-2b]
managedNodeGroups:
  - { name: small, desiredCapacity: 1, preBootstrapCommands: [echo one] }
  - { name: large, desiredCapacity: 2, preBootstrapCommands: [echo one] }
