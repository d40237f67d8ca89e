"""Turns payloads' cells into arrays, with a row for each moment. It works on whole columns wherever it can."""

import struct
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from math import isnan, nan
from typing import Any, NamedTuple

import msgspec
import numpy as np
import simdjson
from msgspec import Raw
from numpy.typing import NDArray

from heartward.core.frames import Indexes, Values
from heartward.core.messages.fields import CELLS, ID, TIME, UNREADABLE, Group, seconds_of, value_of
from heartward.core.messages.problems import Problem, Problems
from heartward.core.signals import SIGNALS, Signal

# simdjson fills an array only from numbers, so this one stands in for null.
_NULL = b"-1e308"
_NO_LIST = -1
"""In place of a length."""

Lengths = NDArray[np.intp]


class Rows(NamedTuple):
    message: Indexes
    seconds: Values
    """NaN for a reading that gave no time."""
    columns: dict[int, Values]
    """Only of the signals that occur."""
    refused: NDArray[np.bool_]
    """Rows whose time is of no use."""


def joined(first: Rows, second: Rows) -> Rows:
    if not len(first.message) or not len(second.message):
        return first if len(first.message) else second
    both = (first, second)
    columns = {
        column: np.concatenate([rows.columns.get(column, np.full(len(rows.message), nan)) for rows in both])
        for column in first.columns | second.columns
    }
    message, seconds = np.append(first.message, second.message), np.append(first.seconds, second.seconds)
    return Rows(message, seconds, columns, np.append(first.refused, second.refused))


def rows_of_singles(singles: Group, problems: Problems) -> Rows:
    count = len(singles.positions)
    cells, absent = map(singles.column, range(len(SIGNALS))), [nan] * count
    columns = {column: _array(own) for column, own in enumerate(cells) if own != absent}
    times, refused = singles.column(TIME), np.zeros(count, np.bool_)
    try:
        seconds = np.frombuffer(struct.pack(f"{count}d", *times))
    except struct.error:
        for row, (index, time) in enumerate(zip(singles.positions, times, strict=True)):
            if time is not None:
                times[row] = seconds_of(time, problems[index])
                refused[row] = isnan(times[row])
            elif singles.cells[row * CELLS + ID] is not None:
                refused[row] = True
                if not problems[index] or not all(isnan(column[row]) for column in columns.values()):
                    reason = "a message with an `id` needs a `time`, so that a resent copy can be recognised"
                    problems[index].append(Problem(reason))
        seconds = _array(times)
    return Rows(np.array(singles.positions, np.int32), seconds, columns, refused)


def _array(cells: Sequence[float | None]) -> Values:
    """`struct` reads a list twice as fast as NumPy does, but takes no None."""
    try:
        return np.frombuffer(struct.pack(f"{len(cells)}d", *cells))
    except struct.error:
        return np.array(cells, np.float64)


def rows_of_frames(frames: Group, problems: Problems) -> Rows:
    parser, positions = simdjson.Parser(), np.array(frames.positions, np.int32)

    def read(cell: int, slowly: Callable[[Raw, list[Problem]], list[Any] | None]) -> tuple[Lengths, Values]:
        """The length of each frame's list, and all their numbers."""
        lists, lengths = frames.column(cell), np.full(len(positions), _NO_LIST)
        present = [row for row, own in enumerate(lists) if own is not None]
        nulls = cell != TIME
        if whole := _numbers(parser, [lists[row] for row in present], nulls):
            lengths[present] = whole[0]
            return lengths, whole[1]
        parts = [np.empty(0)]
        for row in present:
            if sound := _numbers(parser, [lists[row]], nulls):
                lengths[row] = len(sound[1])
                parts.append(sound[1])
            elif (salvaged := slowly(lists[row], problems[frames.positions[row]])) is not None:
                lengths[row] = len(salvaged)
                parts.append(_array(salvaged))
        return lengths, np.concatenate(parts)

    moments, seconds = read(TIME, _salvage_times)
    repeats, columns = moments.clip(0), {}
    for column, signal in enumerate(SIGNALS):
        if not any(frames.column(column)):
            continue
        lengths, numbers = read(column, partial(_salvage_values, signal))
        if not (fits := lengths == moments).all():
            for row in np.flatnonzero(~fits & (lengths != _NO_LIST) & (moments != _NO_LIST)).tolist():
                reason = f"{signal} has {lengths[row]} values for {moments[row]} times"
                problems[frames.positions[row]].append(Problem(reason, signal))
            fitting, numbers = numbers[np.repeat(fits, lengths.clip(0))], np.full(len(seconds), nan)
            numbers[np.repeat(fits, repeats)] = fitting
        columns[column] = numbers
    return Rows(np.repeat(positions, repeats), seconds, columns, np.isnan(seconds))


def _numbers(parser: simdjson.Parser, lists: Sequence[Raw], nulls: bool) -> tuple[list[int], Values] | None:
    """Each list's length and all their numbers, if each is a plain list of numbers."""
    text = b"[%b]" % b",".join(lists)
    if np.count_nonzero(np.frombuffer(text, np.uint8) == ord("[")) != 1 + len(lists):
        return None
    gaps = text.count(b"null") if nulls and ord("n") in text else 0
    with suppress(ValueError, TypeError, RuntimeError):
        document: Any = parser.parse(text.replace(b"null", _NULL) if gaps else text)
        numbers = np.frombuffer(document.as_buffer(of_type="d"))
        if gaps:
            missing = numbers == float(_NULL)
            numbers[missing] = nan
            if np.count_nonzero(missing) != gaps:
                return None
        return list(map(len, document)), numbers
    return None


def _salvage_times(times: Raw, problems: list[Problem]) -> list[float] | None:
    try:
        return [seconds_of(time, problems) for time in msgspec.json.decode(times, type=list[float | str])]
    except UNREADABLE:
        problems.append(Problem("`time` must be ISO 8601 or Unix time, or a list of them"))
        return None


def _salvage_values(signal: Signal, values: Raw, problems: list[Problem]) -> list[float | None] | None:
    try:
        cells = msgspec.json.decode(values, type=list[Raw] | None)
    except UNREADABLE:
        problems.append(Problem(f"{signal} must be a list, as `time` is", signal))
        return None
    return None if cells is None else [value_of(signal, cell, problems) for cell in cells]
