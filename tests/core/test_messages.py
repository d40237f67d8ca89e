import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from heartward.core.messages import decode_vitals
from heartward.core.messages.problems import MAX_PROBLEMS
from heartward.core.records import UNSTATED
from heartward.core.signals import FACTS, SIGNALS, VITALS, Signal
from heartward.core.topics import MAX_MESSAGE_BYTES
from heartward.core.units import conversion

T = 1798876800


def decode(*payloads, units=None):
    decoded = decode_vitals([p if isinstance(p, bytes) else json.dumps(p).encode() for p in payloads], units or {})
    readings = [
        (int(decoded.message[row]), int(decoded.times[row]), str(SIGNALS[column]), float(decoded.values[row, column]))
        for row, column in np.argwhere(~np.isnan(decoded.values))
    ]
    return readings, {index: [p.reason for p in found] for index, found in decoded.problems.items()}, decoded


@pytest.mark.parametrize(
    "time", ["2027-01-02T08:00:00Z", "2027-01-02T09:00+01:00", "2027-01-02 03:00:00.000-0500", T, T + 0.0, T * 1000]
)
def test_every_spelling_of_a_time_is_the_same_instant(time):
    assert decode({"time": time, "heart_rate": 72})[:2] == ([(0, T * 1000, "heart_rate", 72)], {})


def test_a_frame_is_put_in_time_order_and_its_nulls_are_gaps():
    readings, problems, _ = decode({"time": [T + 1, T], "heart_rate": [72, None], "spo2": [0, 97]})
    assert readings == [
        (0, T * 1000, "spo2", 97),
        (0, T * 1000 + 1000, "heart_rate", 72),
        (0, T * 1000 + 1000, "spo2", 0),
    ]
    assert not problems


def test_a_reading_with_no_time_is_left_for_ingest_to_date():
    assert decode({"spo2": 97})[0] == [(0, UNSTATED, "spo2", 97)]


@pytest.mark.parametrize(
    ("bad", "reason"),
    [
        ({"pulse": 70}, "unknown signal 'pulse'"),
        ({"heart_rate": 900}, "heart_rate 900 is impossible"),
        ({"heart_rate": -1}, "heart_rate -1 is impossible"),
        ({"heart_rate": "fast"}, 'heart_rate "fast" is not a number'),
        ({"heart_rate": True}, "heart_rate true is not a number"),
        ({"heart_rate": [70]}, "needs a list in `time`"),
        ({"temperature": 98.6}, "expected 0 to 50 °C"),
        ({"sent": "noon"}, "`sent` is ignored"),
        ({"id": [1]}, "`id` must be"),
    ],
)
def test_a_bad_field_costs_only_itself(bad, reason):
    readings, problems, _ = decode({"time": T, "spo2": 97} | bad, {"time": T, "spo2": 96})
    assert readings == [(0, T * 1000, "spo2", 97), (1, T * 1000, "spo2", 96)]
    assert list(problems) == [0]
    assert reason in problems[0][0]


@pytest.mark.parametrize(
    ("bad", "kept", "reason"),
    [
        ({"heart_rate": [70, "x"]}, 3, "is not a number"),
        ({"heart_rate": [70, 999]}, 3, "impossible"),
        ({"heart_rate": [70, [71]]}, 3, "is not a number"),
        ({"heart_rate": [70, "null"]}, 3, "is not a number"),
        ({"heart_rate": [70, 10**30]}, 3, "impossible"),
        ({"heart_rate": [None, -1e308]}, 2, "impossible"),
        ({"heart_rate": "[]"}, 2, "must be a list"),
        ({"time": [T, None]}, 0, "`time` must be"),
        ({"heart_rate": [70]}, 2, "1 values for 2 times"),
        ({"heart_rate": 70}, 2, "must be a list"),
        ({"time": [T, "soon"]}, 1, "not ISO 8601"),
        ({"time": [T, -5]}, 1, "not between 1970"),
    ],
)
def test_a_bad_part_of_a_frame_costs_only_itself(bad, kept, reason):
    readings, problems, _ = decode({"time": [T, T + 1], "spo2": [97, 96]} | bad)
    assert len(readings) == kept
    assert reason in problems[0][0]


