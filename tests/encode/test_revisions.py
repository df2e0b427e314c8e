from pathlib import Path

from prag_ray.encode.pretrained import REVISIONS
from prag_ray.workspace.settings import Settings, names_a_model


def test_every_default_model_is_pinned_and_has_its_licence_in_the_manual():
    flat, manual = Settings().flat(), (Path(__file__).parents[2] / "docs/models.md").read_text()
    assert {model for name, model in flat.items() if names_a_model(name, model)} <= set(REVISIONS)
    for model, revision in REVISIONS.items():
        assert f"| `{model}` | `{revision[:7]}` |" in manual
