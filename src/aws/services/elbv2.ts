export {
  DeleteLoadBalancerCommand as DeleteLoadBalancer,
  DeleteTargetGroupCommand as DeleteTargetGroup,
  DescribeLoadBalancersCommand as DescribeLoadBalancers,
  DescribeTagsCommand as DescribeTags,
  DescribeTargetGroupsCommand as DescribeTargetGroups,
  ElasticLoadBalancingV2Client as Client,
} from "@aws-sdk/client-elastic-load-balancing-v2";