@pytest.mark.parametrize(
    ("payload", "reason"),
    [
        (b"{heart_rate: 72", "malformed JSON"),
        (b"", "malformed JSON"),
        (b"[1]", "malformed JSON"),
        (b'{"\xff": 1}', "malformed JSON"),
        (b'{"heart_rate": NaN}', "malformed JSON"),
        (b'{"heart_rate": 1e999}', "not a number"),
        (b'{"x":' + b"[" * 200_000, "malformed JSON"),
        (b" " * (MAX_MESSAGE_BYTES + 1), "too large"),
        ({}, "holds no reading"),
        ({"time": "2027-01-02T08:00:00", "spo2": 97}, "has no offset"),
        ({"time": {}, "spo2": 97}, "`time` must be"),
        ({"time": 1e300, "spo2": 97}, "not between 1970"),
        ({"id": 1, "spo2": 97}, "needs a `time`"),
        ({"spo2": [97, 98]}, "needs a list in `time`"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_what_cannot_be_read_is_refused_with_its_reason(payload, reason):
    readings, problems, _ = decode(payload)
    assert not readings
    assert reason in problems[0][0]


def test_a_refused_message_keeps_its_id_for_the_receipt():
    assert decode({"id": "a", "time": "soon", "spo2": 97})[2].ids == ["a"]


def test_observations_can_be_words_and_booleans():
    readings, problems, _ = decode({"time": T, "on_oxygen": True, "consciousness": "Voice"})
    assert ([reading[2:] for reading in readings], problems) == ([("on_oxygen", 1), ("consciousness", 2)], {})


def test_declared_units_are_converted_but_zero_stays_no_signal():
    fahrenheit = {0: {Signal.TEMPERATURE: conversion(Signal.TEMPERATURE, "F")}}
    readings, _, _ = decode({"time": [T, T + 1], "temperature": [98.6, 0]}, {"temperature": 37.5}, units=fahrenheit)
    assert [reading[3] for reading in readings] == [37, 0, 37.5]


def test_problems_are_bounded():
    _, problems, _ = decode({"time": list(range(T, T + 1500)), "spo2": [101] * 1500})
    assert len(problems[0]) == MAX_PROBLEMS + 1
    assert "500 more" in problems[0][-1]


values = st.dictionaries(st.sampled_from([str(signal) for signal in VITALS]), st.floats(-50, 500), min_size=1)


@given(st.lists(st.tuples(st.integers(0, 2 * T), values, st.booleans()), max_size=8))
def test_every_value_is_either_kept_exactly_or_named_as_impossible(messages):
    payloads = [
        {"time": [time]} | {name: [value] for name, value in own.items()} if as_frame else {"time": time} | own
        for time, own, as_frame in messages
    ]
    readings, _, decoded = decode(*payloads)
    refused = [(index, p.time, p.signal, p.value) for index, found in decoded.problems.items() for p in found]
    sent = [(index, time * 1000, *item) for index, (time, own, _) in enumerate(messages) for item in own.items()]
    assert sorted(readings + refused) == sorted(sent)
    assert all(FACTS[name].possible[0] <= value <= FACTS[name].possible[1] for *_, name, value in readings)


anything = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=2), inner, max_size=2),
)
keys = st.sampled_from(["time", "id", "sent", "heart_rate", "consciousness", "other"])


@given(st.lists(st.binary(max_size=30) | st.dictionaries(keys, anything), max_size=20))
def test_any_payload_gives_a_reading_or_a_reason(payloads):
    readings, problems, _ = decode(*payloads)
    assert {reading[0] for reading in readings} | set(problems) == set(range(len(payloads)))


cells = st.sampled_from([70, 96.5, 0, None, 900, "x", True, [1], T, T + 1, "2027-01-02T08:00:00Z"])
messages = st.dictionaries(keys, cells) | st.dictionaries(keys, st.lists(cells, min_size=1, max_size=2), min_size=1)


@settings(max_examples=300)
@given(st.lists(messages, max_size=6))
def test_a_message_is_read_the_same_alone_as_among_others(payloads):
    readings, problems, decoded = decode(*payloads)
    for index, payload in enumerate(payloads):
        own_readings, own_problems, alone = decode(payload)
        assert [each[1:] for each in readings if each[0] == index] == [each[1:] for each in own_readings]
        assert problems.get(index) == own_problems.get(0)
        assert (decoded.ids[index], decoded.sent[index]) == (alone.ids[0], alone.sent[0])
