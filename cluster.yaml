# ray up cluster.yaml: a CPU head on AWS, and GPU workers that scale from zero.
# First make the roles of configs/iam.yaml, and name the image and the AMI here. See docs/cluster.md.
cluster_name: prag-ray
max_workers: 12
idle_timeout_minutes: 5

provider:
  type: aws
  region: us-east-1

auth:
  ssh_user: ubuntu

docker:
  image: YOUR-REGISTRY/prag-ray:latest
  container_name: prag-ray
  run_options: ["--env=MLFLOW_TRACKING_URI=YOUR-MLFLOW-SERVER"]

head_node_type: head
available_node_types:
  head:
    resources: {CPU: 0}  # the driver runs here, and no actor
    node_config:
      InstanceType: m7i.2xlarge
      ImageId: &ami YOUR-AMI  # with Docker, and an NVIDIA driver for CUDA 13, unlike Ray's default
      IamInstanceProfile: {Name: prag-ray-head}
      BlockDeviceMappings: &disk
        - DeviceName: /dev/sda1
          Ebs: {VolumeSize: 200}
  gpu:
    min_workers: 0
    max_workers: 12
    resources: {CPU: 16, GPU: 1}
    node_config:
      InstanceType: g6.4xlarge  # one L4
      ImageId: *ami
      IamInstanceProfile: {Name: prag-ray-worker}
      BlockDeviceMappings: *disk

setup_commands: []
head_setup_commands: []
head_start_ray_commands:
  - ray stop
  - ulimit -n 65536; ray start --head --port=6379 --object-manager-port=8076 --disable-usage-stats
    --autoscaling-config=~/ray_bootstrap_config.yaml
worker_start_ray_commands:
  - ray stop
  - ulimit -n 65536; ray start --address=$RAY_HEAD_IP:6379 --object-manager-port=8076
    --disable-usage-stats
