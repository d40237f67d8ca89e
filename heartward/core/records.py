"""What the two logs hold. Whatever changes the engine's answer is an input record.

These are stored: a new field needs a default, and a tag never changes.
"""

from enum import IntEnum

import numpy as np
from msgspec import Struct
from msgspec.structs import astuple
from numpy.typing import NDArray

from heartward.core.alarms import AlarmChange
from heartward.core.frames import Frame, Indexes, Times, Values
from heartward.core.signals import Signal

UNSTATED = -1
"""In place of a time that nobody gave."""
MANUAL_DEVICE = "(manual)"
"""The source of readings that a person took and entered."""
RECORD_ROWS = 2048
"""Keeps a log record under Kafka's limit of 1 MiB."""


def _slices(length: int, size: int) -> list[slice]:
    return [slice(first, first + size) for first in range(0, length, size)]


class Readings(Struct, eq=False, tag="readings"):
    """The messages that arrived together. A message's rows are adjacent and in time order."""

    arrival: int
    patients: list[str]
    """One entry for each message, like `devices` and `sent`. A patient can occur more than once."""
    devices: list[str]
    sent: Times
    """The sender's clock at sending, or UNSTATED."""
    message: Indexes
    """One entry for each row, like `times` and `values`."""
    times: Times
    values: Values
    judged: bool = True
    """False for old data from a file, which only fills history."""

    @classmethod
    def of(cls, patient: str, device: str, frame: Frame, arrival: int, *, judged: bool = True) -> "Readings":
        message = np.zeros(len(frame.times), np.int32)
        return cls(arrival, [patient], [device], np.array([UNSTATED]), message, frame.times, frame.values, judged)

    def take(self, rows: NDArray[np.bool_] | NDArray[np.intp] | slice) -> "Readings":
        """The chosen rows, with only the messages that they belong to."""
        message = self.message[rows]
        starts = np.ones(len(message), np.bool_)
        np.not_equal(message[1:], message[:-1], out=starts[1:])
        kept = message[starts].tolist()
        return Readings(
            self.arrival,
            [self.patients[index] for index in kept],
            [self.devices[index] for index in kept],
            self.sent[message[starts]],
            starts.cumsum(dtype=np.int32) - np.int32(1),
            self.times[rows],
            self.values[rows],
            self.judged,
        )

    def pieces(self) -> list["Readings"]:
        """Cut to the size of a log record."""
        if len(self.times) <= RECORD_ROWS:
            return [self]
        return [self.take(rows) for rows in _slices(len(self.times), RECORD_ROWS)]


class Tick(Struct, frozen=True, tag="tick"):
    """The server's clock, written to every partition about once a second."""

    time: int


class Change(Struct, frozen=True, kw_only=True):
    """Reaches the log through the outbox, at least once."""

    patient: str
    time: int
    sequence: int = 0
    """Rises with each change, so one at or below a patient's last is a repeat. 0 always applies."""


class PlanChange(Change, frozen=True, kw_only=True, tag="plan"):
    """Also admits: monitoring starts with the first plan, and again with the first after a discharge."""

    plan: str
    """TOML: a profile and this patient's overrides. Empty for the default."""


class Discharge(Change, frozen=True, kw_only=True, tag="discharge"):
    """Ends the patient's alarms and stops watching."""


class Pause(Change, frozen=True, kw_only=True, tag="pause"):
    until: int
    """Monitoring resumes by itself at this time. A time already past ends a pause."""


class BaselineReset(Change, frozen=True, kw_only=True, tag="baseline_reset"):
    signal: Signal


class Strike(Change, frozen=True, kw_only=True, tag="strike"):
    """A clinician struck out readings, from `first` to `last` inclusive, as wrong or as someone else's."""

    signal: Signal
    device: str
    first: int
    last: int


class AlarmClosed(Change, frozen=True, kw_only=True, tag="alarm_closed"):
    """A clinician ended an alarm. If its cause goes on, a new one opens."""

    alarm: str


class Risk(Change, frozen=True, kw_only=True, tag="risk"):
    model: str
    probability: float | None
    """None when there is not enough data."""


class Erasure(Change, frozen=True, kw_only=True, tag="erasure"):
    """Every reader forgets the patient."""


class Mark(IntEnum):
    """What the engine notes about a signal over time."""

    LOW_LIMIT = 0
    HIGH_LIMIT = 1
    BASELINE = 2
    ARTEFACT = 3
    """1 from the first reading of a run of artefacts, and 0 from the next good one."""
    NEWS2 = 4
    """Belongs to no one signal."""


class Marks(Struct, eq=False, tag="marks"):
    """Changes only: a mark holds until the next of its kind. One entry for each mark in every array."""

    patients: list[str]
    patient: Indexes
    mark: Indexes
    column: Indexes
    times: Times
    values: Values

    def take(self, rows: NDArray[np.bool_] | slice) -> "Marks":
        kept, patient = np.unique(self.patient[rows], return_inverse=True)
        columns = (self.mark[rows], self.column[rows], self.times[rows], self.values[rows])
        return Marks([self.patients[index] for index in kept.tolist()], patient.astype(np.int32), *columns)

    def pieces(self) -> list["Marks"]:
        """Cut to the size of a log record."""
        return [self.take(rows) for rows in _slices(len(self.times), 4 * RECORD_ROWS)]


class Latest(Struct, eq=False, tag="latest"):
    """Where patients stand now. Arrays have a row for each patient, and a column for each signal."""

    patients: list[str]
    times: Times
    """UNSTATED where the signal was never read."""
    values: Values
    artefact: NDArray[np.bool_]
    low: Values
    """The limit in force, or NaN."""
    high: Values
    stale_after: Times
    """How long after its time a value stops being current."""
    news2: Indexes
    """One for each patient. -1 when nothing fresh counts towards it."""
    news2_missing: Indexes
    """One for each patient: bit N is set when the score lacks the signal in column N."""

    def pieces(self) -> list["Latest"]:
        """Cut to the size of a log record."""
        return [
            Latest(*(field[rows] for field in astuple(self))) for rows in _slices(len(self.patients), RECORD_ROWS // 2)
        ]


PatientChange = PlanChange | Discharge | Pause | BaselineReset | Strike | AlarmClosed | Risk | Erasure
InputRecord = Readings | Tick | PatientChange
OutputRecord = Marks | Latest | AlarmChange | Erasure
Record = InputRecord | Marks | Latest | AlarmChange
