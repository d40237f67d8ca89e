"""Adding devices, giving them to patients, and revoking them."""

from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, Select, func, insert, or_, select, update

from heartward.clinic import audit
from heartward.clinic.access import Actor, Role, check_id, find_patient, visible
from heartward.clinic.broker_logins import broker_hash
from heartward.clinic.credentials import digest, new_secret
from heartward.core.errors import ConflictError, InputError, NotFoundError
from heartward.core.signals import SIGNALS, Signal
from heartward.core.units import conversion
from heartward.storage.changes import next_revision
from heartward.storage.site import Site
from heartward.storage.tables.devices import assignments, devices, rejects
from heartward.storage.tables.patients import patients

_LATEST = assignments.alias()
_IS_CURRENT = assignments.c.id == (
    select(func.max(_LATEST.c.id)).where(_LATEST.c.device == devices.c.id).correlate(devices).scalar_subquery()
)


def _visible_devices(actor: Actor) -> Select[Any]:
    """Devices with their current `patient`. Those that nobody has are visible to every team."""
    columns = [column for column in devices.c if column.name not in ("digest", "broker_hash")]
    joined = devices.outerjoin(assignments, _IS_CURRENT).outerjoin(patients, patients.c.id == assignments.c.patient)
    query = select(*columns, assignments.c.patient, assignments.c.start.label("since")).select_from(joined)
    return query.where(or_(assignments.c.patient.is_(None), visible(actor)))


def _held_by(patient: str) -> ColumnElement[bool]:
    """The first condition follows from the second, and spares looking up every device's current assignment."""
    ever = select(_LATEST.c.device).where(_LATEST.c.patient == patient)
    return devices.c.id.in_(ever) & (assignments.c.patient == patient)


def find_device(connection: Connection, actor: Actor, device: str) -> Row[Any]:
    row = connection.execute(_visible_devices(actor).where(devices.c.id == device)).first()
    if row is None:
        raise NotFoundError(f"there is no device {device!r}")
    return row


def list_devices(
    site: Site, actor: Actor, *, patient: str | None = None, after: str = "", limit: int | None = None
) -> Sequence[Row[Any]]:
    query = _visible_devices(actor).where(devices.c.id > after).order_by(devices.c.id).limit(limit)
    if patient is not None:
        query = query.where(_held_by(patient))
    with site.database.read() as connection:
        return connection.execute(query).all()


def add_device(
    site: Site,
    actor: Actor,
    device: str,
    patient: str | None = None,
    *,
    gateway: str | None = None,
    units: Mapping[str, str] | None = None,
) -> str:
    """Returns its password, which is not kept. A gateway is a device that others name as theirs."""
    with site.database.write() as connection:
        return insert_device(connection, actor, site.now(), device, patient, gateway=gateway, units=units)


def insert_device(
    connection: Connection,
    actor: Actor,
    now: int,
    device: str,
    patient: str | None = None,
    *,
    gateway: str | None = None,
    units: Mapping[str, str] | None = None,
) -> str:
    actor.require(Role.CLINICIAN)
    check_id("device", device)
    for signal, unit in (units or {}).items():
        if signal not in SIGNALS:
            raise InputError(f"units: unknown signal {signal!r}")
        conversion(Signal(signal), unit)
    revision = next_revision(connection)
    if connection.scalar(select(devices.c.id).where(devices.c.id == device)):
        raise ConflictError(f"device {device!r} exists already")
    if gateway is not None and find_device(connection, actor, gateway).revoked:
        raise ConflictError(f"gateway {gateway!r} is revoked")
    password = new_secret()
    row = {"id": device, "gateway": gateway, "units": dict(units or {}), **_hashes(password)}
    connection.execute(insert(devices), row | {"revision": revision})
    if patient is not None:
        _require_admitted(connection, actor, patient)
        connection.execute(insert(assignments), {"device": device, "patient": patient, "start": None})
    audit.note(connection, actor, now, "add device", patient, device)
    return password


def _hashes(password: str) -> dict[str, str]:
    return {"digest": digest(password), "broker_hash": broker_hash(password)}


def _require_admitted(connection: Connection, actor: Actor, patient: str) -> None:
    if find_patient(connection, actor, patient).discharged is not None:
        raise ConflictError(f"patient {patient!r} is discharged")


def assign(site: Site, actor: Actor, device: str, patient: str | None) -> None:
    """From now on, the device's readings are this patient's. None puts the device aside."""
    actor.require(Role.CLINICIAN)
    with site.database.write() as connection:
        revision = next_revision(connection)
        if find_device(connection, actor, device).patient == patient:
            return
        if patient is not None:
            _require_admitted(connection, actor, patient)
        used = connection.scalar(select(assignments.c.id).where(assignments.c.device == device).limit(1))
        start = site.now() if used else None
        connection.execute(insert(assignments), {"device": device, "patient": patient, "start": start})
        touch_devices(connection, devices.c.id == device, revision=revision)
        audit.note(connection, actor, site.now(), "assign device", patient, device)


def release_devices(connection: Connection, now: int, patient: str) -> None:
    theirs = select(devices.c.id).select_from(devices.join(assignments, _IS_CURRENT)).where(_held_by(patient))
    for device in connection.scalars(theirs).all():
        connection.execute(insert(assignments), {"device": device, "patient": None, "start": now})
        touch_devices(connection, devices.c.id == device, revision=next_revision(connection))


def touch_devices(connection: Connection, which: ColumnElement[bool], **values: Any) -> None:
    """Ingest reloads a device when its `revision` rises."""
    connection.execute(update(devices).where(which).values(values))


def revoke(site: Site, actor: Actor, device: str) -> None:
    """Cuts its connection. Its patient's no-data alarm follows, unless another device takes over."""
    _set_login(site, actor, device, "revoke device", revoked=True)


def renew_password(site: Site, actor: Actor, device: str) -> str:
    """Also restores a revoked device."""
    password = new_secret()
    _set_login(site, actor, device, "renew device password", revoked=False, **_hashes(password))
    return password


def _set_login(site: Site, actor: Actor, device: str, action: str, **values: Any) -> None:
    actor.require(Role.CLINICIAN)
    with site.database.write() as connection:
        revision = next_revision(connection)
        patient = find_device(connection, actor, device).patient
        # A gateway can speak for any team's devices.
        if connection.scalar(select(devices.c.id).where(devices.c.gateway == device).limit(1)):
            actor.require(Role.ADMIN)
        touch_devices(connection, devices.c.id == device, revision=revision, **values)
        audit.note(connection, actor, site.now(), action, patient, device)


def list_rejects(
    site: Site,
    actor: Actor,
    *,
    device: str | None = None,
    patient: str | None = None,
    before: int | None = None,
    after: int = 0,
    limit: int | None = None,
) -> Sequence[Row[Any]]:
    """Newest first. Only an admin sees those of a device that had no patient."""
    query = (
        select(rejects)
        .outerjoin(patients, patients.c.id == rejects.c.patient)
        .where(visible(actor), rejects.c.id > after)
    )
    if device is not None:
        query = query.where(rejects.c.device == device)
    if patient is not None:
        query = query.where(rejects.c.patient == patient)
    if before is not None:
        query = query.where(rejects.c.id < before)
    with site.database.read() as connection:
        return connection.execute(query.order_by(rejects.c.id.desc()).limit(limit)).all()
