"""What rules report. They give a code and numbers; `reasons` writes the sentences."""

from enum import IntEnum
from typing import Any

from numpy.typing import NDArray

from heartward.core.alarms import Priority
from heartward.core.records import Mark
from heartward.engine.rules.jit import rule
from heartward.engine.rules.state import Small, layout

Records = NDArray[Any]
LOW, MEDIUM, HIGH = (priority.rank for priority in Priority)


class Code(IntEnum):
    MARK = 0
    # These open a physiological alarm, or raise the one that is open.
    LIMIT = 1
    CRITICAL = 2
    DEPARTURE = 3
    WEIGHT_GAIN = 4
    ASYSTOLE = 5
    # These open a technical alarm.
    NO_PULSE = 6
    UNUSABLE = 7
    FLAT_LINE = 8
    NO_DATA = 9
    NEVER_HEARD = 10
    CLOCK = 11
    # These clear one.
    NORMAL = 12
    RELAPSE = 13
    PULSE_BACK = 14
    USABLE = 15
    HEARD = 16
    FIRST_HEARD = 17
    CLOCK_RIGHT = 18


class Now:
    """The reading being judged, and how many events have been written."""

    time: int
    arrival: int
    step: int
    """Since this stream's last reading; 0 for its first."""
    value: float
    patient: Small
    feed: Small
    column: Small
    events: Small
    spot: bool
    """No stream of readings will soon confirm or clear this one."""
    alone: bool
    """It is the first after a long gap."""
    newest: bool
    """No device has given a later reading of this signal."""
    decisive: bool
    """Past a hard limit, it alarms without waiting for another."""


class Event:
    code: Small
    patient: Small
    feed: Small
    column: Small
    detail: Small
    """A mark's kind, a priority's rank, or the columns of a no-data alarm as bits."""
    days: Small
    spot: bool
    time: int
    arrival: int
    sign: float
    value: float
    limit: float
    reference: float
    """The baseline, the plan's own limit, or an earlier weight."""
    lasted: int


NOW, EVENT = layout(Now), layout(Event)


@rule
def report(events: Records, now: Now, code: Code) -> Event:
    """Write an event about the current reading, for the caller to complete."""
    event: Event = events[now.events]
    now.events += 1
    event.code = code.value
    event.patient = now.patient
    event.feed = now.feed
    event.column = now.column
    event.spot = now.spot
    event.time = now.time
    event.arrival = now.arrival
    event.value = now.value
    event.detail = event.days = event.lasted = 0
    event.sign = event.limit = event.reference = 0.0
    return event


@rule
def mark(events: Records, now: Now, kind: Mark, value: float) -> Event:
    event = report(events, now, Code.MARK)
    event.detail = kind.value
    event.value = value
    return event
