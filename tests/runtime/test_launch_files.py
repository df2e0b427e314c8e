"""The files that start clusters are checked here, and never launched."""

import json
import subprocess
import sys
from pathlib import Path

import jsonschema
import kubernetes_validate
import pytest
import ray
import yaml
from ray.serve.schema import ServeDeploySchema

from prag_ray.runtime.environment import ONE_LOOP

ROOT = Path(__file__).parents[2]


def read(name):
    return yaml.safe_load((ROOT / name).read_text())


def test_cluster_yaml_fits_rays_schema():
    schema = Path(ray.__file__).with_name("autoscaler") / "ray-schema.json"
    jsonschema.validate(config := read("cluster.yaml"), json.loads(schema.read_text()))
    assert config["available_node_types"]["gpu"]["min_workers"] == 0


@pytest.mark.parametrize(
    ("name", "key"), [("rayjob", "rayClusterSpec"), ("rayservice", "rayClusterConfig")]
)
def test_the_kuberay_files_hold_valid_pods_for_this_ray(name, key):
    spec = read(f"configs/{name}.yaml")["spec"]
    assert spec[key]["rayVersion"] == ray.__version__
    for group in (spec[key]["headGroupSpec"], *spec[key]["workerGroupSpecs"]):
        pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name}} | group["template"]
        kubernetes_validate.validate(pod, kubernetes_validate.utils.latest_version(), strict=True)
    if name == "rayservice":
        files = (yaml.safe_load(spec["serveConfigV2"]), read("configs/serve.yaml"))
        ours, theirs = (ServeDeploySchema.model_validate(f).applications[0] for f in files)
        assert (ours.import_path, ours.deployments) == (theirs.import_path, theirs.deployments)
        assert ours.runtime_env == theirs.runtime_env == {"env_vars": ONE_LOOP}


def test_the_dockerfile_passes_hadolint_and_has_this_ray():
    command = [Path(sys.executable).with_name("hadolint"), ROOT / "Dockerfile"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    assert f"ray:{ray.__version__}-" in (ROOT / "Dockerfile").read_text()
