"""A registered version as `mlflow.pyfunc.load_model` opens it."""

import inspect
from collections.abc import Mapping
from typing import Any

import pandas as pd

from prag_ray.api import load
from prag_ray.errors import UserError
from prag_ray.model import Model

METHODS = ("recommend", "related", "explain", "summarize")


class Predictor:
    def __init__(self, model: Model) -> None:
        self._model = model

    def predict(self, rows: Any, params: Mapping[str, str]) -> list[Any]:
        """An answer for each row, which holds a method's arguments. An empty cell is left out."""
        if (name := params["method"]) not in METHODS:
            raise UserError(f"method={name!r}: use one of {', '.join(METHODS)}.")
        if isinstance(rows, pd.DataFrame):  # a gap has made floats of a column's whole numbers
            rows = rows.convert_dtypes().astype(object).where(rows.notna(), None).to_dict("records")
        if not isinstance(rows, list) or not all(isinstance(row, Mapping) for row in rows):
            raise UserError("predict: give a DataFrame, or a list of dicts.")
        method, calls = getattr(self._model, name), []
        for number, row in enumerate(rows):
            given = {key: value for key, value in row.items() if value is not None}
            try:
                calls.append(inspect.signature(method).bind(**given))
            except TypeError as error:
                raise UserError(f"row {number}: {error}. Give the arguments of {name}.") from None
        return [method(*call.args, **call.kwargs) for call in calls]

    def get_raw_model(self) -> Model:
        return self._model


def _load_pyfunc(folder: str) -> Predictor:
    """MLflow calls it by this name."""
    return Predictor(load(folder))
