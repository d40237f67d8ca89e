import numpy as np
import pytest

from heartward.core.alarms import Priority
from heartward.core.clock import DAY, HOUR, MINUTE, SECOND
from heartward.core.records import AlarmClosed, Risk
from tests.support.bedside import WELL, Bedside

EMERGENCIES = [
    ("heart_rate", 170, 140, 15),
    ("heart_rate", 320, 140, 15),
    ("heart_rate", 30, 38, 15),
    ("heart_rate", 8, 38, 15),
    ("spo2", 75, 86, 60),
    ("spo2", 30, 86, 60),
    ("systolic_bp", 60, 87, 60),
    ("systolic_bp", 25, 87, 60),
]


@pytest.mark.parametrize("every", [SECOND, MINUTE])
@pytest.mark.parametrize("before", ["nothing", "health", "a lower alarm", "a drop-out"])
@pytest.mark.parametrize(("signal", "value", "milder", "seconds"), EMERGENCIES)
def test_an_emergency_opens_a_high_alarm_in_time(signal, value, milder, seconds, before, every):
    bed = Bedside()
    if before != "nothing":
        bed.live(HOUR, every)
    if before == "a lower alarm":
        bed.live(30 * MINUTE, every, **{signal: milder})
        assert [alarm.priority for alarm in bed.open] == [Priority.MEDIUM]
    if before == "a drop-out":
        bed.live(MINUTE, every, **{signal: 0})
    onset = bed.live(2 * MINUTE, every, **{signal: value})
    last = bed.physiological[-1]
    assert (last.signal, last.priority, last.end) == (signal, Priority.HIGH, None)
    assert 0 <= last.start - onset <= max(every, seconds * SECOND)
    assert len({row.alarm for row in bed.physiological}) == 1


def test_a_rate_that_flickers_about_the_critical_limit_still_alarms_soon():
    bed = Bedside()
    bed.live(HOUR)
    onset = bed.live(MINUTE, heart_rate=np.tile([182, 175, 188, 165], 15))
    assert bed.open[0].priority is Priority.HIGH
    assert bed.open[0].time - onset <= 15 * SECOND


def first_alarm_after(every, **signals):
    bed = Bedside()
    bed.live(HOUR, every)
    onset = bed.live(HOUR, every, **signals)
    return next(row.start for row in bed.physiological if row.priority is not Priority.LOW) - onset


def test_the_deeper_the_breach_the_sooner_the_alarm():
    waits = [first_alarm_after(SECOND, heart_rate=rate) for rate in (132, 145, 155, 168, 175)]
    assert waits == sorted(set(waits), reverse=True)
    assert waits[0] > 5 * MINUTE
    assert waits[-2] < 90 * SECOND


@pytest.mark.parametrize("signals", [{"heart_rate": 145}, {"spo2": 84}, {"systolic_bp": 88}, {"respiratory_rate": 36}])
def test_the_wait_hardly_depends_on_the_rate_of_readings(signals):
    assert first_alarm_after(SECOND, **signals) == pytest.approx(first_alarm_after(MINUTE, **signals), abs=2 * MINUTE)


def test_a_steady_breach_alarms_sooner_than_a_jumpy_one_of_the_same_depth():
    jumpy = np.tile([31, 39], 30)
    assert first_alarm_after(MINUTE, respiratory_rate=35) < first_alarm_after(MINUTE, respiratory_rate=jumpy)


def test_brief_excursions_page_nobody():
    bed = Bedside()
    for _ in range(5):
        bed.live(10 * MINUTE)
        bed.live(2 * MINUTE, heart_rate=136, spo2=86)
    assert bed.changes == []


def test_an_alarm_outlasts_short_recoveries_and_clears_after_a_long_one():
    bed = Bedside()
    for _ in range(3):
        bed.live(20 * MINUTE, MINUTE)
        bed.live(10 * MINUTE, MINUTE, heart_rate=155)
    recovered = bed.now
    bed.live(2 * HOUR, MINUTE)
    (alarm,) = bed.physiological
    assert alarm.end - recovered == 45 * MINUTE


def test_nobody_is_reminded_of_a_patient_who_has_recovered():
    bed = Bedside()
    bed.live(10 * MINUTE, MINUTE)
    bed.live(230 * MINUTE, MINUTE, spo2=84)
    bed.live(HOUR, MINUTE)
    (alarm,) = bed.physiological
    assert 230 * MINUTE < alarm.end - alarm.start < 4 * HOUR


def test_a_second_arrest_after_a_recovery_is_a_new_alarm():
    bed = Bedside()
    for _ in range(2):
        bed.live(5 * MINUTE)
        onset = bed.live(MINUTE, heart_rate=25)
    first, second = bed.physiological
    assert first.alarm != second.alarm
    assert first.end == second.start <= onset + 15 * SECOND


