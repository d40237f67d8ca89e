"""Judges one moment of one patient: the order in which the rules see each reading."""

from math import isnan

from heartward.core.clock import MINUTE
from heartward.core.frames import Values
from heartward.engine.rules.artefacts import Quality, check_usable, grade
from heartward.engine.rules.baseline import gather, learn
from heartward.engine.rules.book import COLUMNS, DIASTOLIC, HEART_RATE, SPO2, SYSTOLIC, WEIGHT, Terms, Watch
from heartward.engine.rules.clocks import TOLERANCE
from heartward.engine.rules.episodes import settle
from heartward.engine.rules.events import Code, Now, Records, report
from heartward.engine.rules.jit import hot, rule
from heartward.engine.rules.limits import hard_limit
from heartward.engine.rules.marks import mark_limits
from heartward.engine.rules.news2 import MARK_EVERY, mark_score
from heartward.engine.rules.pulse import check_pulse, note_pulse
from heartward.engine.rules.silence import SHORTEST, note_heard
from heartward.engine.rules.state import Feed, Patient, Stream, Track
from heartward.engine.rules.streams import recall, remember, take
from heartward.engine.rules.trend import check_departure
from heartward.engine.rules.urgency import interrupt, is_decisive, press, smooth
from heartward.engine.rules.weight import check_gain

COVERED_FOR = 2 * MINUTE
"""A good reading from one device hides another device's lost signal for this long."""


@hot
def judge_row(
    events: Records,
    now: Now,
    terms: Terms,
    watches: Records,
    patient: Patient,
    tracks: Records,
    feed: Feed,
    streams: Records,
    stamp: int,
    row: Values,
) -> None:
    paused = patient.paused_from <= now.time < patient.paused_until and now.arrival < patient.paused_until + TOLERANCE
    taken = alarmed = 0
    spot = False
    for column in range(COLUMNS):
        if isnan(row[column]):
            continue
        stream, track, watch = streams[column], tracks[column], watches[column]
        now.column, now.value = column, row[column]
        if not take(now, stream, stamp):
            continue
        if feed.manual:
            now.spot = now.alone = True
        taken |= 1 << column
        spot |= now.spot
        note_heard(events, now, patient, feed, tracks)
        quality = _show(events, now, patient, stream, track, watch, row[SYSTOLIC] - row[DIASTOLIC])
        if feed.manual and quality == Quality.LOST and column != HEART_RATE:
            quality = Quality.DOUBTFUL
        if not paused:
            shared = tracks[_alarm_column(column)]
            _judge(events, now, terms, patient, feed, stream, track, shared, watch, quality)
            alarmed |= (shared.high.priority + shared.low.priority > 0) << column
        remember(now, stream, quality == Quality.LOST)
        stream.usable = quality.value < Quality.DOUBTFUL.value
    if not taken:
        return

    if taken >> HEART_RATE & 1 and streams[HEART_RATE].lost and not paused:
        recall(now, streams[HEART_RATE], HEART_RATE)
        check_pulse(events, now, patient, feed, tracks[HEART_RATE], watches[HEART_RATE].low, row)
    if alarmed:
        _settle_row(events, now, streams, tracks, watches, alarmed)
    if not patient.heard:
        _first_heard(events, now, patient)
    patient.news = True
    patient.clock = max(patient.clock, now.time)
    patient.due = min(patient.due, now.arrival + SHORTEST)
    if spot or patient.clock - patient.news2_at >= MARK_EVERY:
        mark_score(events, now, patient, terms, tracks, watches)


@hot
def _alarm_column(column: int) -> int:
    """Diastolic pressure shares the systolic alarm."""
    return SYSTOLIC if column == DIASTOLIC else column


@hot
def _show(
    events: Records, now: Now, patient: Patient, stream: Stream, track: Track, watch: Watch, pulse_pressure: float
) -> Quality:
    """Grade a reading, and make it the signal's latest unless there is a newer or a better one."""
    if track.redraw or not track.seen:
        mark_limits(events, now, patient, track, watch)
    now.newest = now.time >= track.time
    quality = grade(events, now, stream, track, pulse_pressure)
    lost = quality == Quality.LOST
    if lost and stream.lost and not track.lost and now.time - track.time < COVERED_FOR:
        now.newest = False
    if now.newest:
        track.time, track.value, track.lost = now.time, now.value, lost
    return quality


@hot
def _judge(
    events: Records,
    now: Now,
    terms: Terms,
    patient: Patient,
    feed: Feed,
    stream: Stream,
    track: Track,
    shared: Track,
    watch: Watch,
    quality: Quality,
) -> None:
    if now.newest:
        check_usable(events, now, patient, track, quality)
    if quality == Quality.LOST:
        interrupt(now, stream.high)
        interrupt(now, stream.low)
        return
    if now.column == HEART_RATE:
        feed.zero_since, feed.had_heart_rate = 0, True
    if now.column == HEART_RATE or (now.column in (SPO2, SYSTOLIC) and quality.value <= Quality.LEAP.value):
        note_pulse(events, now, patient)

    smooth(now, stream)
    near = max(now.value, stream.level) >= hard_limit(patient, watch.high)
    near |= -min(now.value, stream.level) >= hard_limit(patient, watch.low)
    near |= (now.value >= watch.high.critical) | (-now.value >= watch.low.critical)
    if near or stream.stirred or shared.high.priority or shared.low.priority:
        now.decisive = is_decisive(now, stream)
        stream.stirred = press(events, now, patient, stream.level, track.swing, stream.low, shared.low, watch.low)
        # A line that shows no pulse can hide a collapse, but high pressure on it is a flush.
        if quality == Quality.DOUBTFUL and now.column in (SYSTOLIC, DIASTOLIC):
            interrupt(now, stream.high)
        else:
            stream.stirred |= press(
                events, now, patient, stream.level, track.swing, stream.high, shared.high, watch.high
            )
    if now.column == WEIGHT:
        check_gain(events, now, patient, terms, track.high, watch.high)
    span = gather(now, track) if quality in (Quality.GOOD, Quality.FLAT) and now.newest else 0
    if span:
        _judge_minute(events, now, patient, track, watch, span)


@rule
def _judge_minute(events: Records, now: Now, patient: Patient, track: Track, watch: Watch, span: int) -> None:
    check_departure(events, now, patient, track, track.high, watch.high, span)
    check_departure(events, now, patient, track, track.low, watch.low, span)
    if not track.artefact:
        learn(track, watch, span)
        mark_limits(events, now, patient, track, watch)


@rule
def _settle_row(events: Records, now: Now, streams: Records, tracks: Records, watches: Records, columns: int) -> None:
    """Normal readings count only once the whole row is judged, since two of its signals can share an alarm."""
    for column in range(COLUMNS):
        if columns >> column & 1:
            stream, shared, watch = streams[column], tracks[_alarm_column(column)], watches[column]
            recall(now, stream, column)
            if shared.high.priority:
                settle(events, now, shared.high, watch.high, stream.usable)
            if shared.low.priority:
                settle(events, now, shared.low, watch.low, stream.usable)


@rule
def _first_heard(events: Records, now: Now, patient: Patient) -> None:
    patient.heard = True
    if patient.waiting_since < 0:  # A recording is admitted at its first reading.
        patient.waiting_since = now.arrival
    if patient.never_heard_open:
        patient.never_heard_open = False
        report(events, now, Code.FIRST_HEARD)
