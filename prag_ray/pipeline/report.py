"""The stage `report`."""

from functools import partial
from typing import Any

import numpy as np
import pyarrow.compute as pc

from prag_ray.data.location import Location, part
from prag_ray.metrics.mauve import INSTALL
from prag_ray.pipeline.parts import Parts
from prag_ray.pipeline.run import Counts, Run

EXAMPLES = 24
CURVES = {
    "retriever": "Retriever's loss",
    "keywords": "Keyword estimator's loss",
    "reader": "Reader's loss",
}


def report(run: Run) -> None:
    run.stage("report", partial(_write, run), "{examples} examples".format_map)


def _write(run: Run, out: Location) -> Counts:
    from prag_ray.report.charts import line_chart, loss_chart
    from prag_ray.report.page import render

    parts, stages, charts = run.parts, run.workspace.stages, {}
    for stage in (stage for stage in CURVES if stage in parts.stages):
        result = (parts.folder(stage) / "result.json").read_json()
        charts[CURVES[stage]] = loss_chart(result["curve"], result["best_epoch"])
    if relevance := stages["marginal"]["counts"].get("relevance"):
        line = {"validation relevance": {float(strength): r for strength, r in relevance.items()}}
        charts["Marginalisation"] = line_chart(line, "strength", parts.strength)
    examples = _examples(parts)
    page = render(
        name=run.workspace.root.name,
        data=stages["ingest"]["counts"],
        metrics=(parts.folder("evaluate") / "metrics.json").read_json(),
        settings=run.settings.flat(),
        charts=charts,
        examples=examples,
        install_mauve=INSTALL,
    )
    (out / "report.html").write_bytes(page.encode())
    return {"examples": len(examples)}


def _examples(parts: Parts) -> list[dict[str, Any]]:
    """A few rows from each of a few shards, with their titles and their citations in context."""
    from prag_ray.report.page import in_context

    catalogue, rng, examples = parts.catalogue, np.random.default_rng(parts.settings.seed), []
    files = (parts.folder("explain") / "explanations").children()
    for number in rng.permutation(len(files))[:EXAMPLES]:
        table = files[number].read_table()
        examples += table.take(
            rng.permutation(len(table))[: max(1, EXAMPLES // len(files))]
        ).to_pylist()
    titles = (parts.folder("ingest") / "items" / part(0)).read_table()
    for example in examples:
        example["title"] = titles.filter(pc.field("item") == example["item"])["title"][0].as_py()
        items = [example["item"]]
        if parts.settings.explain.method == "paper":  # it also cites the user's other reviews
            own = catalogue.item[catalogue.user == catalogue.users.codes([example["user"]])[0]]
            items += [catalogue.items[code] for code in own]
        rows = np.concatenate([catalogue.rows_of(code) for code in catalogue.items.codes(items)])
        places = dict(zip(catalogue.values("review_id", rows), rows, strict=True))
        texts = catalogue.texts(
            np.array([places[c["review_id"]] for c in example["citations"]], int)
        )
        example["marked"] = [
            (c["review_id"], in_context(text, c["start"], c["end"]))
            for c, text in zip(example["citations"], texts, strict=True)
        ]
    return examples
