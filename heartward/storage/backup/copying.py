"""Copies one installation's stores into another's empty ones, of any kind.

The order makes a running installation's copy consistent. The database comes first and fixes each reader's position;
the logs are copied from there on; history comes last, and may be ahead, since writing to it again changes nothing.
"""

from collections.abc import Mapping
from contextlib import AsyncExitStack, closing
from pathlib import Path

from sqlalchemy import Connection, MetaData, Table, func, insert, select, update

from heartward.core.errors import ConflictError
from heartward.storage.backup.history import copy_history
from heartward.storage.database import Database
from heartward.storage.log import LOG_NAMES, Log, LogName
from heartward.storage.migrations import VERSIONS, current_version, migrate
from heartward.storage.settings.stores import DatabaseSettings
from heartward.storage.site import Site
from heartward.storage.sqlite_files import copy_file, flush_journal, path_of
from heartward.storage.tables.patients import tombstones
from heartward.storage.tables.stream import heartbeats, history_positions, partitions

ROWS_AT_ONCE = 2000
READ_SECONDS = 5
# Until the rest is there too, a copy must not pass for an installation that can be served.
_MARK_UNFINISHED = update(partitions).values(position=-1 - partitions.c.position)


async def copy_stores(source: Site, target: Site) -> None:
    _copy_database(source, target)
    with target.database.read() as new:
        judged = {
            number: -1 - position
            for number, position in new.execute(select(partitions.c.number, partitions.c.position))
        }
        archived = {(row.log, row.partition): row.position for row in new.execute(select(history_positions))}
    starts: dict[LogName, Mapping[int, int]] = {}
    async with AsyncExitStack() as stack:
        for name in LOG_NAMES:
            logs = [await site.open_log(name) for site in (source, target)]
            for log in logs:
                stack.push_async_callback(log.close)
            unread = {number: archived.get((name, number), 0) for number in judged}
            if name == "inputs":
                unread = {number: min(position, judged[number]) for number, position in unread.items()}
            await _copy_log(*logs, positions=unread)
            starts[name] = unread
    copy_history(source, target)
    with target.database.write() as new:
        _renumber(new, judged, starts)


def _copy_database(source: Site, target: Site) -> None:
    with source.database.read() as old:
        version = current_version(old)
    old_file, new_file = (_database_file(site) for site in (source, target))
    # A journal that is left from an earlier database would be applied to the copy.
    if version and old_file and new_file and not any(Path(f"{new_file}{end}").exists() for end in ("", "-wal")):
        _copy_database_file(old_file, new_file)
        return
    with target.database.write() as new:
        if current_version(new) is not None:
            raise ConflictError(f"the database of {target.home} is not empty; restore into a new folder or database")
        migrate(new, version or VERSIONS[-1])
        with source.database.read() as old:
            _copy_tables(old, new)
        new.execute(_MARK_UNFINISHED)


def _database_file(site: Site) -> Path | None:
    url = site.settings.database.url
    return path_of(url, site.home) if url.startswith("sqlite:///") else None


def _copy_database_file(source: Path, target: Path) -> None:
    """Many times quicker than row by row. The copy gets its name only once it is marked."""
    unmarked = target.with_name(f"{target.name}.copying")
    for end in ("", "-journal", "-wal", "-shm"):
        Path(f"{unmarked}{end}").unlink(missing_ok=True)
    copy_file(source, unmarked)
    with closing(Database(DatabaseSettings(url=f"sqlite:///{unmarked.name}"), unmarked.parent)) as copy:
        with copy.write() as connection:
            connection.execute(_MARK_UNFINISHED)
        flush_journal(unmarked)
    unmarked.rename(target)


def _copy_tables(old: Connection, new: Connection) -> None:
    """By reflection, so that it also works on an older schema, before an upgrade."""
    old_schema, new_schema = MetaData(), MetaData()
    new_schema.reflect(new)
    old_schema.reflect(old, only=list(new_schema.tables))
    for table in new_schema.sorted_tables:
        if table.name == "alembic_version":
            continue
        original = old_schema.tables[table.name]
        # A row that another in its table points to, such as a gateway, must be there first.
        own_keys = [key.parent for key in original.foreign_keys if key.column.table is original]
        query = select(original).execution_options(yield_per=ROWS_AT_ONCE)
        for rows in old.execute(query).mappings().partitions():
            new.execute(insert(table), [dict(row) | {key.name: None for key in own_keys} for row in rows])
        for key in own_keys:
            (identity,) = original.primary_key
            for name, value in old.execute(select(identity, key).where(key.is_not(None))).all():
                new.execute(update(table).where(table.c[identity.name] == name).values({key.name: value}))
        _continue_sequence(new, table)


def _continue_sequence(new: Connection, table: Table) -> None:
    if new.dialect.name == "postgresql" and (column := table.autoincrement_column) is not None:
        new.execute(select(func.setval(func.pg_get_serial_sequence(table.name, column.name), func.max(column))))


async def _copy_log(old: Log, new: Log, *, positions: Mapping[int, int]) -> None:
    if any(bounds.end for bounds in (await new.bounds()).values()):
        raise ConflictError("log.url names a log that is not empty; restore into a new folder, or under a new prefix")
    ends = {number: bounds.end for number, bounds in (await old.bounds()).items()}
    positions = dict(positions)
    while behind := {number: position for number, position in positions.items() if position < ends[number]}:
        entries = await old.read(behind, READ_SECONDS)
        await new.append([(entry.partition, entry.body) for entry in entries])
        positions |= {entry.partition: entry.offset + 1 for entry in entries}


def _renumber(new: Connection, judged: Mapping[int, int], starts: Mapping[LogName, Mapping[int, int]]) -> None:
    """The copied logs start at 0."""
    for number, position in judged.items():
        values = {"position": position - starts["inputs"][number], "tick": 0, "attempts": 0}
        new.execute(update(partitions).where(partitions.c.number == number).values(values))
        for name in LOG_NAMES:
            own = (history_positions.c.log == name, history_positions.c.partition == number)
            moved = history_positions.c.position - starts[name][number]
            new.execute(update(history_positions).where(*own).values(position=moved))
    new.execute(update(tombstones).values(inputs_end=None, outputs_end=None))
    new.execute(heartbeats.delete())
