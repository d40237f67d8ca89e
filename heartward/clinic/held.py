"""Readings dated before their device changed hands, until staff say whose they are."""

import asyncio
from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace
from sqlalchemy import Connection, Row, delete, func, insert, select

from heartward.clinic import audit
from heartward.clinic.access import Actor, Role, find_patient, visible
from heartward.core.alarms import Priority
from heartward.core.errors import NotFoundError
from heartward.core.records import Readings
from heartward.storage.alarms import set_fault
from heartward.storage.log import Log, partition_of
from heartward.storage.log.codec import decode, encode
from heartward.storage.site import Site
from heartward.storage.tables.devices import held
from heartward.storage.tables.patients import patients

MOST_HELD = 100_000
"""Messages, for each device."""
_CAUSE = "held_readings"


def hold(connection: Connection, readings: Readings) -> str | None:
    """Hold one message's readings. Returns the reason if that cannot be done."""
    device, patient = readings.devices[0], readings.patients[0]
    if not connection.scalar(select(patients.c.id).where(patients.c.id == patient)):
        return None
    if _is_full(connection, device):
        return f"dated before the device changed hands, and {MOST_HELD:,} such messages are waiting already"
    rows = [
        {"arrival": readings.arrival, "device": device, "patient": patient, "readings": encode(part)}
        for part in readings.pieces()
    ]
    connection.execute(insert(held), rows)
    reason = (
        f"Device {device} sent readings dated before it changed hands. They are not being judged:"
        " check its clock, and say whose they are."
    )
    set_fault(connection, _CAUSE, reason, readings.arrival, priority=Priority.MEDIUM, patient=patient, device=device)
    return None


def _is_full(connection: Connection, device: str) -> bool:
    theirs = held.c.device == device
    first, last = (select(end(held.c.id)).where(theirs).scalar_subquery() for end in (func.min, func.max))
    # Counting for each message of a backlog would take quadratic time. The span of the ids is a bound that is free.
    if (connection.scalar(select(last - first + 1)) or 0) < MOST_HELD:
        return False
    return connection.execute(select(func.count()).where(theirs)).scalar_one() >= MOST_HELD


def list_held(site: Site, actor: Actor) -> Sequence[Row[Any, Any, int, Any]]:
    """For each `device` and the `patient` that the dates point to: how many `messages`, and the `first` arrival."""
    counts = (func.count().label("messages"), func.min(held.c.arrival).label("first"))
    query = select(held.c.device, held.c.patient, *counts).join(patients).where(visible(actor))
    with site.database.read() as connection:
        return connection.execute(query.group_by(held.c.device, held.c.patient).order_by(held.c.device)).all()


async def settle(site: Site, inputs: Log, actor: Actor, device: str, dated_to: str, owner: str | None) -> None:
    """Give the readings that a device's dates put with one patient to their `owner`, or with None discard them."""
    theirs = (held.c.device == device, held.c.patient == dated_to)

    def load() -> Sequence[Row[Any]]:
        with site.database.read() as connection:
            for patient in {dated_to, owner or dated_to}:
                find_patient(connection, actor, patient, Role.CLINICIAN)
            return connection.execute(select(held).where(*theirs).order_by(held.c.id)).all()

    def forget(last: int) -> None:
        with site.database.write() as connection:
            connection.execute(delete(held).where(*theirs, held.c.id <= last))
            if not connection.scalar(select(held.c.id).where(*theirs).limit(1)):
                set_fault(connection, _CAUSE, None, site.now(), patient=dated_to, device=device)
            action = "give held readings" if owner else "discard held readings"
            audit.note(connection, actor, site.now(), action, owner or dated_to, device)

    rows = await asyncio.to_thread(load)
    if not rows:
        raise NotFoundError(f"no readings of device {device!r} are held for patient {dated_to!r}")
    if owner is not None:
        records = (record for row in rows if isinstance(record := decode(row.readings), Readings))
        partition = partition_of(owner, site.partitions)
        await inputs.append([(partition, encode(replace(record, patients=[owner]))) for record in records])
    await asyncio.to_thread(forget, rows[-1].id)
