"""What a nurse enters is never a stream that may wait, nor a loose lead."""

import pytest

from heartward.core.clock import MINUTE, SECOND
from heartward.core.records import MANUAL_DEVICE
from tests.support.bedside import Bedside

ENTRIES = {
    "every five minutes": (5 * MINUTE, "systolic_bp", [120] * 6 + [75], "medium"),
    "a slip put right": (10 * SECOND, "spo2", [97, 79], "medium"),
    "no pulse": (SECOND, "heart_rate", [0], "high"),
    "no breathing": (SECOND, "respiratory_rate", [0], "medium"),
    "deep hypothermia": (SECOND, "temperature", [27], "medium"),
}


@pytest.mark.parametrize(("gap", "signal", "values", "priority"), ENTRIES.values(), ids=ENTRIES)
def test_one_entry_past_a_limit_alarms(gap, signal, values, priority):
    bed = Bedside()
    for value in values:
        bed.read(gap, MANUAL_DEVICE, **{signal: value})
    assert [(change.signal, change.priority) for change in bed.changes if change.direction] == [(signal, priority)]
