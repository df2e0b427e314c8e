"""Decisions and languages over HTTP."""

import shutil
from urllib.parse import urlencode

import pandas as pd

import prag_ray

ITEM = "alder-tent"


def test_a_hidden_sentence_leaves_every_route_of_a_running_service(service, served, tmp_path):
    def said():
        pairs = {"pairs": [{"item": ITEM}]}
        answers = service.ask("/v1/summary", {"items": [ITEM]})[1]["summaries"]
        for deadline in (60_000, 0):
            answers += service.ask("/v1/explain", pairs | {"deadline_ms": deadline})[1][
                "explanations"
            ]
        return {answer["text"] for answer in answers} - {None}

    before, row = said(), service.ask("/v1/summary", {"items": [ITEM]})[1]["summaries"][0]
    asked = {name: row[name] for name in ("item", "topic", "polarity")}
    prag_ray.moderate(served, to=tmp_path / "all.csv", item=ITEM)
    sheet = pd.read_csv(tmp_path / "all.csv", dtype=str)
    assert before <= set(sheet.text)
    sheet[sheet.text.isin(before)].assign(decision="hide").to_csv(
        tmp_path / "hide.csv", index=False
    )
    try:
        prag_ray.moderate(served, apply=tmp_path / "hide.csv")
        assert (after := said()) and before.isdisjoint(after)
        behind = service.ask(f"/v1/mentions?{urlencode(asked)}&limit=100")[1]
        assert behind["reviewers"] == row["reviewers"] > len(behind["mentions"])
        assert row["citations"][0]["quote"] not in {m["quote"] for m in behind["mentions"]}
    finally:
        shutil.rmtree(served / "decisions")
    assert said() == before


def test_a_request_gets_sentences_only_in_its_language(service):
    def ask(language):
        explained = service.ask("/v1/explain", {"pairs": [{"item": ITEM}], "language": language})
        rows = service.ask("/v1/summary", {"items": [ITEM], "language": language})[1]["summaries"]
        return explained[1]["explanations"][0]["text"], rows

    (english, rows), (german, bare) = ask("en-GB"), ask("de")
    assert (english, rows) == ask(None)
    assert (german, {row["text"] for row in bare}) == (None, {None})
    assert [row["reviewers"] for row in bare] == [row["reviewers"] for row in rows]
    assert service.ask("/v1/summary", {"items": [], "language": "German"})[0] == 422
