"""Looking at alarms: the queue, their history, and what changed since a screen last looked."""

import re
from collections.abc import Sequence
from enum import StrEnum
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, Row, and_, case, select, tuple_

from heartward.clinic.access import Actor, Role, find_patient, visible
from heartward.core.alarms import Kind, Priority
from heartward.core.errors import InputError, NotFoundError
from heartward.storage.alarms import last_event, rows_among
from heartward.storage.site import Site
from heartward.storage.tables.alarms import alarm_events, alarms
from heartward.storage.tables.patients import patients

EVENTS_AT_ONCE = 2000


class State(StrEnum):
    OPEN = "open"
    ACKNOWLEDGED = "acknowledged"
    SHELVED = "shelved"
    CLEARED = "cleared"
    CLOSED = "closed"


class Filter(NamedTuple):
    """What is None lets everything through."""

    patient: str | None = None
    team: str | None = None
    open: bool | None = None
    """Neither cleared nor closed."""
    queued: bool | None = None
    """Open, or cleared and waiting for a clinician to close it."""
    kind: Kind | None = None
    priority: Priority | None = None
    since: int | None = None
    """With `until`, the span that an alarm must overlap."""
    until: int | None = None


IS_OPEN = and_(alarms.c.end.is_(None), alarms.c.closed_at.is_(None))
RANK = case({priority.value: priority.rank for priority in Priority}, value=alarms.c.priority)
_STATE = case(
    (alarms.c.closed_at.is_not(None), State.CLOSED.value),
    (alarms.c.end.is_not(None), State.CLEARED.value),
    (alarms.c.shelved_until.is_not(None), State.SHELVED.value),
    (alarms.c.acknowledged_at.is_not(None), State.ACKNOWLEDGED.value),
    else_=State.OPEN.value,
)
_PATIENT = (patients.c.name, patients.c.bed, patients.c.team, patients.c.phone, patients.c.at_home)
ALARMS = select(alarms, _STATE.label("state"), *_PATIENT).select_from(alarms.outerjoin(patients))
"""Every function here gives these rows. An alarm about the system has no patient, so only admins see it."""


def list_alarms(
    site: Site, actor: Actor, wanted: Filter, *, cursor: str | None = None, limit: int = 100
) -> tuple[Sequence[Row[Any]], str | None]:
    """Newest first, and the cursor that continues the list if there is more."""
    query = ALARMS.where(visible(actor), *_conditions(wanted)).order_by(alarms.c.start.desc(), alarms.c.id.desc())
    if cursor is not None:
        if not (parts := re.fullmatch(r"([0-9]{1,15}):([!-~]+)", cursor)):
            raise InputError("cursor must be the `next` of an earlier answer")
        query = query.where(tuple_(alarms.c.start, alarms.c.id) < (int(parts[1]), parts[2]))
    with site.database.read() as connection:
        if wanted.patient is not None:
            find_patient(connection, actor, wanted.patient)
        rows = connection.execute(query.limit(limit + 1)).all()
    return rows[:limit], f"{rows[limit - 1].start}:{rows[limit - 1].id}" if len(rows) > limit else None


def _conditions(wanted: Filter) -> list[ColumnElement[bool]]:
    columns = (alarms.c.patient, patients.c.team, alarms.c.kind, alarms.c.priority)
    conditions = [column == value for column in columns if (value := getattr(wanted, column.name)) is not None]
    if wanted.queued is not None:
        # Nearly every alarm has left the queue. IS NOT keeps SQLite from finding those by their index.
        conditions.append(alarms.c.queued if wanted.queued else alarms.c.queued.is_not(True))
    if wanted.open is not None:
        conditions.append(IS_OPEN if wanted.open else ~IS_OPEN)
    if wanted.since is not None:
        conditions.append(alarms.c.end.is_(None) | (alarms.c.end >= wanted.since))
    if wanted.until is not None:
        conditions.append(alarms.c.start < wanted.until)
    return conditions


def queue(site: Site, actor: Actor, team: str | None = None) -> tuple[int, Sequence[Row[Any]]]:
    """A cursor for `changed_since`, and every queued alarm: the highest priority first, then the oldest."""
    query = ALARMS.where(visible(actor), *_conditions(Filter(team=team, queued=True)))
    with site.database.read() as connection:
        return last_event(connection), connection.execute(query.order_by(RANK.desc(), alarms.c.start)).all()


def changed_since(site: Site, actor: Actor, cursor: int) -> tuple[int, Sequence[Row[Any]]]:
    """The next cursor, and the alarms with events since this one, as they stand now."""
    events = select(alarm_events.c.id, alarm_events.c.alarm).where(alarm_events.c.id > cursor)
    with site.database.read() as connection:
        found = connection.execute(events.order_by(alarm_events.c.id).limit(EVENTS_AT_ONCE)).all()
        if not found:
            return cursor, []
        changed = {event.alarm for event in found}
        return found[-1].id, list(rows_among(connection, ALARMS.where(visible(actor)), alarms.c.id, changed))


def find_alarm(connection: Connection, actor: Actor, alarm: str, role: Role = Role.VIEWER) -> Row[Any]:
    actor.require(role)
    row = connection.execute(ALARMS.where(alarms.c.id == alarm, visible(actor))).first()
    if row is None:
        raise NotFoundError(f"there is no alarm {alarm[:200]!r}")
    return row


def get_alarm(site: Site, actor: Actor, alarm: str) -> Row[Any]:
    with site.database.read() as connection:
        return find_alarm(connection, actor, alarm)


def events_of(site: Site, found: Sequence[Row[Any]]) -> dict[str, list[Row[Any]]]:
    """The events of alarms that the caller has been given already, oldest first."""
    events: dict[str, list[Row[Any]]] = {alarm.id: [] for alarm in found}
    with site.database.read() as connection:
        for row in rows_among(connection, select(alarm_events).order_by("id"), alarm_events.c.alarm, events):
            events[row.alarm].append(row)
    return events
