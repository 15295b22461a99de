# A CPU head and GPU workers that scale from none, on AWS. See docs/clusters.md for the token and the tunnel.
#   ray up cluster/launcher.yaml
cluster_name: entail
max_workers: 8
idle_timeout_minutes: 5

provider:
  type: aws
  region: ca-central-1
  cache_stopped_nodes: false
auth:
  ssh_user: ubuntu

docker:
  image: REGISTRY/entail:0.1.0
  container_name: entail
  run_options: ["--ulimit nofile=65536:65536"]

head_node_type: head
available_node_types:
  head:
    # No task runs here, so that the driver and the cluster's state always have room.
    resources: {CPU: 0}
    node_config:
      InstanceType: m6i.xlarge
      BlockDeviceMappings: &disk
        - DeviceName: /dev/sda1
          Ebs: {VolumeSize: 200, Encrypted: true}
  gpu:
    min_workers: 0
    max_workers: 8
    # Jobs plan their workers from these figures, before any such node is up.
    resources: {CPU: 16, GPU: 1}
    node_config:
      InstanceType: g6.4xlarge
      InstanceMarketOptions: {MarketType: spot}
      BlockDeviceMappings: *disk

file_mounts:
  ~/.ray/auth_token: ~/.ray/auth_token

# The image has everything.
setup_commands: []
head_setup_commands:
  - pip install --user boto3
head_start_ray_commands:
  - ray stop
  - >-
    RAY_AUTH_MODE=token ray start --head --port=6379 --dashboard-host=127.0.0.1 --disable-usage-stats
    --autoscaling-config=~/ray_bootstrap_config.yaml
worker_start_ray_commands:
  - ray stop
  - RAY_AUTH_MODE=token ray start --address=$RAY_HEAD_IP:6379
