"""The conditions of `--where`, such as `category=Tents` and `price<=50`."""

import operator
import re
import unicodedata
from datetime import UTC, datetime
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from prag_ray.data.read.times import Clock
from prag_ray.errors import UserError

ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}

_CONDITION = re.compile(r"\s*([^<>=!]*[^<>=!\s])\s*(<=|>=|!=|==?|<|>)\s*(.*?)\s*", re.S)
_AMOUNT = re.compile(
    r"(-?)(?:[A-Z]{0,3}[$€£¥₹]|[A-Z]{3} )? ?(-?\d[\d.,' ]*?) ?(?:[$€£¥₹]|[A-Z]{3})?"
)
_DECIMAL = re.compile(r"-?\d{1,20}\.\d{1,20}(e[+-]\d\d)?")
_FLAGS = {"yes": "true", "1": "true", "no": "false", "0": "false"}


class Condition(NamedTuple):
    """`=` and `!=` ignore case, and take `a|b` for either. The others order numbers or dates."""

    column: str
    sign: str
    value: str

    @classmethod
    def parse(cls, text: str) -> "Condition":
        if not (found := _CONDITION.fullmatch(text)):
            raise UserError(
                f"--where {text}: no condition. Write COLUMN=VALUE, or use !=, <, <=, > or >=."
            )
        self = cls(found[1], found[2].replace("==", "="), found[3])
        if self.sign in ORDERS and amount(self.value) is None and self._moment is None:
            raise UserError(
                f"--where {text}: '{self.value}' is no number. Give one, or a date as 2025-01-31."
            )
        return self

    def __str__(self) -> str:
        return "".join(self)

    @property
    def alternatives(self) -> set[str]:
        return set(map(comparable, [self.value, *self.value.split("|")]))

    @property
    def is_of_dates(self) -> bool:
        return self.sign in ORDERS and amount(self.value) is None

    def holds(self, cells: pa.Array, clock: Clock | None = None) -> np.ndarray:
        """`cells` are trimmed text. `clock` has surveyed their whole column."""
        values = pc.unique(cells)
        if self.sign not in ORDERS:
            wanted = self.alternatives
            equal = np.array([comparable(v) in wanted for v in values.to_pylist()], bool)
            met = equal == (self.sign == "=")
        elif (limit := amount(self.value)) is not None:
            met = ORDERS[self.sign](np.array(list(map(amount, values.to_pylist())), float), limit)
        else:
            times = (clock or Clock(self.column, "auto")).read_all(values)
            met = ORDERS[self.sign](times, np.array(self._moment))
        return met[np.asarray(pc.index_in(cells, values))]

    @property
    def _moment(self) -> float | None:
        try:
            time = datetime.fromisoformat(self.value)
        except ValueError:
            return None
        return time.replace(tzinfo=time.tzinfo or UTC).timestamp() * 1000


@lru_cache(maxsize=2**16)
def comparable(value: str) -> str:
    value = " ".join(unicodedata.normalize("NFKC", value).casefold().split())
    if _DECIMAL.fullmatch(value):
        value = f"{Decimal(value).normalize():f}"
    return _FLAGS.get(value, value)


def amount(cell: str) -> float | None:
    """The number in `10 USD`, `$1,299.00` or `12,50 €`."""
    if not (found := _AMOUNT.fullmatch(unicodedata.normalize("NFKC", cell).strip())):
        return None
    digits = found[1] + re.sub(r"[' ]", "", found[2])
    mark = max(".,", key=digits.rfind)
    if digits.count(mark) > 1 or re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", digits):
        mark = ".,"[mark == "."]  # it parts thousands
    try:
        return float(digits.replace(".,"[mark == "."], "").replace(mark, "."))
    except ValueError:
        return None
