"""Copies both logs into history. Writes can be repeated, so positions are saved only now and then."""

import asyncio
import time
from collections.abc import Mapping

from sqlalchemy import select

from heartward.core.alarms import Priority
from heartward.core.clock import MINUTE
from heartward.core.errors import InputError, UnavailableError
from heartward.core.records import Erasure, Record
from heartward.storage.alarms import set_fault
from heartward.storage.database import upsert
from heartward.storage.history import HistoryRecord
from heartward.storage.log import Entry, Log, LogName, PositionLostError
from heartward.storage.log.codec import decode
from heartward.storage.site import Site
from heartward.storage.tables.stream import history_positions
from heartward_stream.erased import load_erased, without

SAVE_SECONDS = 3.0
WRITE_ROWS = 100_000
FAILING_FOR = MINUTE
# Between writes: short on a small ward, and longer on a large one, where fewer and larger writes cost less.
SHORTEST_PAUSE_SECONDS = 0.15
LONGEST_PAUSE_SECONDS = 1.0
PAUSE_SECONDS_A_ROW = 0.002

Positions = dict[LogName, dict[int, int]]


class Archive:
    def __init__(self, site: Site, logs: Mapping[LogName, Log]) -> None:
        self._site = site
        self._logs = logs
        self._positions: Positions = {name: dict.fromkeys(range(site.partitions), 0) for name in logs}
        self._erased: set[str] = set()
        self._saved_at = 0.0
        self._written_at = site.now()
        self._fault_may_be_open = True

    def load(self) -> None:
        with self._site.database.read() as connection:
            for row in connection.execute(select(history_positions)):
                self._positions[row.log][row.partition] = row.position
            self._erased = load_erased(connection)

    async def turn(self) -> None:
        started = time.monotonic()
        positions = {name: dict(each) for name, each in self._positions.items()}
        records, caught_up = list[Record](), True
        for name in self._logs:
            caught_up &= await self._gather(name, positions[name], records)
        await asyncio.to_thread(self._write_or_tell, records)
        self._positions = positions
        if started - self._saved_at >= SAVE_SECONDS:
            await asyncio.to_thread(self._save)
            self._saved_at = started
        if caught_up:
            pause = PAUSE_SECONDS_A_ROW * sum(map(_rows, records))
            await asyncio.sleep(min(max(pause, SHORTEST_PAUSE_SECONDS), LONGEST_PAUSE_SECONDS))

    async def _gather(self, name: LogName, positions: dict[int, int], records: list[Record]) -> bool:
        """Add the log's next records, and advance `positions`. Returns whether it reached the end."""
        ends = {partition: bounds.end for partition, bounds in (await self._logs[name].bounds()).items()}
        rows = 0
        while rows < WRITE_ROWS:
            if all(positions[partition] >= end for partition, end in ends.items()) and (rows or positions == ends):
                return True
            try:
                entries = await self._logs[name].read(positions, SHORTEST_PAUSE_SECONDS)
            except PositionLostError as lost:
                await self._report(f"History has a gap: in the {name} log, its {lost}.")
                positions[lost.partition] = lost.bounds.first
                continue
            if not entries:
                return True
            for entry in entries:
                positions[entry.partition] = entry.offset + 1
                record = await self._open(name, entry)
                rows += _rows(record)
                if isinstance(record, HistoryRecord | Erasure):
                    records.append(record)
        return False

    async def _open(self, name: LogName, entry: Entry) -> Record | None:
        try:
            return decode(entry.body)
        except InputError as error:
            where = f"record {entry.offset} of partition {entry.partition} in the {name} log"
            await self._report(f"History has a gap at {where}: {error}.")
            return None

    async def _report(self, reason: str) -> None:
        def report() -> None:
            with self._site.database.write() as connection:
                set_fault(connection, "history_gap", reason, self._site.now())

        await asyncio.to_thread(report)

    def _write_or_tell(self, records: list[Record]) -> None:
        """A store can refuse writes for good while this part looks healthy, as InfluxDB does after a full disk."""
        try:
            self._write(records)
        except UnavailableError as error:
            if self._site.now() - self._written_at > FAILING_FOR:
                self._set_failing(f"History cannot be written, so the logs are growing. {error}")
            raise
        if records:
            self._written_at = self._site.now()
            if self._fault_may_be_open:
                self._set_failing(None)

    def _set_failing(self, reason: str | None) -> None:
        self._fault_may_be_open = True
        with self._site.database.write() as connection:
            set_fault(connection, "history_failing", reason, self._site.now(), priority=Priority.MEDIUM)
        self._fault_may_be_open = reason is not None

    def _write(self, records: list[Record]) -> None:
        erasing = {record.patient for record in records if isinstance(record, Erasure)}
        self._erased |= erasing
        kept = (without(self._erased, record) for record in records) if self._erased else records
        self._site.history.write([record for record in kept if isinstance(record, HistoryRecord)])
        for patient in erasing:
            self._site.history.erase(patient)

    def _save(self) -> None:
        rows = [
            {"log": name, "partition": partition, "position": position}
            for name, positions in self._positions.items()
            for partition, position in positions.items()
        ]
        with self._site.database.write() as connection:
            upsert(connection, history_positions, rows)


def _rows(record: Record | None) -> int:
    return 1 + len(getattr(record, "times", ()))
