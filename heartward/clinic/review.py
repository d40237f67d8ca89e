"""Figures on the burden of alarms, and on how they were answered."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Row, func, select

from heartward.clinic.access import Actor, visible
from heartward.core.alarms import Priority
from heartward.core.clock import DAY, SECOND
from heartward.core.errors import InputError
from heartward.storage.site import Site
from heartward.storage.tables.alarms import alarms
from heartward.storage.tables.patients import patients

NOISIEST = 10

_ALIKE = (alarms.c.patient, alarms.c.device, alarms.c.priority)
_CLOSED = alarms.c.closed_at.is_not(None)
_GROUPS = (
    select(
        *_ALIKE,
        func.count().label("alarms"),
        func.min(alarms.c.arrival).label("first"),
        func.count().filter(_CLOSED).label("closed"),
        func.count().filter(_CLOSED, alarms.c.real).label("real"),
        func.count().filter(_CLOSED, alarms.c.acted).label("acted"),
    )
    .join_from(alarms, patients)
    .group_by(*_ALIKE)
    .order_by(*_ALIKE)
)


@dataclass(frozen=True)
class Noisy:
    id: str
    name: str
    alarms: int


@dataclass(frozen=True)
class Review:
    alarms: int
    patient_days: float
    per_patient_day: float | None
    by_priority: dict[Priority, int]
    answered: int
    """Acknowledged, shelved or closed. The times run from the alarm's arrival to the first of these."""
    median_seconds_to_answer: float | None
    p90_seconds_to_answer: float | None
    closed: int
    share_real: float | None
    share_acted: float | None
    patients: list[Noisy]
    devices: list[Noisy]


def review(site: Site, actor: Actor, since: int, until: int, team: str | None = None) -> Review:
    """Of the patients' alarms that arrived from `since` up to `until`."""
    if until <= since:
        raise InputError("a review must end after it starts")
    theirs = [visible(actor), *([] if team is None else [patients.c.team == team])]
    within = (*theirs, alarms.c.arrival >= since, alarms.c.arrival < until)
    wait = select(alarms.c.first_answered - alarms.c.arrival).join_from(alarms, patients)
    with site.database.read() as connection:
        groups = connection.execute(_GROUPS.where(*within)).all()
        waits = sorted(connection.scalars(wait.where(*within, alarms.c.first_answered.is_not(None))).all())
        stays = connection.execute(select(*patients.c["id", "name", "admitted", "discharged"]).where(*theirs)).all()
    # A readmission overwrites the earlier stay, which is then known only to have spanned its alarms.
    first_alarm = {group.patient: group.first for group in sorted(groups, key=lambda group: -group.first)}
    last = min(until, site.now())
    spans = (
        min(stay.discharged or last, last) - max(min(stay.admitted, first_alarm.get(stay.id, last)), since)
        for stay in stays
    )
    days = sum(max(span, 0) for span in spans) / DAY
    names = {stay.id: stay.name for stay in stays}
    priorities, by_patient, by_device = (_count_by(column, groups) for column in ("priority", "patient", "device"))
    total, closed = by_patient.total(), sum(group.closed for group in groups)
    return Review(
        alarms=total,
        patient_days=days,
        per_patient_day=total / days if days else None,
        by_priority={priority: priorities[priority] for priority in reversed(Priority)},
        answered=len(waits),
        median_seconds_to_answer=_quantile_seconds(waits, 0.5),
        p90_seconds_to_answer=_quantile_seconds(waits, 0.9),
        closed=closed,
        share_real=sum(group.real for group in groups) / closed if closed else None,
        share_acted=sum(group.acted for group in groups) / closed if closed else None,
        patients=[Noisy(patient, names[patient], count) for patient, count in by_patient.most_common(NOISIEST)],
        devices=[Noisy(device, device, count) for device, count in by_device.most_common(NOISIEST)],
    )


def _count_by(column: str, groups: Sequence[Row[*tuple[Any, ...]]]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for group in groups:
        if key := getattr(group, column):
            counts[key] += group.alarms
    return counts


def _quantile_seconds(waits: Sequence[int], share: float) -> float | None:
    return max(waits[math.ceil(share * len(waits)) - 1], 0) / SECOND if waits else None
