"""The arrays that hold every patient's state, and who is in which row."""

from collections.abc import Callable
from typing import Any

import msgspec
import numpy as np
import zstandard
from numpy.typing import NDArray

from heartward.core.alarms import AlarmChange
from heartward.core.errors import InputError
from heartward.core.frames import Indexes
from heartward.core.plans import Plan, parse_plan
from heartward.core.records import MANUAL_DEVICE
from heartward.engine.rules import book
from heartward.engine.rules.book import COLUMNS, TERMS, WATCH
from heartward.engine.rules.state import FEED, PATIENT, STREAM, TRACK

MAX_DEVICES = 16
"""For one patient. Past this, the next tick forgets the order of the device that was heard longest ago."""
VERSION = 1
"""Of stored state: `Chart` and the layouts in `rules.state`."""


class Chart(msgspec.Struct, array_like=True):
    """The part of a patient's state that compiled rules never read."""

    plan: str = ""
    sequence: int = 0
    alarms_opened: int = 0
    risks: dict[str, float] = {}
    open: dict[str, AlarmChange] = {}
    """The latest change of each open alarm, by its subject."""


class Stored(msgspec.Struct, array_like=True):
    """Stored as the version's byte, then MessagePack in Zstandard: records are mostly zeros, and damage must show."""

    chart: Chart
    patient: memoryview
    tracks: memoryview
    feeds: dict[str, tuple[memoryview, memoryview]]


_encode, _decode = msgspec.msgpack.Encoder().encode, msgspec.msgpack.Decoder(Stored).decode


class Ward:
    def __init__(self) -> None:
        self.terms, self.book = np.zeros(1, TERMS), np.zeros((1, COLUMNS), WATCH)
        self.patients, self.tracks = np.zeros(1, PATIENT), np.zeros((1, COLUMNS), TRACK)
        self.feeds, self.streams = np.zeros(1, FEED), np.zeros((1, COLUMNS), STREAM)
        self.rows: dict[str, int] = {}
        self.names: list[str] = []
        self.charts: list[Chart] = []
        self.plans: list[Plan] = []
        self.devices: list[dict[str, int]] = []
        """For each patient, the row of each device's feed."""
        self.senders: list[str] = []
        """For each feed, its device."""
        self.crowded: set[int] = set()
        """Patients with more than MAX_DEVICES."""
        self._feed_rows: dict[tuple[str, str], int] = {}
        self._plan_rows: dict[str, int] = {}
        self._free_rows: list[int] = []
        self._free_feeds: list[int] = []
        self._decompress = zstandard.ZstdDecompressor().decompress

    def row_of(self, name: str, time: int) -> int:
        """A patient who is new to the ward is watched from `time`, on the default plan."""
        if name in self.rows:
            return self.rows[name]
        if self._free_rows:
            row = self._free_rows.pop()
            self.names[row], self.charts[row] = name, Chart()
        else:
            row = len(self.names)
            self.names.append(name)
            self.charts.append(Chart())
            self.devices.append({})
            self.patients, self.tracks = _holding(self.patients, row), _holding(self.tracks, row)
        self.rows[name] = row
        patient = self.patients[row]
        patient["watched"], patient["waiting_since"], patient["plan"] = True, time, self.plan_row("")
        return row

    def plan_row(self, toml: str) -> int:
        if toml not in self._plan_rows:
            plan, row = parse_plan(toml), len(self.plans)
            self.terms, self.book = _holding(self.terms, row), _holding(self.book, row)
            book.write(plan, self.terms, self.book, row)
            self.plans.append(plan)
            self._plan_rows[toml] = row
        return self._plan_rows[toml]

    def plan_of(self, row: int) -> Plan:
        return self.plans[int(self.patients["plan"][row])]

    def feeds_of(self, patients: list[str], devices: list[str], time: int) -> Indexes:
        try:
            return np.fromiter(
                map(self._feed_rows.__getitem__, zip(patients, devices, strict=True)), np.int32, len(patients)
            )
        except KeyError:
            return np.array([self._feed_of(*pair, time) for pair in zip(patients, devices, strict=True)], np.int32)

    def _feed_of(self, patient: str, device: str, time: int) -> int:
        if (patient, device) not in self._feed_rows:
            row = self.row_of(patient, time)
            if self._free_feeds:
                feed = self._free_feeds.pop()
                self.senders[feed] = device
            else:
                feed = len(self.senders)
                self.senders.append(device)
                self.feeds, self.streams = _holding(self.feeds, feed), _holding(self.streams, feed)
            self.feeds["patient"][feed] = row
            self.feeds["manual"][feed] = device == MANUAL_DEVICE
            self._feed_rows[patient, device] = self.devices[row][device] = feed
            if len(self.devices[row]) > MAX_DEVICES:
                self.crowded.add(row)
        return self._feed_rows[patient, device]

    def drop_feed(self, row: int, device: str) -> None:
        feed = self.devices[row].pop(device)
        del self._feed_rows[self.names[row], device]
        _fill(self.feeds, feed)
        _fill(self.streams, feed)
        self._free_feeds.append(feed)

    def blank(self, row: int) -> None:
        """Forget all that the rules know of a patient, who is then not watched."""
        _fill(self.patients, row)
        _fill(self.tracks, row)
        for device in list(self.devices[row]):
            self.drop_feed(row, device)

    def remove(self, name: str) -> None:
        if (row := self.rows.pop(name, None)) is not None:
            self.blank(row)
            self.names[row], self.charts[row] = "", Chart()
            self._free_rows.append(row)

    def save(self, rows: list[int]) -> dict[str, bytes]:
        patient, tracks, feed, streams = map(_row_bytes, (self.patients, self.tracks, self.feeds, self.streams))
        version, compress = bytes([VERSION]), zstandard.ZstdCompressor(level=-1, write_checksum=True).compress
        states = {}
        for row in rows:
            feeds = {device: (feed(at), streams(at)) for device, at in self.devices[row].items()}
            stored = Stored(self.charts[row], patient(row), tracks(row), feeds)
            states[self.names[row]] = version + compress(_encode(stored))
        return states

    def load(self, name: str, state: bytes) -> None:
        if state[0] != VERSION:
            raise InputError(f"the engine state of patient {name} has version {state[0]}; this release reads {VERSION}")
        stored = _decode(self._decompress(state[1:]))
        self.remove(name)
        row = self.row_of(name, 0)
        self.charts[row] = stored.chart
        _fill(self.patients, row, stored.patient)
        _fill(self.tracks, row, stored.tracks)
        patient = self.patients[row]
        patient["plan"], patient["changed"], patient["news"] = self.plan_row(stored.chart.plan), False, True
        for device, (record, streams) in stored.feeds.items():
            feed = self._feed_of(name, device, 0)
            _fill(self.feeds, feed, record)
            _fill(self.streams, feed, streams)
            self.feeds["patient"][feed] = row


def _holding(records: NDArray[Any], row: int) -> NDArray[Any]:
    """The same records, in an array that is long enough to have this row."""
    if row < len(records):
        return records
    longer = np.zeros((2 * len(records), *records.shape[1:]), records.dtype)
    longer.view(np.uint8)[: len(records.view(np.uint8))] = records.view(np.uint8)
    return longer


def _row_bytes(records: NDArray[Any]) -> Callable[[int], memoryview]:
    whole, size = records.view(np.uint8).reshape(-1).data, records.strides[0]
    return lambda row: whole[row * size : (row + 1) * size]


def _fill(records: NDArray[Any], row: int, content: memoryview | None = None) -> None:
    _row_bytes(records)(row)[:] = bytes(records.strides[0]) if content is None else content
