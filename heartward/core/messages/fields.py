"""Takes a payload apart into a cell for each signal, then its time, sent and id.

A single reading's cells are numbers. A frame's are still JSON, so that many frames' lists can be read in one go.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from functools import reduce
from math import nan
from operator import iadd
from typing import Any, NamedTuple

import msgspec
from msgspec import Raw
from msgspec.structs import astuple

from heartward.core.messages.problems import MAX_PROBLEMS, Problem, Problems, oversized
from heartward.core.signals import CONSCIOUSNESS_LEVELS, OBSERVATIONS, SIGNALS, Signal
from heartward.core.topics import MAX_MESSAGE_BYTES, MessageId

TIME, SENT, ID, CELLS = range(len(SIGNALS), len(SIGNALS) + 4)
UNREADABLE = (ValueError, RecursionError, msgspec.DecodeError)

_VALUE: dict[str, Any] = {signal: float | bool | None if signal in OBSERVATIONS else float | None for signal in SIGNALS}
_NO_VALUES = (nan,) * len(SIGNALS)


class Group(NamedTuple):
    """Payloads of one kind."""

    positions: Sequence[int]
    cells: list[Any]

    def column(self, cell: int) -> list[Any]:
        return self.cells[cell::CELLS]


def _decoder(time: Any, values: Mapping[str, Any], absent: object) -> msgspec.json.Decoder[Any]:
    fields: list[Any] = [(str(signal), kind, absent) for signal, kind in values.items()]
    fields += [("time", time, None), ("sent", float | str | None, None), ("id", MessageId | None, None)]
    return msgspec.json.Decoder(msgspec.defstruct("Vitals", fields, forbid_unknown_fields=True, gc=False))


_READING = _decoder(float | str | None, _VALUE, nan)
_FRAME = _decoder(Raw, dict.fromkeys(_VALUE, Raw), None)


def singles_and_frames(payloads: Sequence[bytes], problems: Problems) -> tuple[Group, Group]:
    if max(map(len, payloads), default=0) <= MAX_MESSAGE_BYTES:
        with suppress(*UNREADABLE):  # Usually all are sound single readings.
            cells: list[Any] = reduce(iadd, map(astuple, map(_READING.decode, payloads)), [])
            return Group(range(len(payloads)), cells), Group([], [])
    positions: tuple[list[int], list[int]] = [], []
    singles, frames = groups = Group(positions[0], []), Group(positions[1], [])
    for index, payload in enumerate(payloads):
        own = _sound(payload) or _salvage(payload, problems[index])
        is_frame = type(own[TIME]) is Raw
        positions[is_frame].append(index)
        groups[is_frame].cells.extend(own)
    return singles, frames


def _is_list(raw: Raw | None) -> bool:
    return raw is not None and memoryview(raw)[0] == ord("[")


def _sound(payload: bytes) -> tuple[Any, ...] | None:
    if len(payload) > MAX_MESSAGE_BYTES:
        return None
    try:
        if ord("[") not in payload:
            return astuple(_READING.decode(payload))
        frame = _FRAME.decode(payload)
    except UNREADABLE:
        return None
    return astuple(frame) if _is_list(frame.time) else None


def _salvage(payload: bytes, problems: list[Problem]) -> tuple[Any, ...]:
    """Field by field, to keep what is good and name what is not."""
    if len(payload) > MAX_MESSAGE_BYTES:
        problems.append(Problem(oversized(len(payload))))
        return (*_NO_VALUES, None, None, None)
    try:
        raw = msgspec.json.decode(payload, type=dict[str, Raw])
    except UNREADABLE as error:
        problems.append(Problem(f"malformed JSON: {error}"))
        return (*_NO_VALUES, None, None, None)

    def field(name: str, kind: Any, expected: str) -> Any:
        try:
            return msgspec.json.decode(raw.pop(name, b"null"), type=kind | None)
        except UNREADABLE:
            problems.append(Problem(f"`{name}` must be {expected}"))
            return None

    message_id = field("id", MessageId, "an integer, or text of at most 128 characters")
    sent = field("sent", float | str, "ISO 8601 or Unix time")
    values: list[Any] = [raw.pop(signal, None) for signal in SIGNALS]
    if _is_list(raw.get("time")):
        time = raw.pop("time")
    else:
        before = len(problems)
        time = field("time", float | str, "ISO 8601 or Unix time, or a list of them")
        if len(problems) > before:
            return (*_NO_VALUES, None, None, message_id)
        values = [
            nan if cell is None else value_of(signal, cell, problems)
            for signal, cell in zip(SIGNALS, values, strict=True)
        ]
    problems += [Problem(f"unknown signal {name[:64]!r}") for name in list(raw)[:MAX_PROBLEMS]]
    return (*values, time, sent, message_id)


def value_of(signal: Signal, cell: Raw, problems: list[Problem]) -> float | None:
    try:
        if signal is Signal.CONSCIOUSNESS and bytes(cell).startswith(b'"'):
            return CONSCIOUSNESS_LEVELS.index(msgspec.json.decode(cell).lower())
        value: float | None = msgspec.json.decode(cell, type=_VALUE[signal])
    except UNREADABLE:
        text = bytes(cell)[:40].decode(errors="replace")
        hint = "; a list of values needs a list in `time`" if _is_list(cell) else ""
        problems.append(Problem(f"{signal} {text} is not a number{hint}", signal))
        return None
    return value


def seconds_of(time: float | str, problems: list[Problem], prefix: str = "") -> float:
    """NaN if it is no time."""
    if not isinstance(time, str):
        return time
    try:
        moment = datetime.fromisoformat(time)
    except ValueError:
        problems.append(Problem(f"{prefix}time {time[:40]!r} is not ISO 8601"))
        return nan
    if moment.tzinfo is None:
        problems.append(Problem(f"{prefix}time {time[:40]!r} has no offset; add Z or, for example, +01:00"))
        return nan
    return moment.timestamp()
