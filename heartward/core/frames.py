"""Readings in bulk: a row for each moment and a column for each signal."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from heartward.core.signals import FACTS, SIGNALS

Times = NDArray[np.int64]
Values = NDArray[np.float64]
Indexes = NDArray[np.int32]

_LOWEST, _HIGHEST = np.array([FACTS[signal].possible for signal in SIGNALS], dtype=np.float64).T


class Frame(NamedTuple):
    times: Times
    values: Values
    """Shaped (len(times), len(SIGNALS)), in our units. NaN where there is no reading."""


def blank_values(rows: int) -> Values:
    return np.full((rows, len(SIGNALS)), np.nan)


def impossible(values: Values, columns: list[int] | slice = slice(None)) -> NDArray[np.bool_]:
    """The cells that no sensor can report, among values of these columns. Ingest and replay both leave these out."""
    outside: NDArray[np.bool_] = (values < _LOWEST[columns]) | (values > _HIGHEST[columns])
    return outside


def why_impossible(column: int, value: float) -> str:
    signal = SIGNALS[column]
    facts = FACTS[signal]
    lowest, highest = facts.possible
    return f"{signal} {value:g} is impossible: expected {lowest:g} to {highest:g} {facts.unit}".rstrip()
