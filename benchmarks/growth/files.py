"""Seeded readings and patients, and the files that hold them."""

import numpy as np
import pandas as pd

from heartward.core.clock import SECOND
from heartward.core.fields import FIELDS
from tests.support.staff import frame, fresh

LEVELS = {"heart_rate": 75, "spo2": 94, "respiratory_rate": 16, "systolic_bp": 120, "diastolic_bp": 72}
_NUMBERS = {"age": (30, 90), "bmi": (18, 40), "cholesterol": (150, 320), "sleep_hours": (4, 10)}
_CATEGORIES = ("sex", "chest_pain_type", "exercise_angina", "diabetes", "ever_smoked", "general_health", "stroke")


def vitals(times):
    random = np.random.default_rng(times[0])
    return frame(times, **{signal: random.normal(level, 1, len(times)).round() for signal, level in LEVELS.items()})


def recording(seconds):
    """CSV, with five signals each second."""
    times, values = vitals(1_767_225_600_000 + SECOND * np.arange(seconds))
    table = pd.DataFrame(values[:, : len(LEVELS)], columns=list(LEVELS))
    return table.assign(time=np.datetime_as_string(times.astype("M8[ms]"), "s", "UTC")).to_csv(index=False).encode()


def records(count):
    random = np.random.default_rng(count)
    numbers = {name: random.integers(*span, count) for name, span in _NUMBERS.items()}
    return pd.DataFrame(numbers | {name: random.choice(FIELDS[name].categories, count) for name in _CATEGORIES})


def spreadsheet(patients):
    """CSV, with a name and a record for each id."""
    return records(len(patients)).assign(id=patients, name="Ada Byron").to_csv(index=False).encode()


def newcomers(count):
    prefix = fresh("new")
    return spreadsheet([f"{prefix}-{number}" for number in range(count)])
