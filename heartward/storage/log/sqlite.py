"""The log in a SQLite file."""

import asyncio
import fcntl
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

from heartward.core.clock import Clock
from heartward.storage.log import Bounds, Entry, PositionLostError
from heartward.storage.sqlite_files import SqliteFile

VERSION = 1
POLL_SECONDS = 0.02
# For each partition in one read.
READ_ENTRIES = 256
READ_BYTES = 1 << 17
TRIM_ENTRIES = 2000

_SCHEMA = """
CREATE TABLE IF NOT EXISTS bounds (partition INTEGER PRIMARY KEY, first INTEGER NOT NULL, next INTEGER NOT NULL);
CREATE TABLE IF NOT EXISTS entries (
    partition INTEGER NOT NULL, position INTEGER NOT NULL, time INTEGER NOT NULL, body BLOB NOT NULL,
    PRIMARY KEY (partition, position)
)"""


class SqliteLog:
    def __init__(self, path: Path, partitions: int, clock: Clock) -> None:
        path.parent.mkdir(exist_ok=True)
        self._path = path
        self._file = SqliteFile(path, "log.url", VERSION, _SCHEMA)
        self._empty = dict.fromkeys(range(partitions), Bounds(0, 0))
        self._clock = clock

    async def check(self) -> str:
        await self.bounds()
        return f"SQLite in {self._path.parent}"

    async def append(self, records: Sequence[tuple[int, bytes]]) -> None:
        if records:
            await asyncio.to_thread(self._append, records)

    def _append(self, records: Sequence[tuple[int, bytes]]) -> None:
        with self._file.transaction(write=True) as connection:
            ends = dict(connection.execute("SELECT partition, next FROM bounds"))
            now = self._clock()
            rows = []
            for partition, body in records:
                position = ends.get(partition, 0)
                ends[partition] = position + 1
                rows.append((partition, position, now, body))
            connection.executemany("INSERT INTO entries VALUES (?, ?, ?, ?)", rows)
            connection.executemany(
                "INSERT INTO bounds VALUES (?, 0, ?) ON CONFLICT DO UPDATE SET next = excluded.next", ends.items()
            )

    async def read(self, positions: Mapping[int, int], timeout: float) -> list[Entry]:
        deadline = time.monotonic() + timeout
        # A reader with a backlog must still let the loop's other tasks run.
        await asyncio.sleep(0)
        while not (entries := self._read(positions)) and time.monotonic() < deadline:
            await asyncio.sleep(POLL_SECONDS)
        return entries

    def _read(self, positions: Mapping[int, int]) -> list[Entry]:
        entries = []
        with self._file.transaction() as connection:
            rows = {row[0]: row[1:] for row in connection.execute("SELECT partition, first, next FROM bounds")}
            for partition, position in positions.items():
                first, end = rows.get(partition, (0, 0))
                if position == end:
                    continue
                if not first <= position < end:
                    raise PositionLostError(partition, position, Bounds(first, end))
                cursor = connection.execute(
                    "SELECT position, body FROM entries WHERE partition = ? AND position >= ?"
                    " ORDER BY position LIMIT ?",
                    (partition, position, READ_ENTRIES),
                )
                size = 0
                for offset, body in cursor:
                    entries.append(Entry(partition, offset, body))
                    size += len(body)
                    if size >= READ_BYTES:
                        break
                cursor.close()
        return entries

    async def bounds(self) -> dict[int, Bounds]:
        with self._file.transaction() as connection:
            rows = connection.execute("SELECT partition, first, next FROM bounds").fetchall()
        return self._empty | {partition: Bounds(first, end) for partition, first, end in rows}

    async def trim(self, positions: Mapping[int, int], before: int) -> None:
        for partition, position in positions.items():
            while await asyncio.to_thread(self._trim_some, partition, position, before):
                # Leave the write lock free for a moment, so that trimming never holds up a reading.
                await asyncio.sleep(POLL_SECONDS)

    def _trim_some(self, partition: int, position: int, before: int) -> bool:
        with self._file.transaction(write=True) as connection:
            rows = connection.execute(
                "SELECT position, time FROM entries WHERE partition = ? AND position < ? ORDER BY position LIMIT ?",
                (partition, position, TRIM_ENTRIES),
            ).fetchall()
            if not rows:
                return False
            first = next((offset for offset, appended in rows if appended >= before), rows[-1][0] + 1)
            connection.execute("DELETE FROM entries WHERE partition = ? AND position < ?", (partition, first))
            connection.execute("UPDATE bounds SET first = ? WHERE partition = ?", (first, partition))
        return bool(first - rows[0][0] == TRIM_ENTRIES)

    async def join(self, group: str) -> "LockShare":
        return LockShare(self._path.with_name(f"{group}.lock"), frozenset(self._empty))

    async def close(self) -> None:
        self._file.close()


class LockShare:
    """Whoever holds a file's lock has every partition; other members stand by."""

    def __init__(self, path: Path, partitions: frozenset[int]) -> None:
        self._file = path.open("a")
        self._partitions = partitions

    async def partitions(self) -> frozenset[int]:
        try:
            fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return frozenset()
        return self._partitions

    async def close(self) -> None:
        self._file.close()
