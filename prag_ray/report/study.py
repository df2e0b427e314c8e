"""The charts of the study of popularity bias."""

from typing import Any

from prag_ray.report.charts import line_chart

PLOTTED = ("sknn", "gru4rec", "fixed", "dynamic", "ranker")
METRICS = {"hr": "HR@20", "mrr": "MRR@20"}
SIDES = {"below": "Q1, below", "above": "Q2, above"}


def study_charts(study: dict[str, Any]) -> dict[str, dict[str, str]]:
    """Images by caption, in groups by heading."""
    groups = {
        "Propensity": {
            "Share of items by log propensity": line_chart({"items": study["items"]}, "ln p"),
            "References' mean log propensity": line_chart(
                {"targets": study["target_by_history"]}, "percentile of the history's propensity"
            ),
        }
    }
    for basis in ("target", "history"):
        models = {m: found for m, found in study[f"by_{basis}"].items() if m in PLOTTED}
        groups[f"Strata by the {basis}'s propensity"] = {
            f"{name} in {stratum} the percentile": line_chart(
                {model: found[metric][side] for model, found in models.items()}, "percentile"
            )
            for metric, name in METRICS.items()
            for side, stratum in SIDES.items()
        }
    groups["Sweep of weights"] = {
        name: line_chart(study["weights"][metric], "GRU4Rec's weight (fixed: in Q1)")
        for metric, name in METRICS.items()
    }
    return groups
