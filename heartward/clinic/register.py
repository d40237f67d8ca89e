"""Writes admissions and changes to patients. Any number take the same few statements, since alarms wait for them."""

from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, insert, select, update

from heartward.clinic import audit
from heartward.clinic.access import DEFAULT_TEAM, Actor, Role, check_id
from heartward.clinic.plans import Version, add_plans
from heartward.core.errors import ConflictError, InputError, NotFoundError
from heartward.core.plans import parse_plan
from heartward.storage.alarms import rows_among
from heartward.storage.changes import next_revision
from heartward.storage.tables.patients import patients, tombstones
from heartward.storage.tables.staff import teams

_BLANK: dict[str, Any] = {"name": "", "bed": "", "phone": "", "at_home": False, "record": {}}
_DETAILS = select(patients.c.id, patients.c.team, *(patients.c[name] for name in _BLANK))
_UPDATE = update(patients).where(patients.c.id == bindparam("patient"))


class Checked(NamedTuple):
    """Details that are sound in themselves, as `patients.check_details` leaves them."""

    values: Mapping[str, Any]


class Register:
    """The patients with these `ids`. `admit` and `change` refuse at once, and write nothing until `save`."""

    def __init__(self, connection: Connection, now: int, ids: Collection[str]) -> None:
        self._connection, self._now = connection, now
        self._known = {row.id: row._asdict() for row in rows_among(connection, _DETAILS, patients.c.id, ids)}
        unknown = [patient for patient in ids if patient not in self._known]
        erased = rows_among(connection, select(tombstones.c.patient), tombstones.c.patient, unknown)
        self._erased = {row.patient for row in erased}
        self._teams = set(connection.scalars(select(teams.c.id)))
        self._plans: dict[str, Version] = {}
        self._changed: set[str] = set()
        self._notes: list[audit.Line] = []

    def shows(self, actor: Actor, patient: str) -> bool:
        return patient in self._known and actor.sees(self._known[patient]["team"])

    def admit(self, actor: Actor, patient: str, details: Checked, plan: str) -> None:
        actor.require(Role.CLINICIAN)
        if check_id("patient", patient) in self._known:
            raise ConflictError(f"patient {patient!r} exists already")
        if patient in self._erased:
            raise ConflictError(f"patient {patient!r} was erased, and the id cannot be used again")
        team = DEFAULT_TEAM if actor.sees(DEFAULT_TEAM) else min(actor.teams, default=DEFAULT_TEAM)
        row = self._joined(actor, _BLANK | {"id": patient, "team": team}, details)
        parse_plan(plan)
        self._known[patient], self._plans[patient] = row, Version(patient, 1, plan, actor.user, self._now)
        self._notes.append(audit.Line(self._now, actor.user, "admit", patient))

    def change(self, actor: Actor, patient: str, details: Checked) -> None:
        actor.require(Role.CLINICIAN)
        if not self.shows(actor, patient):
            raise NotFoundError(f"there is no patient {patient!r}")
        old = self._known[patient]
        new = self._known[patient] = self._joined(actor, old, details)
        if changed := [field for field in details.values if new[field] != old[field]]:
            self._changed.add(patient)
            self._notes.append(audit.Line(self._now, actor.user, "change patient", patient, ", ".join(changed)))

    def _joined(self, actor: Actor, old: Mapping[str, Any], details: Checked) -> dict[str, Any]:
        new = {**old, **details.values}
        if not actor.sees(new["team"]) or new["team"] not in self._teams:
            raise InputError(f"{actor.user} has no team {new['team']!r}")
        record = old["record"] | new["record"]
        return new | {"record": {name: value for name, value in record.items() if value is not None}}

    def save(self) -> None:
        """Once, in the transaction that it was made in."""
        touched = [*self._plans, *sorted(self._changed - self._plans.keys())]
        if not touched:
            return
        first = next_revision(self._connection, len(touched)) - len(touched) + 1
        rows = [self._known[patient] | {"revision": revision} for revision, patient in enumerate(touched, first)]
        if admitted := rows[: len(self._plans)]:
            self._connection.execute(insert(patients), [row | {"admitted": self._now} for row in admitted])
            add_plans(self._connection, list(self._plans.values()))
        if changed := rows[len(self._plans) :]:
            self._connection.execute(_UPDATE, [{"patient": row.pop("id"), **row} for row in changed])
        audit.note_all(self._connection, self._notes)
