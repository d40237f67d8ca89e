"""A patient's plan, kept in versions that record who wrote each."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection, Row, insert, select

from heartward.clinic import audit
from heartward.clinic.access import Actor, Role, find_patient
from heartward.core.errors import ConflictError
from heartward.core.plans import parse_plan
from heartward.core.records import PlanChange
from heartward.storage.changes import next_revision, queue_changes
from heartward.storage.site import Site
from heartward.storage.tables.patients import plans
from heartward.storage.tables.stream import changes

_NEWEST_FIRST = select(plans).order_by(plans.c.version.desc())


class Version(NamedTuple):
    patient: str
    version: int
    text: str
    author: str
    time: int


def current_plan(connection: Connection, patient: str) -> Row[Any]:
    return connection.execute(_NEWEST_FIRST.where(plans.c.patient == patient).limit(1)).one()


def plan_versions(site: Site, actor: Actor, patient: str) -> Sequence[Row[Any]]:
    """Newest first."""
    with site.database.read() as connection:
        find_patient(connection, actor, patient)
        return connection.execute(_NEWEST_FIRST.where(plans.c.patient == patient)).all()


def set_plan(site: Site, actor: Actor, patient: str, text: str, *, based_on: int | None = None) -> int:
    """Returns the new version. With `based_on`, it is refused if someone else has saved since that version."""
    with site.database.write() as connection:
        next_revision(connection)
        if find_patient(connection, actor, patient, Role.CLINICIAN).discharged is not None:
            raise ConflictError(f"patient {patient!r} is discharged")
        current = current_plan(connection, patient)
        if based_on not in (None, current.version):
            raise ConflictError(f"{current.author} saved version {current.version} of this plan in the meantime")
        version: int = current.version + 1
        parse_plan(text)
        add_plans(connection, [Version(patient, version, text, actor.user, site.now())])
        audit.note(connection, actor, site.now(), "change plan", patient, f"version {version}")
    return version


def add_plans(connection: Connection, versions: Sequence[Version]) -> None:
    """The caller has checked their text."""
    connection.execute(insert(plans), [version._asdict() for version in versions])
    queue_changes(connection, [PlanChange(patient=each.patient, time=each.time, plan=each.text) for each in versions])


def is_pending(connection: Connection, patient: str) -> bool:
    """Whether the engine has yet to apply a change for this patient."""
    return connection.scalar(select(changes.c.sequence).where(changes.c.patient == patient).limit(1)) is not None
