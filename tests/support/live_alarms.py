"""A server's alarms and replay's, in one shape, so that they can be compared."""

from sqlalchemy import select

from heartward.core.alarms import AlarmChange, Transition
from heartward.engine.replay import rows_of
from heartward.storage.tables.alarms import alarm_events, alarms


def from_database(site, patient, kind="physiological"):
    """(start, end, signal, direction, priority, reason) for each alarm, and for each rise in its priority."""
    event = alarm_events.c
    query = select(
        event.event.label("transition"),
        event.note.label("reason"),
        *event["alarm", "priority", "time", "arrival"],
        *alarms.c["patient", "kind", "cause", "signal", "direction"],
    )
    query = query.join(alarms).where(alarms.c.patient == patient, event.event.in_(list(Transition)))
    with site.database.read() as connection:
        rows = connection.execute(query.order_by(event.id)).mappings().all()
    changes = [AlarmChange(**{**row, "transition": Transition(row.transition)}) for row in rows]
    return from_replay(rows_of(changes), kind)


def from_replay(rows, kind="physiological"):
    return [(r.start, r.end, r.signal, r.direction, r.priority, r.reason) for r in rows if r.kind == kind]
