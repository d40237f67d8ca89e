"""History in a SQLite file.

New points land in `recent`, one row for each write and shard of patients. When a shard has enough of them they are
merged into `blocks`: for each series, compressed runs of points that never overlap in time.
"""

import sqlite3
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from heartward.core.clock import HOUR
from heartward.core.signals import FACTS, Signal
from heartward.core.summaries import Summaries, regroup, summarise
from heartward.storage.history import HistoryRecord, Points
from heartward.storage.history.blocks import unpack
from heartward.storage.history.series import lay_out
from heartward.storage.history.sqlite_merging import (
    EVERYTHING,
    NAME_BITS,
    POINT,
    between,
    blocks_within,
    distinct,
    grouped,
    insert_blocks,
    merge_shard,
    plausible_ranges,
    recent_points,
)
from heartward.storage.log import partition_of
from heartward.storage.sqlite_files import SqliteFile

VERSION = 1
SHARDS = 32
MERGE_ROWS = 300
MERGE_POINTS = 300_000
# For each source in the shard. A waiting point takes 24 bytes, and a packed one about 1.
SOURCE_POINTS = 500

_SCHEMA = """
CREATE TABLE IF NOT EXISTS sources (
    id INTEGER PRIMARY KEY AUTOINCREMENT, patient TEXT NOT NULL, device TEXT NOT NULL, UNIQUE (patient, device)
);
CREATE TABLE IF NOT EXISTS names (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE);
CREATE TABLE IF NOT EXISTS recent (shard INTEGER NOT NULL, size INTEGER NOT NULL, points BLOB NOT NULL);
CREATE INDEX IF NOT EXISTS recent_by_shard ON recent (shard, size);
CREATE TABLE IF NOT EXISTS blocks (
    series INTEGER NOT NULL, first INTEGER NOT NULL, last INTEGER NOT NULL, size INTEGER NOT NULL,
    hours BLOB, plausible_hours BLOB, points BLOB NOT NULL, PRIMARY KEY (series, last)
)"""


