"""The fields of a patient's record that models read, and the values that each can take."""

import math
import re
from collections.abc import Mapping
from difflib import get_close_matches
from typing import NamedTuple

from heartward.core.errors import InputError

Value = float | str
MAX_FIELDS = 200
MAX_TEXT = 200


class Field(NamedTuple):
    label: str
    unit: str = ""
    possible: tuple[float, float] | None = None
    """For a number. Narrow enough to catch the other common unit."""
    categories: tuple[str, ...] = ()


NO_YES = ("no", "yes")

FIELDS = {
    "age": Field("Age", "years", (0, 125)),
    "sex": Field("Sex", categories=("female", "male")),
    "bmi": Field("Body mass index", "kg/m²", (10, 100)),
    "cholesterol": Field("Total cholesterol", "mg/dL", (40, 1000)),
    "resting_systolic_bp": Field("Resting systolic pressure", "mmHg", (50, 300)),
    "fasting_glucose": Field("Fasting glucose", "mg/dL", (30, 1000)),
    "chest_pain_type": Field(
        "Chest pain type", categories=("typical angina", "atypical angina", "non-anginal pain", "asymptomatic")
    ),
    "resting_ecg": Field("Resting ECG", categories=("normal", "ST-T abnormality", "left ventricular hypertrophy")),
    "exercise_peak_heart_rate": Field("Peak heart rate in an exercise test", "/min", (40, 250)),
    "exercise_angina": Field("Angina in an exercise test", categories=NO_YES),
    "exercise_st_depression": Field("ST depression in an exercise test", "mm", (-5, 10)),
    "exercise_st_slope": Field("ST slope at peak exercise", categories=("upsloping", "flat", "downsloping")),
    "fluoroscopy_vessels": Field("Major vessels coloured on fluoroscopy", "", (0, 3)),
    "thallium_scan": Field("Thallium scan", categories=("normal", "fixed defect", "reversible defect")),
    "heart_failure": Field("Heart failure", categories=NO_YES),
    "ejection_fraction": Field("Ejection fraction", "%", (5, 90)),
    "creatinine": Field("Serum creatinine", "mg/dL", (0.1, 25)),
    "sodium": Field("Serum sodium", "mmol/L", (90, 190)),
    "platelets": Field("Platelets", "/µL", (2_000, 2_000_000)),
    "creatine_kinase": Field("Creatine kinase", "U/L", (5, 100_000)),
    "anaemia": Field("Anaemia", categories=NO_YES),
    "diabetes": Field("Diabetes", categories=(*NO_YES, "borderline", "in pregnancy")),
    "hypertension": Field("Hypertension", categories=NO_YES),
    "stroke": Field("Ever had a stroke", categories=NO_YES),
    "asthma": Field("Asthma", categories=NO_YES),
    "kidney_disease": Field("Kidney disease", categories=NO_YES),
    "skin_cancer": Field("Skin cancer", categories=NO_YES),
    "smoker": Field("Smokes now", categories=NO_YES),
    "ever_smoked": Field("Has smoked 100 cigarettes", categories=NO_YES),
    "heavy_drinking": Field("Heavy drinking", categories=NO_YES),
    "physically_active": Field("Exercised in the last 30 days", categories=NO_YES),
    "difficulty_walking": Field("Difficulty walking or on stairs", categories=NO_YES),
    "general_health": Field("Own view of health", categories=("poor", "fair", "good", "very good", "excellent")),
    "sleep_hours": Field("Sleep", "hours", (1, 24)),
    "unwell_days": Field("Days physically unwell in the last 30", "days", (0, 30)),
    "distressed_days": Field("Days mentally unwell in the last 30", "days", (0, 30)),
}

_NAME = re.compile(r"[a-z][a-z0-9_]{0,63}")
_SHORT_FORMS = {"m": "male", "f": "female", "y": "yes", "true": "yes", "1": "yes", "n": "no", "false": "no", "0": "no"}


def spelling(value: object) -> str:
    """One form for the ways that a name or a category is written: "Very_Good" and "very good", 1.0 and "1"."""
    text = " ".join(str(value).casefold().replace("_", " ").split())
    return text[:-2] if text.endswith(".0") else text


def spellings(categories: tuple[str, ...] | list[str]) -> dict[str, str]:
    """Each category by every spelling that can only mean it."""
    known = {spelling(category): category for category in categories}
    return {short: known[full] for short, full in _SHORT_FORMS.items() if full in known} | known


_SPELLINGS = {name: spellings(field.categories) for name, field in FIELDS.items()}


def as_number(name: str, value: object, unit: str, possible: tuple[float, float] | None) -> float:
    try:
        number = float(value) if isinstance(value, int | float | str) and not isinstance(value, bool) else math.nan
    except (ValueError, OverflowError):
        number = math.nan
    if not math.isfinite(number):
        raise InputError(f"{name} should be a number, not {str(value)[:40]!r}")
    if possible and not possible[0] <= number <= possible[1]:
        expected = f"{possible[0]:g} to {possible[1]:g} {unit}".rstrip()
        raise InputError(f"{name} {number:g} is impossible or in another unit: expected {expected}")
    return number


def unknown_category(name: str, value: object, categories: tuple[str, ...] | list[str]) -> InputError:
    return InputError(f"{name} has no category {str(value)[:40]!r}: use one of {', '.join(categories)}")


def check_record(fields: Mapping[str, object]) -> tuple[dict[str, Value | None], list[str]]:
    """The good fields in their stored form, and a sentence for each bad one. None or "" clears a field.

    A field that is not in FIELDS is kept for the site's own models, unless it looks like a misspelling.
    """
    if len(fields) > MAX_FIELDS:
        return {}, [f"a record holds at most {MAX_FIELDS} fields, not {len(fields)}"]
    good: dict[str, Value | None] = {}
    problems = []
    for given, value in fields.items():
        name = given if given in FIELDS else spelling(given).replace(" ", "_")
        try:
            _check_name(name)
            good[name] = None if value is None or value == "" else _check_value(name, value)
        except InputError as error:
            problems.append(str(error))
    return good, problems


def _check_name(name: str) -> None:
    if name in FIELDS:
        return
    if not _NAME.fullmatch(name):
        raise InputError(f"{name[:40]!r} is not a field's name: use letters, digits and underscores")
    if meant := get_close_matches(name, FIELDS, 1, cutoff=0.9):
        raise InputError(f"the record has no field {name}: did you mean {meant[0]}?")


def _check_value(name: str, value: object) -> Value:
    field = FIELDS.get(name) or Field(name)
    if field.categories:
        if category := _SPELLINGS[name].get(spelling(value)):
            return category
        raise unknown_category(name, value, field.categories)
    if name not in FIELDS and isinstance(value, bool):
        return NO_YES[value]
    if name not in FIELDS and isinstance(value, str):
        if len(value) > MAX_TEXT:
            raise InputError(f"{name} is longer than {MAX_TEXT} characters")
        return value
    number = as_number(name, value, field.unit, field.possible)
    return int(number) if number.is_integer() and abs(number) < 2**53 else number
