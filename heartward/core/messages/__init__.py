"""Decodes payloads of the `vitals` topic, many at a time. One bad value never costs its neighbours."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from math import nan
from typing import Any, NamedTuple

import numpy as np

from heartward.core.clock import EARLIEST, LATEST, SECOND
from heartward.core.frames import Indexes, Times, Values, blank_values, impossible, why_impossible
from heartward.core.messages.fields import ID, SENT, Group, seconds_of, singles_and_frames
from heartward.core.messages.problems import MAX_PROBLEMS, Problem, Problems
from heartward.core.messages.rows import Rows, joined, rows_of_frames, rows_of_singles
from heartward.core.records import UNSTATED
from heartward.core.signals import COLUMN, SIGNALS, Signal
from heartward.core.topics import MessageId
from heartward.core.units import Conversion

# Unix time this large can only be in milliseconds, as JavaScript gives it.
_MILLISECONDS_FROM = 1e12

Units = Mapping[int, Mapping[Signal, Conversion]]


class Decoded(NamedTuple):
    ids: list[MessageId | None]
    """One entry for each payload, like `sent`."""
    sent: Times
    message: Indexes
    """One entry for each row, like `times` and `values`. Each payload's rows are in time order."""
    times: Times
    """UNSTATED for a reading that gave none."""
    values: Values
    problems: dict[int, list[Problem]]


def decode_vitals(payloads: Sequence[bytes], units: Units) -> Decoded:
    """`units` holds, by position, the conversions for payloads whose device declared other units."""
    problems: Problems = defaultdict(list)
    singles, frames = singles_and_frames(payloads, problems)
    sent = _sent(_in_order(SENT, singles, frames), problems)
    rows = rows_of_singles(singles, problems)
    if frames.positions:
        rows = joined(rows, rows_of_frames(frames, problems))
    message, times, values = _checked(rows, units, problems)
    for index in np.flatnonzero(np.bincount(message, minlength=len(payloads)) == 0).tolist():
        problems[index] = problems[index] or [Problem("the message holds no reading")]
    bounded = {index: _bounded(found) for index, found in problems.items() if found}
    return Decoded(_in_order(ID, singles, frames), sent, message, times, values, bounded)


def _in_order(cell: int, singles: Group, frames: Group) -> list[Any]:
    cells = singles.column(cell) + frames.column(cell)
    if singles.positions and frames.positions:
        return [cells[at] for at in np.argsort([*singles.positions, *frames.positions]).tolist()]
    return cells


def _sent(cells: list[float | str | None], problems: Problems) -> Times:
    if cells.count(None) == len(cells):
        return np.full(len(cells), UNSTATED)
    seconds = [
        seconds_of(cell, problems[index], "`sent` is ignored: ") if isinstance(cell, str) else cell
        for index, cell in enumerate(cells)
    ]
    return _instants(np.array(seconds, np.float64))


def _instants(seconds: Values) -> Times:
    """UNSTATED where there is no time, or none that can be stored."""
    with np.errstate(over="ignore"):
        instants = np.rint(np.where(seconds >= _MILLISECONDS_FROM, seconds, seconds * SECOND))
    return np.where((instants >= EARLIEST) & (instants <= LATEST), instants, UNSTATED).astype(np.int64)


def _checked(rows: Rows, units: Units, problems: Problems) -> tuple[Indexes, Times, Values]:
    """In order and in our units, without what cannot be."""
    message, times, columns = rows.message, _instants(rows.seconds), sorted(rows.columns)
    table = np.array([rows.columns[column] for column in columns]).reshape(len(columns), len(times))
    table[:, np.flatnonzero(rows.refused)] = nan
    for row in np.flatnonzero((times == UNSTATED) & ~np.isnan(rows.seconds)).tolist():
        problems[int(message[row])].append(Problem(f"time {rows.seconds[row]:.0f} is not between 1970 and 2255"))
        table[:, row] = nan
    if ((message[1:] < message[:-1]) | ((message[1:] == message[:-1]) & (times[1:] < times[:-1]))).any():
        order = np.lexsort((times, message))
        message, times, table = message[order], times[order], table[:, order]
    for index, conversions in units.items():
        first, end = np.searchsorted(message, (index, index + 1))
        for signal, (scale, offset) in conversions.items():
            if COLUMN[signal] in columns:
                cells = table[columns.index(COLUMN[signal]), first:end]
                # A monitor's 0 means "no signal" in any unit.
                cells[:] = np.where(cells == 0, 0, np.round(cells * scale + offset, 4))
    if (bad := impossible(table.T, columns)).any():
        for row, at in np.argwhere(bad).tolist():
            column, value, time = columns[at], float(table[at, row]), int(times[row])
            problem = Problem(why_impossible(column, value), SIGNALS[column], None if time < 0 else time, value)
            problems[int(message[row])].append(problem)
        table[bad.T] = nan
    if (empty := np.isnan(table).all(axis=0)).any():
        message, times, table = message[~empty], times[~empty], table[:, ~empty]
    values = blank_values(len(times))
    for column, cells in zip(columns, table, strict=True):
        values[:, column] = cells
    return message, times, values


def _bounded(found: list[Problem]) -> list[Problem]:
    if len(found) <= MAX_PROBLEMS:
        return found
    return [*found[:MAX_PROBLEMS], Problem(f"and {len(found) - MAX_PROBLEMS:,} more problems in the same message")]