class SqliteHistory:
    def __init__(self, path: Path) -> None:
        self._file = SqliteFile(path, "history.url", VERSION, _SCHEMA)
        self._sources: dict[tuple[str, str], tuple[int, int]] = {}
        self._crowds: Counter[int] = Counter()
        """How many of those sources each shard has."""
        self._sifted: tuple[object, NDArray[np.void]] = (None, np.empty(0, POINT))

    def check(self) -> str:
        with self._file.transaction() as connection:
            connection.execute("SELECT 1 FROM blocks LIMIT 1").fetchall()
        return "SQLite"

    def write(self, records: Sequence[HistoryRecord]) -> None:
        batch = lay_out(records)
        if not len(batch.times):
            return
        with self._file.transaction(write=True) as connection:
            new = {pair: _add_source(connection, *pair) for pair in batch.sources if pair not in self._sources}
            source, shard = np.array([self._sources.get(pair) or new[pair] for pair in batch.sources]).T
            names = dict(connection.execute("SELECT name, id FROM names"))
            for name in batch.names:
                if name not in names:
                    names[name] = connection.execute("INSERT INTO names (name) VALUES (?)", (name,)).lastrowid
            points = np.empty(len(batch.times), POINT)
            name_ids = np.array([names[name] for name in batch.names])
            points["series"] = source[batch.source] << NAME_BITS | name_ids[batch.name]
            points["time"], points["value"] = batch.times, batch.values
            self._crowds.update(number for _, number in new.values())
            query = "SELECT shard, count(*), sum(size) FROM recent GROUP BY shard"
            waiting = {number: (rows, size) for number, rows, size in connection.execute(query)}
            for number, part in grouped(points, shard.astype(np.uint8)[batch.source]):
                rows, size = waiting.get(number, (0, 0))
                room = min(MERGE_POINTS, SOURCE_POINTS * self._crowds[number])
                # Shards fill at the same pace. Thresholds that differ keep them from all merging in one write.
                if max((rows + 1) / MERGE_ROWS, (size + len(part)) / room) >= 1 + number / (4 * SHARDS):
                    merge_shard(connection, number, part)
                else:
                    connection.execute("INSERT INTO recent VALUES (?, ?, ?)", (number, len(part), part.tobytes()))
        self._sources |= new

    def read(self, patient: str, series: str, start: int, end: int, limit: int | None = None) -> Points:
        parts, devices = [(np.empty(0, np.int64), np.empty(0))], [""]
        with self._file.transaction() as connection:
            for device, key, recent in self._series(connection, patient, series):
                runs, size = [(recent["time"], recent["value"])], 0
                for (block,) in blocks_within(connection, "points", key, start, end):
                    runs.append(between(*unpack(block), start, end))
                    size += len(runs[-1][0])
                    if limit is not None and size >= limit:
                        break
                parts.append(between(*distinct(runs[1:] + runs[:1]), start, end))
                devices.append(device)
        times, values = (np.concatenate(column) for column in zip(*parts, strict=True))
        owners = np.repeat(np.array(devices, object), [len(part[0]) for part in parts])
        order = np.argsort(times, kind="stable")[:limit]
        return Points(times[order], values[order], owners[order].tolist())

    def last_before(self, patient: str, series: str, time: int) -> float | None:
        runs = [(np.empty(0, np.int64), np.empty(0))]
        with self._file.transaction() as connection:
            for _, key, recent in self._series(connection, patient, series):
                query = "SELECT points FROM blocks WHERE series = ? AND first < ? ORDER BY last DESC LIMIT 1"
                runs += [unpack(block) for (block,) in connection.execute(query, (key, time))]
                runs.append((recent["time"], recent["value"]))
        values = between(*distinct(runs), 0, time)[1]
        return float(values[-1]) if len(values) else None

    def summarise(
        self, patient: str, signal: Signal, start: int, end: int, step: int, *, plausible_only: bool
    ) -> Summaries:
        within = FACTS[signal].plausible if plausible_only else EVERYTHING
        columns = f"first, last, {'plausible_hours' if plausible_only else 'hours'}, rowid"
        parts = [summarise(np.empty(0, np.int64), np.empty(0), step, within)]
        whole_hours = []
        with self._file.transaction() as connection:
            for _, key, recent in self._series(connection, patient, signal):
                runs = []
                recent_from = recent["time"].min(initial=end)
                for first, last, hours, row in blocks_within(connection, columns, key, start, end):
                    if hours is not None and step % HOUR == 0 and start <= first and last < recent_from:
                        whole_hours.append(hours)
                        continue
                    run = unpack(connection.execute("SELECT points FROM blocks WHERE rowid = ?", (row,)).fetchone()[0])
                    if last < recent_from:
                        parts.append(summarise(*between(*run, start, end), step, within))
                    else:
                        runs.append(run)
                runs.append((recent["time"], recent["value"]))
                parts.append(summarise(*between(*distinct(runs), start, end), step, within))
        hour, number, *rest = np.frombuffer(b"".join(whole_hours), "<f8").reshape(-1, len(Summaries._fields)).T
        parts.append(Summaries(hour.astype(np.int64), number.astype(np.int64), *rest))
        return regroup(Summaries._make(np.concatenate(column) for column in zip(*parts, strict=True)), step)

    def _series(
        self, connection: sqlite3.Connection, patient: str, name: str
    ) -> Iterator[tuple[str, int, NDArray[np.void]]]:
        """For each of the patient's devices: the series' key, and its points that are not yet in blocks."""
        found = connection.execute(
            "SELECT device, sources.id << ? | names.id FROM sources, names WHERE patient = ? AND name = ?"
            " ORDER BY device",
            (NAME_BITS, patient, str(name)),
        ).fetchall()
        for device, key in found:
            recent = self._recent_points(connection, patient)
            yield device, key, recent[recent["series"] == key]

    def _recent_points(self, connection: sqlite3.Connection, patient: str) -> NDArray[np.void]:
        """A chart or an assessment reads many series of one patient, and sifts the shard for only the first."""
        # The first count moves with other connections' writes, and the second with this one's.
        state = (patient, connection, *connection.execute("PRAGMA data_version").fetchone(), connection.total_changes)
        sifted_at, points = self._sifted
        if state != sifted_at:
            shard = recent_points(connection, partition_of(patient, SHARDS))
            own = [source for (source,) in connection.execute("SELECT id FROM sources WHERE patient = ?", (patient,))]
            points = shard[np.isin(shard["series"] >> NAME_BITS, own, kind="sort")]
            self._sifted = state, points
        return points

    def erase(self, patient: str) -> None:
        with self._file.transaction(write=True) as connection:
            sources = connection.execute("SELECT id FROM sources WHERE patient = ?", (patient,)).fetchall()
            if sources:
                merge_shard(connection, partition_of(patient, SHARDS))
            for (source,) in sources:
                keys = (source << NAME_BITS, source + 1 << NAME_BITS)
                connection.execute("DELETE FROM blocks WHERE series >= ? AND series < ?", keys)
            connection.execute("DELETE FROM sources WHERE patient = ?", (patient,))
        self._sources = {pair: found for pair, found in self._sources.items() if pair[0] != patient}

    def drop_before(self, time: int) -> None:
        for shard in range(SHARDS):
            with self._file.transaction(write=True) as connection:
                merge_shard(connection, shard)
        with self._file.transaction(write=True) as connection:
            connection.execute("DELETE FROM blocks WHERE last < ?", (time,))
            cut = connection.execute("DELETE FROM blocks WHERE first < ? RETURNING series, last, points", (time,))
            ranges = plausible_ranges(connection)
            for key, last, block in cut.fetchall():
                insert_blocks(connection, key, *between(*unpack(block), time, last + 1), ranges)

    def close(self) -> None:
        self._file.close()


def _add_source(connection: sqlite3.Connection, patient: str, device: str) -> tuple[int, int]:
    connection.execute("INSERT OR IGNORE INTO sources (patient, device) VALUES (?, ?)", (patient, device))
    query = "SELECT id FROM sources WHERE patient = ? AND device = ?"
    return connection.execute(query, (patient, device)).fetchone()[0], partition_of(patient, SHARDS)
