from pydantic import create_model

from prag_ray.retrieve.config import RetrieverConfig
from prag_ray.workspace import plan
from prag_ray.workspace.settings import Settings
from prag_ray.workspace.workspace import Workspace


def test_a_new_setting_makes_a_stage_stale_only_once_it_is_changed(unpack):
    workspace = Workspace(unpack(1) / "ws")
    section = create_model("Later", __base__=RetrieverConfig, novelty=(int, 3))
    later = create_model("Later", __base__=Settings, retriever=(section, section()))
    stored = workspace.manifest["settings"]
    assert workspace.is_current("marginal", later.model_validate(stored))
    stored["retriever"]["novelty"] = 4
    assert not workspace.is_current("marginal", later.model_validate(stored))


def test_a_corrected_stage_runs_again_and_is_usable_until_then(unpack, prag, monkeypatch):
    before = Workspace(unpack(1) / "ws").stages
    corrected = plan.STAGES["items"]._replace(version=plan.STAGES["items"].version + 1)
    monkeypatch.setitem(plan.STAGES, "items", corrected)
    assert Workspace("ws").is_current("items", Workspace("ws").settings())
    assert "items      up to date" not in prag("ingest", "ws")[1]
    assert "items      up to date" in prag("ingest", "ws")[1]
    after = Workspace("ws").stages
    assert {stage for stage in before if before[stage] != after.get(stage)} == {"items", "report"}
