"""The trail of who saw and changed what. Details name fields, never their values, so erasure need not touch it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection, Row, insert, select

from heartward.clinic.access import Actor, Role
from heartward.core.clock import MINUTE
from heartward.storage.site import Site
from heartward.storage.tables.staff import audit

VISIT = 5 * MINUTE


class Line(NamedTuple):
    time: int
    user: str
    action: str
    patient: str | None = None
    detail: str = ""


def note(
    connection: Connection, actor: Actor, now: int, action: str, patient: str | None = None, detail: str = ""
) -> None:
    note_all(connection, [Line(now, actor.user, action, patient, detail)])


def note_all(connection: Connection, lines: Sequence[Line]) -> None:
    connection.execute(insert(audit), [line._asdict() for line in lines])


class Visits:
    """Notes what is done over and over, as by a screen that refreshes: one line in each VISIT."""

    def __init__(self, site: Site) -> None:
        self._site = site
        self._period = 0
        self._noted: set[tuple[str, str, str | None]] = set()

    def note(self, actor: Actor, action: str, patient: str | None = None, *, always: bool = False) -> None:
        now = self._site.now()
        if now // VISIT != self._period:
            self._period, self._noted = now // VISIT, set()
        if (visit := (actor.user, action, patient)) not in self._noted or always:
            with self._site.database.write() as connection:
                note(connection, actor, now, action, patient)
            self._noted.add(visit)


def trail(
    site: Site,
    actor: Actor,
    *,
    user: str | None = None,
    patient: str | None = None,
    before: int | None = None,
    limit: int | None = None,
) -> Sequence[Row[Any]]:
    """Newest first."""
    actor.require(Role.ADMIN)
    query = select(audit).order_by(audit.c.id.desc()).limit(limit)
    if user is not None:
        query = query.where(audit.c.user == user)
    if patient is not None:
        query = query.where(audit.c.patient == patient)
    if before is not None:
        query = query.where(audit.c.id < before)
    with site.database.read() as connection:
        return connection.execute(query).all()
