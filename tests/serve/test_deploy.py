"""The Serve config file, with the `gateway` of older ones, deployed on a cluster of two nodes."""

import json
import subprocess
import urllib.request
from pathlib import Path
from urllib.error import HTTPError

import loopback
import pytest
import yaml

import prag_ray
from prag_ray.runtime.environment import PROXY_HOOK

CONFIG = Path(__file__).parents[2] / "configs/serve.yaml"


@pytest.mark.slow
def test_the_config_file_serves_with_its_replicas_and_a_key(shop, until, tmp_path):
    config, port = yaml.safe_load(CONFIG.read_text()), loopback.free_port()
    config["applications"][0]["args"]["model"] = str(shop)
    config["applications"][0]["deployments"].append({"name": "gateway", "num_replicas": 2})
    # The nodes share one address, so only one of them can have a proxy.
    config |= {"http_options": {"host": "127.0.0.1", "port": port}, "proxy_location": "HeadOnly"}
    (file := tmp_path / "serve.yaml").write_text(yaml.safe_dump(config))

    def recommend(key):
        body = {"session": ["alder-tent"], "k": 3, "explain": True, "deadline_ms": 60_000}
        headers = {"Content-Type": "application/json", "Authorization": f"Bearer {key}"}
        url = f"http://127.0.0.1:{port}/v1/recommend"
        request = urllib.request.Request(url, json.dumps(body).encode(), headers)
        with urllib.request.urlopen(request, timeout=90) as response:
            return json.load(response)["items"]

    variables = PROXY_HOOK | {"PRAG_API_KEY": "secret"}
    with loopback.cluster(tmp_path, [{"num_cpus": 6}], variables) as (environment, _):

        def serve(*arguments):
            address = environment["RAY_API_SERVER_ADDRESS"]
            command = [loopback.BIN / "serve", *arguments, "--address", address]
            return subprocess.check_output(command, env=environment, timeout=120)

        def settled():
            status = yaml.safe_load(serve("status"))["applications"]["prag"]
            return status["status"] != "DEPLOYING" and status

        serve("deploy", file)
        status = until(settled)
        assert status["status"] == "RUNNING", status
        running = {
            n: d["replica_states"].get("RUNNING", 0) for n, d in status["deployments"].items()
        }
        assert running == {"gateway": 0, "recommender": 2, "explainer": 1}

        found, expected = recommend("secret"), prag_ray.load(shop).recommend(["alder-tent"], k=3)
        assert [row["item"] for row in found] == [row["item"] for row in expected]
        cited = [bool(row["explanation"]["citations"]) for row in found]
        assert cited == [row["item"] != "gale-tent" for row in found]  # which has no review
        with pytest.raises(HTTPError, match="401"):
            recommend("wrong")
