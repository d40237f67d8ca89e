"""What the engine remembers. Each class describes a NumPy record, whose blank state is all zeros.

These layouts are stored: changing one needs a new `ward.VERSION`. Times and durations are milliseconds.
"""

from typing import Annotated, Any, get_type_hints

import numpy as np
from numpy.typing import NDArray

WEIGHT_DAYS = 8

Small = Annotated[int, np.int32]
Single = Annotated[float, np.float32]


def layout(record: type) -> np.dtype[Any]:
    def field(hint: Any) -> Any:
        if hasattr(hint, "__metadata__"):
            return hint.__metadata__[0]
        return {int: np.int64, float: np.float64, bool: np.bool_}.get(hint) or layout(hint)

    hints = get_type_hints(record, include_extras=True)
    return np.dtype([(name, field(hint)) for name, hint in hints.items()], align=True)


class Patient:
    plan: Small
    """A row of the rule book. Like `changed` and `news`, it means nothing outside the running engine."""
    changed: bool
    news: bool
    watched: bool
    heard: bool
    never_heard_open: bool
    no_pulse_open: bool
    news2: Small
    """The last score that was marked, plus one."""
    news2_at: int
    tightening: float
    """From 0 to 1: how much of the plan's `tighten` the patient's risk calls for."""
    clock: int
    """The time of the newest reading."""
    due: int
    """No silence can be overdue before this."""
    waiting_since: int
    """Silence is counted from admission, or from the end of a pause."""
    paused_from: int
    paused_until: int
    pulse_at: int
    """When a signal other than heart rate last showed a pulse."""
    pulse_until: int
    weights: Annotated[NDArray[np.float64], (np.float64, (WEIGHT_DAYS,))]
    """The lowest weight of each of the last days, and when it was taken."""
    weighed_at: Annotated[NDArray[np.int64], (np.int64, (WEIGHT_DAYS,))]


class Episode:
    """One direction of one signal: its alarm, open or not, and what moves its personal limit."""

    priority: Small
    """The rank of the open alarm, or 0."""
    column: Small
    """The signal that opened it."""
    opened_at: int
    told_at: int
    """When it opened or last rose."""
    abnormal_at: int
    unsettled_at: int
    """The last reading that was abnormal, or within the hysteresis."""
    spell_at: int
    """The last moment of the last long spell past the limit."""
    normal_for: Small
    departed_for: Small
    steady_for: Small
    """For how long a departure has not grown."""
    best: Single
    worst: Single
    anchor: Single
    """What the departure was measured from."""
    widening: Single
    recovered: bool
    departed: bool
    """The open alarm is for a departure from the baseline."""
    told: bool
    """An alarm has been open during the present departure."""


class Track:
    """One signal of one patient, from all devices."""

    seen: bool
    artefact: bool
    lost: bool
    """The latest value says nothing about the patient."""
    marked_artefact: bool
    unusable_open: bool
    silent: bool
    sparse: bool
    """The last reading learned from was a spot reading."""
    redraw: bool
    """The plan or the risk has moved the limits."""
    time: int
    value: float
    heard_at: int
    """The arrival of the last new reading."""
    patience: int
    """How long the signal may be silent, while it is streamed. Otherwise 0."""
    unusable_for: int
    gathered_at: int
    minute_for: int
    minute_sum: float
    minute_count: Small
    silent_with: Small
    """Bit N is set for each column N that shares this signal's no-data alarm."""
    high: Episode
    low: Episode
    mean: float
    """Of the last whole minute."""
    swing: float
    """How much the mean has lately moved from one minute to the next. 0 until there is one."""
    recent: float
    baseline: float
    learned_for: Small
    learned_minutes: Small
    marked_baseline: Single
    marked_low: Single
    marked_high: Single


class Excursion:
    """One direction of one stream, on its way to an alarm."""

    since: int
    urgency: Single
    """Alarms at 1."""
    critical_for: Small
    breached: bool
    critical: bool


class Stream:
    """One signal from one device."""

    stamp: int
    """The newest reading's time by the device's own clock."""
    value: float
    lowest: float
    """With `highest`, spans the values already judged for `stamp`."""
    highest: float
    level: float
    """The value, smoothed over a few seconds."""
    step: int
    run: Small
    """Readings in a row without a long gap. 0 until the first."""
    flat_for: Small
    leap: Single
    """How far the last reading leapt from the one before, if far enough to be a spike."""
    spot: bool
    alone: bool
    lost: bool
    """The last reading said nothing about the patient."""
    usable: bool
    """It can count as a normal reading."""
    stirred: bool
    """An excursion is under way."""
    high: Excursion
    low: Excursion


class Feed:
    """One device on one patient."""

    patient: Small
    """The patient's row in the running engine."""
    used: bool
    clock_open: bool
    stuck: bool
    had_heart_rate: bool
    first: int
    """The earliest time by the device's clock."""
    newest: int
    trusted: int
    """The newest time that was taken at its word."""
    offset: int
    """Added to the device's times while its clock is wrong."""
    arrival: int
    last_gap: Small
    """Between messages, by their arrival."""
    gap_before: Small
    usual_gap: Small
    suspects: Small
    """Messages in a row that are older than they should be, yet keep pace with the server's clock."""
    suspect_stamp: int
    suspect_arrival: int
    suspect_lag: int
    suspect_sum: float
    zero_since: int
    """Since when this device's heart rate has been 0, and since when with no other sign of a pulse."""
    pulseless_since: int
    manual: bool
    """A person takes these readings, so each stands alone, and none is a loose lead."""


PATIENT, TRACK, STREAM, FEED = map(layout, (Patient, Track, Stream, Feed))