@pytest.mark.parametrize("afterwards", [0, np.nan])
def test_neither_silence_nor_a_lost_signal_ends_an_alarm(afterwards):
    bed = Bedside()
    bed.live(10 * MINUTE, MINUTE, spo2=80)
    bed.live(DAY, MINUTE, spo2=afterwards)
    assert [row.end for row in bed.physiological] == [None]
    assert [row.signal for row in bed.technical] == ["spo2"]


def test_systolic_and_diastolic_share_an_alarm_that_needs_both_to_recover():
    bed = Bedside()
    bed.read(systolic_bp=205, diastolic_bp=130)
    bed.read(8 * HOUR, systolic_bp=170, diastolic_bp=125)
    assert [(row.signal, row.end) for row in bed.physiological] == [("systolic_bp", None)]
    bed.read(8 * HOUR, systolic_bp=150, diastolic_bp=90)
    assert bed.open == []


@pytest.mark.parametrize(
    ("signal", "usual", "value", "priority"),
    [
        ("systolic_bp", 130, 185, "medium"),
        ("systolic_bp", 130, 85, "medium"),
        ("diastolic_bp", 80, 125, "medium"),
        ("glucose", 110, 65, "medium"),
        ("glucose", 110, 45, "high"),
        ("glucose", 110, 300, "medium"),
        ("temperature", 36.8, 39.4, "medium"),
        ("haemoglobin", 9, 7.5, "medium"),
        ("heart_rate", 75, 140, "medium"),
    ],
)
@pytest.mark.parametrize("gap", [1, MINUTE, 8 * HOUR])
def test_one_spot_reading_past_a_hard_limit_alarms_at_once(signal, usual, value, priority, gap):
    bed = Bedside()
    bed.read(**{signal: usual})
    (alarm,) = bed.read(gap, **{signal: value})
    assert (alarm.signal, alarm.priority, alarm.time, alarm.spot) == (signal, priority, bed.now, True)
    bed.read(8 * HOUR, **{signal: usual})
    assert bed.open == []


def test_plain_fixed_limits_follow_every_reading():
    bed = Bedside('profile = "fixed-limits"')
    start = bed.stream(8 * SECOND, heart_rate=[80, 120, 121, 80, 80, 125, 126, 80])
    assert [(row.start - start, row.end - start) for row in bed.physiological] == [(2000, 3000), (5000, 7000)]


def test_a_closed_alarm_opens_anew_if_its_cause_goes_on():
    bed = Bedside()
    bed.live(MINUTE, heart_rate=180)
    closed = bed.tell(AlarmClosed, alarm=bed.open[0].alarm)
    assert (len(closed), bed.open) == (1, [])
    bed.live(MINUTE, heart_rate=180)
    assert bed.open[0].alarm != closed[0].alarm


@pytest.mark.parametrize(
    ("model", "probability", "limit"),
    [
        ("coronary", 0.9, 115),
        ("coronary", 0.5, 124),
        ("coronary", 0.1, 130),
        ("coronary", None, 130),
        ("other", 1, 130),
    ],
)
def test_only_the_plans_own_models_tighten_a_limit(model, probability, limit):
    bed = Bedside()
    bed.tell(Risk, model=model, probability=0.99)
    bed.tell(Risk, model=model, probability=probability)
    bed.live(HOUR, MINUTE, heart_rate=122)
    assert bed.latest("high", "heart_rate") == limit
    assert len(bed.physiological) == (limit < 122)


@pytest.mark.parametrize("every", [2 * MINUTE, 5 * MINUTE])
@pytest.mark.parametrize(("systolic", "priority"), [(85, "medium"), (185, "medium"), (58, "high")])
def test_one_reading_from_a_cycling_cuff_alarms(every, systolic, priority):
    bed = Bedside()
    bed.live(HOUR, every)
    assert [change.priority for change in bed.read(every, systolic_bp=systolic) if change.direction] == [priority]


def test_a_line_that_skipped_a_minute_is_not_taken_for_a_cuff():
    bed = Bedside()
    bed.live(HOUR, MINUTE)
    bed.read(2 * MINUTE, systolic_bp=85)
    assert not bed.physiological


def test_a_reason_says_what_was_seen_against_which_limit_and_why():
    bed = Bedside()
    bed.live(10 * MINUTE, MINUTE)
    bed.live(10 * MINUTE, MINUTE, spo2=84)
    bed.tell(Risk, model="coronary", probability=0.9)
    bed.read(HOUR, **WELL | {"systolic_bp": 96, "spo2": 70})
    assert [row.reason for row in bed.physiological] == [
        "SpO2 is 84%, below 88% for 4 min, the hard limit of this patient's general-ward plan.",
        "SpO2 is 70%, at or below 75%, the critical limit of this patient's general-ward plan.",
        "Systolic pressure is 96 mmHg, below 100 mmHg, "
        "the hard limit, tightened for the coronary model's risk from 90 mmHg.",
    ]
