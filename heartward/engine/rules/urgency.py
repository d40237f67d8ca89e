"""Hard limits: the further past one a signal is, the sooner it alarms."""

from heartward.core.clock import DAY, MINUTE, SECOND
from heartward.engine.rules.book import DIASTOLIC, SYSTOLIC, Bound
from heartward.engine.rules.episodes import note_abnormal, raise_to
from heartward.engine.rules.events import HIGH, Code, Now, Records, report
from heartward.engine.rules.jit import hot, rule
from heartward.engine.rules.limits import hard_limit
from heartward.engine.rules.state import Episode, Excursion, Patient, Stream

SMOOTHING = 10 * SECOND
CUFF_EVERY = 100 * SECOND
"""Pressures this far apart, twice running, are an automatic cuff's. A line is read at least once a minute."""
FORGIVEN_AFTER = MINUTE
"""This long inside the limit undoes any excursion that has not yet alarmed."""
STEADIEST = 3.0
"""A signal that sits steadily past its limit is likelier to stay there than one that jumps about."""
AFTER_SPELL, SPELL_FADES = 2.0, 40 * MINUTE
"""Straight after a long spell past the limit, urgency grows 1 + AFTER_SPELL times as fast."""


@hot
def smooth(now: Now, stream: Stream) -> None:
    if now.alone or stream.lost or now.step >= SMOOTHING:
        stream.level = now.value
    else:
        stream.level += (now.value - stream.level) * (now.step * (1 / SMOOTHING))


@hot
def is_decisive(now: Now, stream: Stream) -> bool:
    is_cuff = now.column in (SYSTOLIC, DIASTOLIC) and min(now.step, stream.step) >= CUFF_EVERY
    return now.spot or is_cuff


@rule
def press(
    events: Records,
    now: Now,
    patient: Patient,
    level: float,
    swing: float,
    excursion: Excursion,
    episode: Episode,
    bound: Bound,
) -> bool:
    """Judge a reading against one hard limit. True while an excursion is under way."""
    limit, value = hard_limit(patient, bound), bound.sign * now.value
    depth = (value if now.decisive or bound.wait == 0 else bound.sign * level) - limit
    critical = _is_critical(now, excursion, value >= bound.critical, bound.critical_wait)
    urgent = _is_urgent(now, excursion, episode, bound, depth, swing)
    if episode.priority and depth > 0:
        note_abnormal(now, episode)
    elif episode.priority and depth > -bound.hysteresis:
        episode.unsettled_at = max(episode.unsettled_at, now.time)
    # A second page for the same fall is worse than a few seconds' wait.
    urgent &= not (excursion.critical and now.step < bound.critical_wait)

    if critical:
        if raise_to(events, now, episode, bound, HIGH):
            event = report(events, now, Code.CRITICAL)
            event.sign, event.detail, event.limit = bound.sign, HIGH, bound.sign * bound.critical
    elif urgent and raise_to(events, now, episode, bound, bound.priority):
        event = report(events, now, Code.LIMIT)
        event.sign, event.detail, event.lasted = bound.sign, bound.priority, now.time - excursion.since
        event.limit, event.reference = bound.sign * limit, bound.sign * bound.limit
        event.value = now.value if value > limit else level
    return excursion.breached or excursion.urgency > 0 or excursion.critical_for > 0


@hot
def _is_critical(now: Now, excursion: Excursion, beyond: bool, wait: int) -> bool:
    """Time beyond the critical limit counts up, and time inside it counts down."""
    if now.alone:
        excursion.critical_for = 0
    elif not beyond:
        excursion.critical_for = max(0, excursion.critical_for - now.step)
    else:
        step = now.step if excursion.critical else min(now.step, SECOND)
        excursion.critical_for = min(wait, excursion.critical_for + step)
    excursion.critical = beyond
    return beyond and (now.decisive or excursion.critical_for >= wait)


@hot
def _is_urgent(now: Now, excursion: Excursion, episode: Episode, bound: Bound, depth: float, swing: float) -> bool:
    if now.alone or (excursion.urgency == 0 and not excursion.breached):
        excursion.since, excursion.urgency = now.time, 0.0
    if depth <= 0:
        excursion.urgency = max(0.0, excursion.urgency - now.step / FORGIVEN_AFTER)
    elif now.decisive or bound.wait == 0:
        excursion.urgency = 1.0
    elif excursion.breached:
        if now.time - excursion.since >= bound.spell:
            episode.spell_at = now.time
        pace = 2.0 ** min(depth / bound.halving, 30.0)
        if swing and bound.steady:
            pace = max(pace, min(STEADIEST, 1 + depth / (bound.steady * swing)))
        if episode.spell_at and 0 <= now.time - episode.spell_at < DAY:
            pace *= 1 + AFTER_SPELL / (1 + (now.time - episode.spell_at) / SPELL_FADES)
        excursion.urgency = min(1.0, excursion.urgency + pace * now.step / bound.wait)
    excursion.breached = depth > 0
    return depth > 0 and excursion.urgency > 0.9999


@hot
def interrupt(now: Now, excursion: Excursion) -> None:
    """A lost signal fades an excursion, as a normal one would."""
    excursion.urgency = max(0.0, excursion.urgency - now.step / FORGIVEN_AFTER)
    excursion.breached = excursion.critical = False
