"""What devices say of themselves and of their patients' records."""

from collections import defaultdict
from collections.abc import Container, Sequence
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace
from sqlalchemy import Connection, Row, bindparam, func, select, update

from heartward.clinic.access import Actor, Role
from heartward.clinic.register import Checked, Register
from heartward.core.alarms import Priority
from heartward.core.fields import MAX_FIELDS, check_record
from heartward.core.messages.problems import MAX_PROBLEMS, Problem
from heartward.core.topics import Channel, Status
from heartward.storage.alarms import set_fault
from heartward.storage.tables.alarms import alarms
from heartward.storage.tables.devices import devices

LOW_BATTERY = 15
_REPORTED = "device:"
_OPEN_REPORTED = select(alarms.c.device, alarms.c.cause, alarms.c.patient).where(
    alarms.c.end.is_(None), alarms.c.cause.startswith(_REPORTED)
)
_NOTE_STATUS = (
    update(devices)
    .where(devices.c.id == bindparam("device"))
    .values(battery=func.coalesce(bindparam("charge", type_=devices.c.battery.type), devices.c.battery))
)

Sender = tuple[str, str | None]
"""A device, and its patient."""


class Report(NamedTuple):
    device: str
    patient: str | None
    channel: str
    payload: bytes


def printable(text: str) -> str:
    return text if text.isprintable() else "".join(letter if letter.isprintable() else "\ufffd" for letter in text)


class News:
    """A batch's reports, folded into one of each kind for each device, so that a flood costs the database nothing."""

    def __init__(self) -> None:
        self._statuses: dict[Sender, Status] = {}
        self._online: dict[Sender, bool] = {}
        self._records: dict[tuple[str, str], dict[str, Any]] = {}

    def add(self, report: Report) -> list[Problem]:
        try:
            if report.channel == Channel.STATUS:
                self._add_status((report.device, report.patient), _decode_status(report.payload))
                return []
            if report.channel == Channel.RECORD:
                return self._add_record(report, msgspec.json.decode(report.payload, type=dict[str, Any]))
        except (ValueError, RecursionError, msgspec.DecodeError) as error:
            return [Problem(f"malformed {report.channel}: {error}")]
        return [Problem(f"unknown topic {report.channel[:64]!r}: a device publishes vitals, record or status")]

    def _add_status(self, sender: Sender, status: Status) -> None:
        self._online[sender] = status.online
        earlier = self._statuses.get(sender, status)
        battery = earlier.battery if status.battery is None else status.battery
        # A last will knows nothing of what was wrong.
        self._statuses[sender] = replace(status if status.online else earlier, battery=battery)

    def _add_record(self, report: Report, fields: dict[str, Any]) -> list[Problem]:
        if report.patient is None:
            return [Problem("the device has no patient")]
        good, problems = check_record(fields)
        record = self._records.get((report.device, report.patient), {}) | good
        if len(record) > MAX_FIELDS:
            return [Problem(f"a record holds at most {MAX_FIELDS} fields")]
        self._records[report.device, report.patient] = record
        return [Problem(reason) for reason in problems[:MAX_PROBLEMS]]

    def apply(self, connection: Connection, present: Container[str | None], now: int) -> None:
        if records := {sender: record for sender, record in self._records.items() if sender[1] in present}:
            register = Register(connection, now, {patient for _, patient in records})
            for (device, patient), record in records.items():
                register.change(Actor(f"(device {device})", Role.ADMIN), patient, Checked({"record": record}))
            register.save()
        if not self._statuses:
            return
        # Thousands of devices can return at once, and the engine waits for this transaction.
        rows = [
            {"device": sender[0], "online": self._online[sender], "status_time": now, "charge": status.battery}
            for sender, status in self._statuses.items()
        ]
        connection.execute(_NOTE_STATUS, rows)
        raised = defaultdict(list)
        for alarm in connection.execute(_OPEN_REPORTED):
            raised[alarm.device].append(alarm)
        for sender, status in self._statuses.items():
            if status.online and sender[1] in present:
                _apply_problems(connection, sender, status, raised[sender[0]], now)


def _decode_status(payload: bytes) -> Status:
    # The bare word is what most firmware sends as its last will.
    if payload in (b"online", b"offline"):
        return Status(online=payload == b"online")
    return msgspec.json.decode(payload, type=Status)


def _apply_problems(
    connection: Connection, sender: Sender, status: Status, raised: Sequence[Row[Any, Any, Any]], now: int
) -> None:
    device, patient = sender
    wanted = {printable(code): (printable(text), Priority.MEDIUM) for code, text in status.problems.items()}
    if status.battery is not None and status.battery < LOW_BATTERY:
        wanted["battery"] = (f"its battery is down to {status.battery:.0f}%", Priority.LOW)
    for alarm in raised:
        code = alarm.cause.removeprefix(_REPORTED)
        if alarm.patient != patient or (code not in wanted and (code != "battery" or status.battery is not None)):
            set_fault(connection, alarm.cause, None, now, patient=alarm.patient, device=device)
    for code, (text, priority) in wanted.items():
        reason = f"Device {device}: {text}"
        set_fault(connection, _REPORTED + code, reason, now, priority=priority, patient=patient, device=device)
