"""The whole installation's figures, read from the database at each scrape, so that any web worker gives the same."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import product
from typing import Any

import numpy as np
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector
from sqlalchemy import Connection, func, select

from heartward.core.alarms import Kind, Priority
from heartward.core.channels import News, Outcome
from heartward.core.clock import HOUR, SECOND
from heartward.core.errors import UnavailableError
from heartward.storage import health
from heartward.storage.paging import IS_PENDING
from heartward.storage.site import Site
from heartward.storage.tables.alarms import alarms, outbox
from heartward.storage.tables.devices import rejects
from heartward.storage.tables.oncall import escalation_alarms, page_log, pages
from heartward.storage.tables.patients import patients
from heartward.storage.tables.stream import changes, partitions

QUANTILES = (0.5, 0.9, 0.99)
RECENT = HOUR
_READY = ("ready", "1 while readings can become alarms.")
_COUNT = select(func.count())
_TOTALS = {
    ("patients", "Patients admitted."): _COUNT.where(patients.c.discharged.is_(None)),
    ("pending_changes", "Changes that the engine has yet to apply."): _COUNT.select_from(changes),
    ("outbox_events", "Alarm events that on-call has yet to act on."): _COUNT.select_from(outbox),
    ("pending_pages", "Pages that wait to be sent, or sent again."): _COUNT.where(IS_PENDING),
    ("rejects", "Rejects so far. It keeps rising after old ones are trimmed."): select(func.max(rejects.c.id)),
}


class Installation(Collector):
    def __init__(self, site: Site) -> None:
        self._site = site

    def collect(self) -> list[GaugeMetricFamily]:
        try:
            with self._site.database.read() as connection:
                now = self._site.now()
                return [*_monitoring(connection, now), *_paging(connection, now)]
        except UnavailableError:
            return [_gauge(*_READY, {(): 0})]


def _gauge(name: str, meaning: str, values: Mapping[Any, float], *labels: str) -> GaugeMetricFamily:
    """`values` is keyed by a tuple with one part for each label."""
    family = GaugeMetricFamily(f"heartward_{name}", meaning, labels=labels)
    for key, value in values.items():
        family.add_metric([str(part) for part in key], value)
    return family


def _monitoring(connection: Connection, now: int) -> Iterator[GaugeMetricFamily]:
    yield _gauge(*_READY, {(): health.why_not_ready(connection, now) is None})
    for (name, meaning), query in _TOTALS.items():
        yield _gauge(name, meaning, {(): connection.scalar(query) or 0})
    silent = health.silent_parts(connection, now)
    yield _gauge("part_up", "1 while its heartbeat is recent.", {(p,): p not in silent for p in health.PARTS}, "part")
    ticks = connection.execute(select(partitions.c.number, partitions.c.tick))
    lags = {(number,): (now - tick) / SECOND for number, tick in ticks}
    yield _gauge("lag_seconds", "The age of the last tick committed.", lags, "partition")
    groups = (alarms.c.kind, alarms.c.priority)
    rows = connection.execute(select(*groups, func.count()).where(alarms.c.end.is_(None)).group_by(*groups))
    counts = dict.fromkeys(product(Kind, Priority), 0) | {(kind, priority): count for kind, priority, count in rows}
    yield _gauge("open_alarms", "Alarms that have not ended.", counts, "kind", "priority")


def _paging(connection: Connection, now: int) -> Iterator[GaugeMetricFamily]:
    oldest = connection.scalar(select(func.min(pages.c.created)).where(IS_PENDING))
    yield _gauge("oldest_pending_page_seconds", "0 when none is pending.", {(): (now - (oldest or now)) / SECOND})
    rows = connection.execute(select(page_log.c.outcome, func.count()).group_by(page_log.c.outcome))
    counts = {(outcome,): 0 for outcome in Outcome} | {(outcome,): count for outcome, count in rows}
    yield _gauge("page_log_entries", "Attempts to page, and pages held back, so far.", counts, "outcome")
    # As a join, SQLite would start from every page ever sent.
    first_sent = (
        select(func.min(pages.c.sent))
        .join_from(escalation_alarms, pages, pages.c.escalation == escalation_alarms.c.escalation)
        .where(escalation_alarms.c.alarm == alarms.c.id, pages.c.news == News.ALARM, pages.c.sent >= alarms.c.arrival)
        .scalar_subquery()
    )
    recent = select(alarms.c.priority, first_sent - alarms.c.arrival).where(alarms.c.start > now - RECENT)
    delays = defaultdict(list)
    for priority, delay in connection.execute(recent):
        if delay is not None:
            delays[priority].append(delay / SECOND)
    found = {(key, share): float(np.quantile(each, share)) for key, each in delays.items() for share in QUANTILES}
    meaning = "From the deciding reading's arrival to the first page sent, for the last hour's alarms."
    yield _gauge("first_page_seconds", meaning, found, "priority", "quantile")
