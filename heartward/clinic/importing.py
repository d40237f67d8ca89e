"""Admits or updates the patients in a spreadsheet: all of them, or none."""

from typing import Any, NamedTuple

from heartward.clinic.access import Actor, Role, check_id
from heartward.clinic.patients import Details, check_details
from heartward.clinic.register import Checked, Register
from heartward.core.clock import to_datetime
from heartward.core.errors import InputError
from heartward.core.plans import PROFILES
from heartward.formats.cells import name_key
from heartward.formats.files import File
from heartward.formats.patient_table import PatientRow, read_patients, yes_or_no
from heartward.storage.site import Site

MAX_PATIENTS = 10_000
"""The import is one transaction, and on SQLite alarms wait for it."""
_PROBLEMS_SHOWN = 20


class Imported(NamedTuple):
    admitted: list[str]
    updated: list[str]
    notes: list[str]


def import_patients(
    site: Site,
    actor: Actor,
    file: File,
    *,
    dry_run: bool = False,
    update: bool = False,
    columns: dict[str, str] | None = None,
    dayfirst: bool | None = None,
    sheet: str | None = None,
) -> Imported:
    """With `update`, known patients get the cells that are filled in. The error lists every bad row."""
    actor.require(Role.CLINICIAN)
    now = site.now()
    rows, notes = read_patients(file, to_datetime(now).date(), columns or {}, dayfirst, sheet)
    if len(rows) > MAX_PATIENTS:
        raise InputError(f"{file.name} has {len(rows):,} patients, over the limit of {MAX_PATIENTS:,}; split it")
    imported = Imported([], [], notes)
    sound, problems = _check(rows)
    with site.database.read() if dry_run or problems else site.database.write() as connection:
        register = Register(connection, now, sound)
        if problems := problems | _enter(register, actor, sound, update, imported):
            shown = [f"row {row}: {problems[row]}" for row in sorted(problems)[:_PROBLEMS_SHOWN]]
            if len(problems) > len(shown):
                shown.append(f"and {len(problems) - len(shown):,} more")
            raise InputError("\n".join([f"nothing was imported from {file.name}:", *shown]))
        if not dry_run:
            register.save()
    if imported.updated and any("profile" in row.details for row in rows):
        notes.append("The plans of patients who were known already are unchanged.")
    return imported


def _check(rows: list[PatientRow]) -> tuple[dict[str, tuple[PatientRow, Checked]], dict[int, InputError]]:
    """All that needs no database: the sound rows by patient, and what is wrong with the others by row."""
    first_rows: dict[str, int] = {}
    sound, problems = {}, {}
    for row in rows:
        try:
            if (patient := row.details.get("id")) is None:
                raise InputError("the id is missing")
            if first_rows.setdefault(patient, row.row) != row.row:
                raise InputError(f"patient {patient[:80]!r} is also in row {first_rows[patient]}")
            check_id("patient", patient)
            sound[patient] = row, check_details(Details(**_details(row)))
        except InputError as error:
            problems[row.row] = error
    return sound, problems


def _enter(
    register: Register, actor: Actor, sound: dict[str, tuple[PatientRow, Checked]], update: bool, imported: Imported
) -> dict[int, InputError]:
    problems = {}
    for patient, (row, details) in sound.items():
        try:
            if not register.shows(actor, patient):
                register.admit(actor, patient, details, _plan(row))
                imported.admitted.append(patient)
            elif update:
                register.change(actor, patient, details)
                imported.updated.append(patient)
            else:
                raise InputError(f"patient {patient!r} exists already; give --update to change them")
        except InputError as error:
            problems[row.row] = error
    return problems


def _details(row: PatientRow) -> dict[str, Any]:
    cells = row.details
    if "birth_date" in cells:
        raise InputError(f"the date of birth {cells['birth_date'][:40]!r} cannot be read")
    parts = [cells[part] for part in ("first_name", "last_name") if part in cells]
    # Beside a first name, "name" is the family's.
    if "name" in cells:
        parts = (
            [*parts, cells["name"]] if cells.keys() & {"first_name", "last_name"} == {"first_name"} else [cells["name"]]
        )
    return {
        "name": " ".join(" ".join(parts).split()) or None,
        "at_home": yes_or_no("at_home", cells["at_home"]) if "at_home" in cells else None,
        "record": row.record,
        **{detail: cells.get(detail) for detail in ("team", "bed", "phone")},
    }


def _plan(row: PatientRow) -> str:
    if (profile := row.details.get("profile")) is None:
        return ""
    for name in PROFILES:
        if name_key(name) == name_key(profile):
            return f'profile = "{name}"\n'
    raise InputError(f"there is no profile {profile[:40]!r}; use one of {', '.join(PROFILES)}")
