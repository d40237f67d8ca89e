import json
from math import nan

import pytest

from heartward.formats.listing import json_document
from tests.support.staff import frame

EMPTY = frame([0], spo2=[nan])


@pytest.mark.parametrize("frames", [[], [EMPTY]])
def test_a_document_without_readings_is_still_json(frames):
    assert json.loads(b"".join(json_document(frames, {"patient": None}))) == {"patient": None, "readings": []}


def test_a_document_joins_the_readings_of_every_frame():
    frames = [EMPTY, frame([1000, 2500], heart_rate=[72, nan], spo2=[97, 1e-7]), EMPTY, frame([3000], weight=80.5)]
    assert json.loads(b"".join(json_document(frames, {"notes": ['"]}']})))["readings"] == [
        {"time": "1970-01-01T00:00:01Z", "signal": "heart_rate", "value": 72},
        {"time": "1970-01-01T00:00:01Z", "signal": "spo2", "value": 97},
        {"time": "1970-01-01T00:00:02.500Z", "signal": "spo2", "value": 1e-7},
        {"time": "1970-01-01T00:00:03Z", "signal": "weight", "value": 80.5},
    ]
