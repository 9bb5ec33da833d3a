apiVersion: eksctl.io/v1alpha5
kind: ClusterConfig
metadata: { name: auto, region: us-west-2, version: "1.34" }
availabilityZones: [us-west-2a, us-west-2b]
autoModeConfig: { enabled: true }
