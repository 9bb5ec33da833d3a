apiVersion: eksctl.io/v1alpha5
kind: ClusterConfig
metadata: { name: shift, region: us-west-2, version: "1.34" }
availabilityZones: [us-west-2a, us-west-2b]
zonalShiftConfig: { enabled: true }
managedNodeGroups: [{ name: web, desiredCapacity: 1, asgSuspendProcesses: [AZRebalance] }]
