"""What messages leave in the database: records, statuses, rejects and held readings."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import Connection, delete, insert, select

from heartward.clinic.device_news import News, Report, printable
from heartward.clinic.held import hold
from heartward.core.messages.problems import Problem
from heartward.core.records import Readings
from heartward.core.topics import Channel
from heartward.storage.alarms import rows_among
from heartward.storage.site import Site
from heartward.storage.tables.devices import rejects
from heartward.storage.tables.patients import patients

REJECTS_KEPT = 10_000
"""For each device, so that one noisy device cannot push out another's."""
EXCERPT_BYTES = 200
_TRIM_EVERY = 500


class Filing:
    def __init__(self, site: Site) -> None:
        self._site = site
        self._rejected: Counter[str] = Counter()

    def file(
        self, reports: Mapping[int, Report], problems: dict[int, list[Problem]], held: Sequence[Readings], arrival: int
    ) -> None:
        """Apply each report that has no `problems`, adding to them as it goes, and list them all as rejects."""
        news = News()
        for index, report in reports.items():
            if index not in problems and (found := news.add(report)):
                problems[index] = found
        rows = [_reject(report, each, arrival) for index, report in reports.items() for each in problems.get(index, ())]
        named = {report.patient for report in reports.values()} - {None}
        with self._site.database.write() as connection:
            # A patient may have been erased a moment ago.
            present = {None, *(row.id for row in rows_among(connection, select(patients.c.id), patients.c.id, named))}
            rows = [row for row in rows if row["patient"] in present]
            news.apply(connection, present, arrival)
            for readings in held:
                if reason := hold(connection, readings):
                    report = Report(readings.devices[0], readings.patients[0], Channel.VITALS, b"")
                    rows.append(_reject(report, Problem(reason), arrival))
            if rows:
                connection.execute(insert(rejects), rows)
                self._trim(connection, Counter(row["device"] for row in rows))

    def _trim(self, connection: Connection, added: Counter[str]) -> None:
        for device, count in added.items():
            before = self._rejected[device]
            self._rejected[device] += count
            if not before or before // _TRIM_EVERY != (before + count) // _TRIM_EVERY:
                own = rejects.c.device == device
                newest_dropped = select(rejects.c.id).where(own).order_by(rejects.c.id.desc()).offset(REJECTS_KEPT)
                connection.execute(
                    delete(rejects).where(own, rejects.c.id <= newest_dropped.limit(1).scalar_subquery())
                )


def _reject(report: Report, problem: Problem, arrival: int) -> dict[str, Any]:
    return problem._asdict() | {
        "reason": printable(problem.reason),
        "arrival": arrival,
        "device": printable(report.device[:64]),
        "patient": report.patient,
        "excerpt": printable(report.payload[:EXCERPT_BYTES].decode(errors="replace")),
    }
