"""Admitting, changing, pausing and discharging patients."""

from collections.abc import Mapping, Sequence
from typing import Any

from msgspec import Struct
from sqlalchemy import Connection, Row, select, update

from heartward.clinic import audit
from heartward.clinic.access import Actor, Role, check_id, check_line, find_patient, visible
from heartward.clinic.devices import release_devices
from heartward.clinic.plans import current_plan
from heartward.clinic.register import Checked, Register
from heartward.core.clock import DAY
from heartward.core.errors import ConflictError, InputError
from heartward.core.fields import check_record
from heartward.core.records import Discharge, Pause, PlanChange
from heartward.storage.changes import next_revision, queue_changes
from heartward.storage.site import Site
from heartward.storage.tables.patients import patients

LONGEST_PAUSE = 30 * DAY


class Details(Struct, frozen=True, kw_only=True):
    """What is None stays as it is."""

    name: str | None = None
    team: str | None = None
    bed: str | None = None
    phone: str | None = None
    at_home: bool | None = None
    record: Mapping[str, Any] | None = None
    """Joins the fields on record; a field set to None is removed."""


class Admission(Details, frozen=True, kw_only=True):
    id: str
    plan: str = ""


def admit(site: Site, actor: Actor, admissions: Sequence[Admission]) -> None:
    """All or nothing."""
    with site.database.write() as connection:
        add_patients(connection, actor, site.now(), admissions)


def add_patients(connection: Connection, actor: Actor, now: int, admissions: Sequence[Admission]) -> None:
    actor.require(Role.CLINICIAN)
    register = Register(connection, now, [check_id("patient", admission.id) for admission in admissions])
    for admission in admissions:
        register.admit(actor, admission.id, check_details(admission), admission.plan)
    register.save()


def change(site: Site, actor: Actor, patient: str, details: Details) -> None:
    with site.database.write() as connection:
        find_patient(connection, actor, patient, Role.CLINICIAN)
        register = Register(connection, site.now(), [patient])
        register.change(actor, patient, check_details(details))
        register.save()


def check_details(details: Details) -> Checked:
    texts = {field: getattr(details, field) for field in ("name", "bed", "phone")}
    values: dict[str, Any] = {field: check_line(field, text) for field, text in texts.items() if text is not None}
    if details.at_home is not None:
        values["at_home"] = details.at_home
    if details.team is not None:
        values["team"] = check_id("team", details.team)
    if details.record is not None:
        values["record"], problems = check_record(details.record)
        if problems:
            raise InputError("; ".join(problems))
    return Checked(values)


def _update(connection: Connection, patient: str, **values: Any) -> None:
    connection.execute(update(patients).where(patients.c.id == patient).values(values))


def pause(site: Site, actor: Actor, patient: str, until: int) -> None:
    """Stop judging until a time, as for a scan or a bath. A time already past resumes now."""
    now = site.now()
    if until > now + LONGEST_PAUSE:
        raise InputError(f"a pause can last at most {LONGEST_PAUSE // DAY} days; discharge the patient instead")
    until = max(until, now)
    with site.database.write() as connection:
        find_patient(connection, actor, patient, Role.CLINICIAN)
        queue_changes(connection, [Pause(patient=patient, time=now, until=until)])
        _update(connection, patient, paused_until=until if until > now else None, revision=next_revision(connection))
        audit.note(connection, actor, now, "pause" if until > now else "resume", patient)


def discharge(site: Site, actor: Actor, patient: str) -> None:
    now = site.now()
    with site.database.write() as connection:
        revision = next_revision(connection)
        if find_patient(connection, actor, patient, Role.CLINICIAN).discharged is not None:
            raise ConflictError(f"patient {patient!r} is discharged already")
        release_devices(connection, now, patient)
        _update(connection, patient, discharged=now, paused_until=None, revision=revision)
        queue_changes(connection, [Discharge(patient=patient, time=now)])
        audit.note(connection, actor, now, "discharge", patient)


def readmit(site: Site, actor: Actor, patient: str) -> None:
    now = site.now()
    with site.database.write() as connection:
        revision = next_revision(connection)
        if find_patient(connection, actor, patient, Role.CLINICIAN).discharged is None:
            raise ConflictError(f"patient {patient!r} is not discharged")
        _update(connection, patient, admitted=now, discharged=None, revision=revision)
        queue_changes(connection, [PlanChange(patient=patient, time=now, plan=current_plan(connection, patient).text)])
        audit.note(connection, actor, now, "readmit", patient)


def list_patients(
    site: Site, actor: Actor, *, discharged: bool | None = None, after: str = "", limit: int | None = None
) -> Sequence[Row[Any]]:
    query = select(patients).where(visible(actor), patients.c.id > after).order_by(patients.c.id).limit(limit)
    if discharged is not None:
        query = query.where(patients.c.discharged.is_not(None) if discharged else patients.c.discharged.is_(None))
    with site.database.read() as connection:
        return connection.execute(query).all()
