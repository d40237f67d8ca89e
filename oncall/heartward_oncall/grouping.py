"""Puts each alarm that is to be paged into an escalation: one that is under way, or a new one."""

import secrets
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from sqlalchemy import Connection, Row, insert, select, update

from heartward.core.alarms import Priority
from heartward.core.clock import MINUTE, SECOND
from heartward.storage.alarms import Values
from heartward.storage.database import upsert
from heartward.storage.tables.alarms import alarms
from heartward.storage.tables.oncall import escalation_alarms, escalations
from heartward_oncall.triage import Topic


class Timing(NamedTuple):
    quiet: int
    """The first page waits until no alarm has joined for this long,"""
    longest: int
    """but no longer than this in all."""
    joinable: int
    """For this long, more alarms join without a page of their own."""


_ONE_PATIENT = Timing(2 * SECOND, 10 * SECOND, 2 * MINUTE)
_MANY = Timing(3 * SECOND, 30 * SECOND, 5 * MINUTE)
_OUTAGE = Timing(10 * SECOND, 60 * SECOND, 5 * MINUTE)
TIMINGS = {
    Topic.URGENT: Timing(0, 0, 0),
    Topic.PATIENT: _ONE_PATIENT,
    Topic.SYSTEM: _ONE_PATIENT,
    Topic.LATE: _MANY,
    Topic.WORKLIST: _MANY,
    Topic.EQUIPMENT: _MANY,
    Topic.SILENCE: _OUTAGE,
}
GROUPED = "It joined a page that had just gone out, and is named in that page's next step."


class Subject(NamedTuple):
    topic: Topic
    team: str | None
    patient: str | None

    @classmethod
    def of(cls, alarm: Row[Any], topic: Topic) -> "Subject":
        return cls(topic, alarm.team, alarm.patient if topic in (Topic.URGENT, Topic.PATIENT) else None)


@dataclass
class _Group:
    id: int
    priority: Priority
    opened: int
    paged: bool = False
    patients: set[str] = field(default_factory=set)

    def takes(self, alarm: Row[Any]) -> bool:
        """A page that has gone out stands for no higher priority, and for no high alarm of someone it did not name."""
        priority = Priority(alarm.priority)
        named = priority is not Priority.HIGH or alarm.patient in self.patients
        return not self.paged or (priority.rank <= self.priority.rank and named)


class Grouper:
    """Serves one transaction."""

    def __init__(self, connection: Connection, now: int) -> None:
        self._connection, self._now = connection, now
        joinable = select(escalations).where(escalations.c.joinable_until > now)
        # Asked for this order, SQLite would go through every escalation there has been.
        rows = sorted(connection.execute(joinable), key=lambda row: row.id)
        self._stored = {Subject(Topic(row.topic), row.team, row.patient): row for row in rows}
        self._groups: dict[Subject, _Group | None] = {}
        self._gathering: dict[int, Values] = {}
        self._links: list[Values] = []

    def place(self, alarm: Row[Any], topic: Topic) -> Values:
        """Returns the alarm's columns to change."""
        for choice in (Topic.PATIENT, topic) if topic is Topic.EQUIPMENT else (topic,):
            group = None if choice is Topic.URGENT else self._group(Subject.of(alarm, choice))
            if group and group.takes(alarm):
                break
        else:
            group = self._open(Subject.of(alarm, topic), Priority(alarm.priority))
        if not group.paged and topic is not Topic.URGENT:
            group.priority = max(group.priority, Priority(alarm.priority), key=lambda priority: priority.rank)
            due = min(self._now + TIMINGS[choice].quiet, group.opened + TIMINGS[choice].longest)
            self._gathering[group.id] = {"priority": group.priority, "step_due": due, "review_at": due}
        self._links.append({"escalation": group.id, "alarm": alarm.id, "priority": alarm.priority})
        return {"escalation": group.id, "held": GROUPED if group.paged else None}

    def save(self) -> None:
        upsert(self._connection, escalation_alarms, self._links)
        for escalation, values in self._gathering.items():
            self._connection.execute(update(escalations).where(escalations.c.id == escalation), values)

    def _group(self, subject: Subject) -> _Group | None:
        if subject not in self._groups:
            self._groups[subject] = self._load(self._stored[subject]) if subject in self._stored else None
        return self._groups[subject]

    def _load(self, row: Row[Any]) -> _Group | None:
        """Whoever answered a page cannot know of later alarms, so an answered page takes no more."""
        if row.told is None:
            return _Group(row.id, Priority(row.priority), row.opened)
        listed = select(alarms.c.patient, alarms.c.escalation).join(escalation_alarms)
        members = self._connection.execute(listed.where(escalation_alarms.c.escalation == row.id)).all()
        if any(member.escalation != row.id for member in members):
            return None
        return _Group(row.id, Priority(row.priority), row.opened, True, {member.patient for member in members})

    def _open(self, subject: Subject, priority: Priority) -> _Group:
        now = self._now
        times = {
            "opened": now,
            "joinable_until": now + TIMINGS[subject.topic].joinable,
            "step_due": now,
            "review_at": now,
        }
        row = {"key": secrets.token_hex(12), "priority": priority, "steps": 0, **subject._asdict(), **times}
        added = self._connection.execute(insert(escalations).returning(escalations.c.id), row).scalar_one()
        group = self._groups[subject] = _Group(added, priority, now)
        return group
