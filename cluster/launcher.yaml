# A CPU head and GPU workers that scale from none, on AWS. docs/clusters.md explains the words in capitals.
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
      ImageId: AMI_ID
      # The role that Ray would make may not give the workers theirs.
      IamInstanceProfile: {Name: HEAD_PROFILE}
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
      # The NVIDIA driver of Ray's default AMI is too old for torch's CUDA 13.
      ImageId: AMI_ID
      # Ray gives workers no role, and they read and write the bucket themselves.
      IamInstanceProfile: {Name: WORKER_PROFILE}
      InstanceMarketOptions: {MarketType: spot}
      BlockDeviceMappings: *disk

file_mounts:
  ~/.ray/auth_token: ~/.ray/auth_token

# The image has everything.
setup_commands: []
head_setup_commands: []
head_start_ray_commands:
  - ray stop
  - >-
    RAY_AUTH_MODE=token ray start --head --port=6379 --dashboard-host=127.0.0.1 --disable-usage-stats
    --autoscaling-config=~/ray_bootstrap_config.yaml
worker_start_ray_commands:
  - ray stop
  - RAY_AUTH_MODE=token ray start --address=$RAY_HEAD_IP:6379
