"""What every history promises."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from heartward.core.alarms import AlarmChange, Kind, Priority, Transition
from heartward.core.clock import DAY, HOUR, LATEST, MINUTE, SECOND
from heartward.core.records import Mark, Risk
from heartward.core.signals import FACTS, Signal
from heartward.core.summaries import summarise
from heartward.storage.history.series import NEWS2, mark_series, risk_series
from heartward.storage.settings.stores import HistorySettings
from heartward.storage.stores import open_history
from tests.support.stored import START, marks, readings

PULSE = Signal.HEART_RATE
HIGH_LIMIT = mark_series(PULSE, Mark.HIGH_LIMIT)


@pytest.fixture
def opener(history_settings, tmp_path):
    opened = []

    def open_one():
        opened.append(open_history(HistorySettings(**history_settings), tmp_path))
        return opened[-1]

    yield open_one
    for each in opened:
        each.close()


@pytest.fixture
def history(opener):
    return opener()


def points(history, patient="p1", series=PULSE, start=0, end=LATEST, limit=None):
    times, values, devices = history.read(patient, series, start, end, limit)
    return list(zip((times - START).tolist(), values.tolist(), devices, strict=True))


def test_values_come_back_exactly_and_outlive_their_writer(history, opener):
    values = [72, 0, 72.5, 1e-7, 100 / 3, 400]
    history.write([readings("p1", "(api)", START + np.arange(6), heart_rate=values, spo2=[97, *[np.nan] * 5])])
    history.write([])
    history.close()
    history = opener()
    assert points(history) == [(time, value, "(api)") for time, value in enumerate(values)]
    assert points(history, series="spo2") == [(0, 97, "(api)")]
    assert points(history, start=START + 1, end=START + 3) == [(1, 0, "(api)"), (2, 72.5, "(api)")]
    assert points(history, series="weight") == points(history, "p2") == points(history, start=START, end=START) == []


def test_the_first_and_last_moments_can_be_stored(history):
    history.write([readings("p1", "d1", [0, LATEST - 1], heart_rate=[60, 70])])
    assert history.read("p1", PULSE, -DAY, 2 * LATEST).times.tolist() == [0, LATEST - 1]


def test_a_repeat_changes_nothing_and_a_different_value_is_kept_beside_it(history, opener):
    first, other = readings("p1", "d1", [START], heart_rate=80), readings("p1", "d1", [START], heart_rate=70)
    history.write([first, first])
    history.write([other, readings("p1", "d1", [START + 1] * 3, heart_rate=[91, 90, 91])])
    opener().write([first, other, readings("p1", "d1", [START], heart_rate=75, spo2=99)])
    assert points(history) == [(0, 70, "d1"), (0, 75, "d1"), (0, 80, "d1"), (1, 90, "d1"), (1, 91, "d1")]
    assert points(history, series="spo2") == [(0, 99, "d1")]


def test_a_read_sees_what_was_written_or_erased_since_the_last(history, opener):
    for count, writer in enumerate([history, history, opener()], 1):
        writer.write([readings("p1", "d1", [START + count], heart_rate=[70])])
        assert len(points(history)) == count
    opener().erase("p1")
    assert points(history) == []


def test_a_reading_that_is_days_late_overwrites_nothing_after_a_restart(history, opener):
    history.write([readings("p1", "d1", [START], heart_rate=80)])
    opener().write([readings("p1", "d1", [START, START + 9 * DAY], heart_rate=[81, 82])])
    assert points(history) == [(0, 80, "d1"), (0, 81, "d1"), (9 * DAY, 82, "d1")]


def test_two_devices_do_not_overwrite_each_other_and_a_limit_takes_the_earliest(history):
    history.write([readings("p1", "d2", [START, START + 2], heart_rate=[70, 71])])
    history.write([readings("p1", "d1", [START, START, START + 1], heart_rate=[75, 70, 72])])
    history.write([readings("p1", "d1", [START], heart_rate=60)])
    everything = [(0, 60, "d1"), (0, 70, "d1"), (0, 75, "d1"), (0, 70, "d2"), (1, 72, "d1"), (2, 71, "d2")]
    for limit in (None, *range(8)):
        assert points(history, limit=limit) == everything[:limit]


def test_limits_scores_and_risk_are_series_too(history):
    alarm = AlarmChange(
        alarm="a1",
        patient=None,
        transition=Transition.OPENED,
        kind=Kind.TECHNICAL,
        cause="a, b=c",
        priority=Priority.LOW,
        time=START,
        arrival=START,
        reason='A "quote", a new\nline and a backslash \\',
    )
    history.write(
        [
            marks("p1", Mark.HIGH_LIMIT, PULSE, [START, START + HOUR, START + HOUR], [130, 115, 110]),
            marks("p1", Mark.NEWS2, PULSE, [START], [3]),
            Risk(patient="p1", time=START, model="my model, v=2", probability=0.25),
            Risk(patient="p1", time=START + 1, model="my model, v=2", probability=None),
            alarm,
        ]
    )
    assert points(history, series=HIGH_LIMIT) == [(0, 130, ""), (HOUR, 110, ""), (HOUR, 115, "")]
    assert points(history, series=NEWS2) == [(0, 3, "")]
    assert points(history, series=risk_series("my model, v=2")) == [(0, 0.25, "")]
    in_force = [history.last_before("p1", HIGH_LIMIT, START + after) for after in (0, 1, HOUR, 400 * DAY)]
    assert in_force == [None, 130, 130, 115]


def test_text_in_a_question_stays_text(history):
    history.write([readings("p1", "d1", [START], heart_rate=70)])
    for patient in ("p1' OR patient != '", "\\", "p1\n", "p1\0", "/.*/"):
        history.erase(patient)
        assert points(history, patient) == []
    assert points(history, series='heart_rate" FROM readings --') == []
    assert len(points(history)) == 1


@pytest.mark.parametrize("plausible_only", [False, True])
def test_summaries_equal_those_of_the_raw_values(history, plausible_only):
    times = START + SECOND * np.arange(12_000)
    values = np.random.default_rng(0).integers(0, 200, len(times)).astype(float)
    history.write([readings("p1", "d1", times[:-50], heart_rate=values[:-50])])
    history.drop_before(0)  # which also packs SQLite's blocks
    history.write([readings("p1", "d2", times[-50:], heart_rate=values[-50:])])
    assert history.read("p1", PULSE, 0, LATEST).values.tolist() == values.tolist()
    within = FACTS[PULSE].plausible if plausible_only else (0, 400)
    for start, end, step in [(0, LATEST, HOUR), (START + 90_500, START + 3 * HOUR, 7 * MINUTE), (0, START, DAY)]:
        span = (times >= start) & (times < end)
        found = history.summarise("p1", PULSE, start, end, step, plausible_only=plausible_only)
        np.testing.assert_allclose(found, summarise(times[span], values[span], step, within), rtol=1e-13)


def test_erasing_takes_all_of_one_patient_and_nothing_else(history):
    for patient in ("p1", "p10"):
        history.write(
            [readings(patient, "d1", [START], heart_rate=70), marks(patient, Mark.NEWS2, PULSE, [START], [1])]
        )
        history.write([Risk(patient=patient, time=START, model="m", probability=0.5)])
    history.erase("p1")
    history.erase("nobody")
    for series in (PULSE, NEWS2, risk_series("m")):
        assert (len(points(history, "p1", series)), len(points(history, "p10", series))) == (0, 1)
    history.write([readings("p1", "d1", [START], heart_rate=71)])
    assert points(history) == [(0, 71, "d1")]


def test_retention_drops_only_what_is_older(history):
    history.write([readings("p1", "d1", [START - 30 * DAY, START - 1, START, START + 1], heart_rate=[1, 2, 3, 4])])
    history.drop_before(START)
    assert points(history) == [(0, 3, "d1"), (1, 4, "d1")]


def test_threads_can_share_it(history):
    def write_and_count(number):
        history.write([readings(f"p{number}", "d1", START + np.arange(number + 1), heart_rate=70)])
        return len(points(history, f"p{number}"))

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(write_and_count, range(12))) == list(range(1, 13))
