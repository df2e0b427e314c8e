"""The files that start clusters are checked here, and never launched."""

import json
import subprocess
import sys
import tarfile
from pathlib import Path

import jsonschema
import kubernetes_validate
import pytest
import ray
import yaml
from ray.serve._private.application_state import override_deployment_info
from ray.serve._private.build_app import build_app
from ray.serve._private.config import ReplicaConfig
from ray.serve._private.deployment_info import DeploymentInfo
from ray.serve.schema import DeploymentSchema, ServeDeploySchema

from prag_ray.runtime.environment import ONE_LOOP, shared
from prag_ray.serve.app import Arguments, build

ROOT = Path(__file__).parents[2]


def read(name):
    return yaml.safe_load((ROOT / name).read_text())


def test_cluster_yaml_fits_rays_schema():
    schema = Path(ray.__file__).with_name("autoscaler") / "ray-schema.json"
    jsonschema.validate(config := read("cluster.yaml"), json.loads(schema.read_text()))
    assert config["available_node_types"]["gpu"]["min_workers"] == 0


def test_every_node_has_an_ami_and_a_role_and_the_head_may_pass_the_workers():
    made = read("configs/iam.yaml")["Resources"]
    roles = {
        profile["Properties"]["InstanceProfileName"]: profile["Properties"]["Roles"][0]["Ref"]
        for profile in made.values()
        if profile["Type"] == "AWS::IAM::InstanceProfile"
    }
    nodes = [node["node_config"] for node in read("cluster.yaml")["available_node_types"].values()]
    assert all(node["ImageId"] for node in nodes)
    head, worker = (roles[node["IamInstanceProfile"]["Name"]] for node in nodes)
    [policy] = made[head]["Properties"]["Policies"]
    assert policy["PolicyDocument"]["Statement"] == [
        {"Effect": "Allow", "Action": "iam:PassRole", "Resource": {"Fn::GetAtt": [worker, "Arn"]}}
    ]
    assert made["Data"]["Properties"]["Roles"] == [{"Ref": head}, {"Ref": worker}]


@pytest.mark.slow
def test_rays_launcher_starts_each_node_with_its_role_on_a_mock_of_aws(tmp_path, monkeypatch):
    import boto3
    import cfnlint.api
    import moto
    from ray.autoscaler._private.aws.node_provider import AWSNodeProvider
    from ray.autoscaler._private.util import prepare_config

    template, config = (ROOT / "configs/iam.yaml").read_text(), prepare_config(read("cluster.yaml"))
    assert cfnlint.api.lint(template) == []
    monkeypatch.setenv("HOME", str(tmp_path))  # for the key pair
    monkeypatch.setenv("AWS_DEFAULT_REGION", config["provider"]["region"])
    monkeypatch.delenv("AWS_ENDPOINT_URL", raising=False)
    with moto.mock_aws(config={"iam": {"load_aws_managed_policies": True}}):
        boto3.client("cloudformation").create_stack(
            StackName="prag-ray",
            TemplateBody=template,
            Parameters=[{"ParameterKey": "Bucket", "ParameterValue": "shop"}],
            Capabilities=["CAPABILITY_NAMED_IAM"],
        )
        config, started = AWSNodeProvider.bootstrap_config(config), []
        provider = AWSNodeProvider(config["provider"], config["cluster_name"])
        ami = boto3.client("ec2").describe_images()["Images"][0]["ImageId"]
        for name, node in config["available_node_types"].items():
            tags = {"ray-node-type": name, "ray-launch-config": name}
            [one] = provider.create_node(node["node_config"] | {"ImageId": ami}, tags, 1).values()
            started.append(one.iam_instance_profile["Arn"].rpartition("/")[2])
    assert started == ["prag-ray-head", "prag-ray-worker"]


@pytest.mark.parametrize(
    ("name", "key"), [("rayjob", "rayClusterSpec"), ("rayservice", "rayClusterConfig")]
)
def test_the_kuberay_files_hold_valid_pods_for_this_ray(name, key):
    spec = read(f"configs/{name}.yaml")["spec"]
    assert spec[key]["rayVersion"] == ray.__version__
    assert spec[key]["authOptions"] == {"mode": "token"}
    for group in (spec[key]["headGroupSpec"], *spec[key]["workerGroupSpecs"]):
        pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name}} | group["template"]
        kubernetes_validate.validate(pod, kubernetes_validate.utils.latest_version(), strict=True)
    if name == "rayservice":
        files = (yaml.safe_load(spec["serveConfigV2"]), read("configs/serve.yaml"))
        ours, theirs = (ServeDeploySchema.model_validate(f).applications[0] for f in files)
        assert (ours.import_path, ours.deployments) == (theirs.import_path, theirs.deployments)
        assert ours.args | {"model": ""} == theirs.args | {"model": ""}
        assert ours.runtime_env == theirs.runtime_env == {"env_vars": ONE_LOOP}


def deployed(config):
    """The options of each deployment's actors, once Serve has laid a file over the code."""
    built = build_app(build(Arguments(**config.args)), name=config.name)
    infos = {}
    for one in built.deployments:  # serialised, as a copy of a live handle would start Ray
        replica = ReplicaConfig.from_proto_bytes(one._replica_config.to_proto_bytes())
        infos[one.name] = DeploymentInfo(one._deployment_config, replica, 0, "")
    found = override_deployment_info(infos, config)
    return {name: info.replica_config.ray_actor_options for name, info in found.items()}


def test_a_serve_file_keeps_the_explainers_gpu_and_the_environment(tmp_path, monkeypatch):
    with tarfile.open(ROOT / "tests/promises/examples/format-1.tar.xz") as file:
        file.extractall(tmp_path, filter="data")
    monkeypatch.setenv("PRAG_API_KEY", "secret")
    [config] = ServeDeploySchema.model_validate(read("configs/serve.yaml")).applications
    config.args["model"] = str(tmp_path / "ws")
    config.args["settings"]["serve.gpus"] = 0.5
    config.deployments.append(DeploymentSchema(name="gateway", num_replicas=2))  # as in old files
    actors = deployed(config)
    assert actors.pop("gateway")["num_cpus"] == 0
    held = {name: (actor["num_cpus"], actor["num_gpus"]) for name, actor in actors.items()}
    assert held == {"recommender": (1, 0), "explainer": (2, 0.5)}
    for actor in actors.values():
        assert actor["runtime_env"]["env_vars"].items() >= (shared() | ONE_LOOP).items()

    del config.args["reserve_cpus"]
    assert {actor["num_cpus"] for actor in deployed(config).values()} == {0}


def test_the_dockerfile_passes_hadolint_and_has_this_ray():
    command = [Path(sys.executable).with_name("hadolint"), ROOT / "Dockerfile"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    assert f"ray:{ray.__version__}-" in (ROOT / "Dockerfile").read_text()
