"""What an export of one patient holds, and its form as CSV."""

import io
from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from heartward.core.clock import SECOND, iso
from heartward.core.frames import Times, Values
from heartward.core.signals import FACTS, Signal
from heartward.formats.safe_csv import write_csv

_HEADER = ("patient", "time", "kind", "signal", "value", "unit", "device", "priority", "end", "reason")


class Run(NamedTuple):
    """Readings of one signal, in time order."""

    signal: Signal
    times: Times
    values: Values
    devices: list[str]
    struck: NDArray[np.bool_]
    """Marked by a clinician as wrong, or as someone else's."""


class Alarm(NamedTuple):
    kind: str
    signal: str | None
    priority: str
    start: int
    end: int | None
    reason: str


class Estimate(NamedTuple):
    model: str
    time: int
    probability: float


class Export(NamedTuple):
    patient: str
    name: str
    time: int
    readings: Iterable[list[Run]]
    """Span after span, read from history as they are written, so that a year needs no more memory than a day."""
    alarms: list[Alarm]
    risks: list[Estimate]


def iso_texts(times: Times) -> list[str]:
    """`iso` for many times at once."""
    moments = times.astype("datetime64[ms]")
    texts = np.datetime_as_string(moments, "s", "UTC")
    if (fractions := times % SECOND != 0).any():
        texts = np.where(fractions, np.datetime_as_string(moments, "ms", "UTC"), texts)
    listed: list[str] = texts.tolist()
    return listed


def as_csv(export: Export) -> Iterator[bytes]:
    """Alarms, then risk, then readings. Only readings have a signal's name and a value, so it reads back as those."""
    rows: list[tuple[object, ...]] = [
        (iso(start), f"{kind} alarm", signal, None, None, None, priority, end and iso(end), reason)
        for kind, signal, priority, start, end, reason in export.alarms
    ]
    rows += [
        (iso(time), "risk", f"risk.{model}", chance, "probability", *[None] * 4) for model, time, chance in export.risks
    ]
    written = io.StringIO()
    write_csv(written, _HEADER, ((export.patient, *row) for row in rows))
    # Without the byte-order mark, Excel takes °C for another encoding.
    yield written.getvalue().encode("utf-8-sig")
    for runs in export.readings:
        # Signals share their times, and each is spelled once.
        times = np.concatenate([run.times for run in runs])
        order = np.argsort(times, kind="stable")
        moments, repeats = np.unique(times, return_counts=True)
        starts = (f"{export.patient}," + np.array(iso_texts(moments), object)).repeat(repeats)
        endings = np.concatenate([_endings(run) for run in runs])[order]
        yield "".join(np.column_stack([starts, endings]).ravel().tolist()).encode()


def _endings(run: Run) -> NDArray[np.object_]:
    """What follows the time in each reading's line. Ids hold nothing that needs quoting or starts a formula."""
    signal, unit = run.signal.value, FACTS[run.signal].unit

    @cache
    def ending(value: float, device: str, struck: bool) -> str:
        if struck:
            return f",struck out,{signal},,{unit},{device},,,Struck out: {value:g}\n"
        return f",reading,{signal},{repr(value).removesuffix('.0')},{unit},{device},,,\n"

    return np.fromiter(map(ending, run.values.tolist(), run.devices, run.struck.tolist()), object, len(run.times))
