import re
from pathlib import Path

import pytest

from prag_ray import UserError
from prag_ray.workspace.settings import Settings, parse_value, resolve


def test_changes_apply_to_what_is_remembered_and_a_preset_replaces_it():
    remembered = resolve({}, "paper", {"seed": 3}).model_dump(mode="json")
    changed = resolve(remembered, None, {"retriever.layers": 1})
    assert (changed.seed, changed.retriever.tie, changed.retriever.layers) == (3, "item", 1)
    assert resolve(remembered, "default", {}) == Settings()
    assert resolve(remembered, "gpu", {}).compute.device == "cuda"


@pytest.mark.parametrize(
    ("name", "text", "value"),
    [
        ("data.split", "none", "none"),
        ("data.scale", "[1,10]", [1, 10]),
        ("retriever.learning_rate", "5e-5", 5e-5),
        ("marginal.strength", "0.5", 0.5),
        ("check.enabled", "false", False),
        ("reader.positive_question", "Answer: what was good? #1", "Answer: what was good? #1"),
    ],
)
def test_values_as_typed(name, text, value):
    assert resolve({}, None, {name: parse_value(name, text)}).flat()[name] == value


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"retriever.layer": 1}, r"Did you mean retriever\.layers"),
        ({"retriever.layers": 0}, r"retriever\.layers=0: .* greater than 0"),
        ({"retriever.width": 30}, "multiple of heads"),
        ({"data.split": "off"}, "'random' or 'none'"),
    ],
)
def test_mistakes_name_the_setting(changes, message):
    with pytest.raises(UserError, match=message):
        resolve({}, None, changes)


def test_the_manual_lists_every_setting():
    manual = (Path(__file__).parents[2] / "docs/settings.md").read_text()
    listed = set(re.findall(r"^\| `([a-z0-9_.]+)`", manual, re.M))
    sections = re.findall(r"`(\w+)`", re.search(r"^\| Key \|.*", manual, re.M)[0])
    for key, cells in re.findall(r"^\| `\.(\w+)` \|(.*)", manual, re.M):
        listed.remove(f".{key}")
        listed |= {
            f"{s}.{key}"
            for s, cell in zip(sections, cells.split("|"), strict=False)
            if cell.strip()
        }
    assert listed == set(Settings().flat())
