"""A heart rate of 0 is a loose lead only while another signal shows a pulse."""

from heartward.core.clock import MINUTE, SECOND
from heartward.core.frames import Values
from heartward.engine.rules.book import HEART_RATE, ON_OXYGEN, Bound
from heartward.engine.rules.episodes import raise_to
from heartward.engine.rules.events import HIGH, Code, Now, Records, report
from heartward.engine.rules.jit import hot, rule
from heartward.engine.rules.state import Feed, Patient, Track

NO_PULSE_AFTER = 8 * SECOND
GRACE = 2 * SECOND
"""A sign of a pulse lasts until the next is due, and this much longer."""


@hot
def note_pulse(events: Records, now: Now, patient: Patient) -> None:
    if now.time >= patient.pulse_at:
        patient.pulse_at = now.time
        patient.pulse_until = now.time + (0 if now.alone else min(now.step, MINUTE)) + GRACE
        if patient.no_pulse_open and now.newest:
            patient.no_pulse_open = False
            report(events, now, Code.PULSE_BACK)


@rule
def check_pulse(
    events: Records, now: Now, patient: Patient, feed: Feed, track: Track, bound: Bound, row: Values
) -> None:
    """Judge a heart rate of 0, once the other signals of its row are known."""
    if now.alone or feed.zero_since == 0:
        feed.zero_since = feed.pulseless_since = now.time
    # A pulse from before the heart rate fell proves nothing.
    if feed.zero_since <= patient.pulse_at and now.time <= patient.pulse_until:
        feed.pulseless_since = 0
        return
    if feed.pulseless_since == 0:
        feed.pulseless_since = now.time
    lasted = now.time - feed.pulseless_since
    if patient.no_pulse_open or (lasted < NO_PULSE_AFTER and not (feed.manual or (now.alone and now.step > 0))):
        return
    zeros = alive = 0
    for column in range(HEART_RATE + 1, ON_OXYGEN):
        zeros += row[column] == 0
        alive += row[column] > 0
    # With every signal at 0, or none ever read, the cable is likelier than the heart.
    stopped = alive or feed.manual or (feed.had_heart_rate and not zeros)
    if stopped or (track.low.priority == HIGH and not track.low.recovered):
        if raise_to(events, now, track.low, bound, HIGH):
            event = report(events, now, Code.ASYSTOLE)
            event.sign, event.detail, event.lasted = bound.sign, HIGH, lasted
    else:
        patient.no_pulse_open = True
        report(events, now, Code.NO_PULSE).lasted = lasted
