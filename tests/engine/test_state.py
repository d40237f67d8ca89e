import hashlib
import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from zstandard import ZstdError

from heartward.core.clock import HOUR, MINUTE
from heartward.core.errors import InputError
from heartward.core.records import Readings, Tick
from heartward.engine.engine import Engine
from heartward.engine.rules import state
from heartward.engine.ward import VERSION
from tests.support.bedside import START, Bedside, frame

LAYOUTS = {1: "74987cbbb1f4"}


def test_the_stored_layout_changes_only_with_its_version():
    layout = str([record.descr for record in (state.PATIENT, state.TRACK, state.FEED, state.STREAM)])
    assert hashlib.sha256(layout.encode()).hexdigest()[:12] == LAYOUTS[VERSION]


def test_state_from_a_newer_release_is_refused():
    with pytest.raises(InputError, match="version 200"):
        Engine().restore({"p": bytes([200, 0])})


def test_a_flipped_bit_never_restores_as_other_state():
    def next_state(stored):
        engine = Engine()
        engine.restore({"p": stored})
        engine.step([Readings.of("p", "other", frame(START + HOUR, 1, weight=70), START + HOUR)])
        return engine.take_changed()

    bed = Bedside()
    bed.live(MINUTE)
    sound = bed.engine.take_changed()["p"]
    for at in range(len(sound) // 2, len(sound)):
        damaged = sound[:at] + bytes([sound[at] ^ 1]) + sound[at + 1 :]
        with suppress(ZstdError):
            assert next_state(damaged) == next_state(sound)


def test_state_stays_small_and_marks_sparse_however_many_devices_come_and_go():
    bed = Bedside()
    bed.live(6 * HOUR)
    assert len(bed.engine.take_changed()["p"]) < 1000
    assert len(bed.marks) < 30
    for device in range(200):
        bed.read(device=f"d{device}", heart_rate=72)
    assert len(bed.engine.take_changed()["p"]) < 2000


def test_only_patients_with_news_are_handed_over():
    engine = Engine()
    engine.step([Readings.of(patient, "d", frame(START, 1, heart_rate=70), START) for patient in "ab"])
    assert (list(engine.take_changed()), engine.take_latest().patients) == (["a", "b"], ["a", "b"])
    engine.step([Readings.of("b", "d", frame(START + MINUTE, 1, heart_rate=70), START + MINUTE), Tick(START + MINUTE)])
    assert (list(engine.take_changed()), engine.take_latest().patients) == (["b"], ["b"])
    assert engine.take_changed() == {}


def test_more_events_than_the_buffer_holds_all_come_out():
    names = [f"p{number}" for number in range(5000)]
    rows = frame(START, len(names), 0, heart_rate=180)
    engine = Engine()
    readings = Readings(START, names, names, np.full(len(names), -1), np.arange(len(names), dtype=np.int32), *rows)
    for record in (readings, Tick(START + 13 * HOUR)):
        assert [change.patient for change in engine.step([record]).alarms] == names


def test_a_malformed_record_never_reaches_compiled_code():
    readings = Readings.of("p", "d", frame(START, 2, heart_rate=70), START)
    readings.message[1] = -1
    with pytest.raises(ValueError, match="do not fit"):
        Engine().step([readings])


def test_the_rules_stay_inside_their_arrays():
    others = [
        path
        for path in Path(__file__).parent.glob("test_*.py")
        if path.stem not in ("test_aggregates", "test_real_patients")
    ]
    command = [
        sys.executable,
        "-m",
        "pytest",
        "-qx",
        "-p",
        "no:cacheprovider",
        "-k",
        "not inside_their_arrays",
        *others,
    ]
    done = subprocess.run(command, env=os.environ | {"NUMBA_BOUNDSCHECK": "1"}, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
