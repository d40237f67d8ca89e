"""Transactions on SQLite or PostgreSQL."""

import sqlite3
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Engine, Table, create_engine, exc, make_url

from heartward.core.errors import UnavailableError
from heartward.storage import sqlite_files
from heartward.storage.addresses import cluster_extra, parse_address
from heartward.storage.settings.stores import DatabaseSettings


class Database:
    """Blocking: from a coroutine, call it through `asyncio.to_thread`.

    On either database a read sees one snapshot, and writes take turns, so reading and then writing is safe.
    """

    def __init__(self, settings: DatabaseSettings, home: Path) -> None:
        self._begin: Callable[[Connection, bool], None]
        if settings.url.startswith("sqlite:///"):
            self._engine, self._begin = _sqlite_engine(sqlite_files.path_of(settings.url, home)), _begin_sqlite
            return
        address = parse_address("database", settings, home)
        with cluster_extra("database.url"):
            from heartward.storage import postgres
        self._engine, self._begin = postgres.create_engine(address), postgres.begin

    def read(self) -> AbstractContextManager[Connection]:
        return self._transaction(write=False)

    def write(self) -> AbstractContextManager[Connection]:
        """Commits on leaving. It holds up every other writer, so wait for nothing inside it."""
        return self._transaction(write=True)

    @contextmanager
    def _transaction(self, *, write: bool) -> Iterator[Connection]:
        try:
            with self._engine.begin() as connection:
                self._begin(connection, write)
                yield connection
        except exc.DBAPIError as error:
            if not (error.connection_invalidated or isinstance(error, exc.OperationalError | exc.InterfaceError)):
                raise
            raise UnavailableError(f"database.url: {str(error.orig).splitlines()[0]}") from error
        except exc.TimeoutError as error:
            raise UnavailableError("database.url: every connection is busy") from error

    def close(self) -> None:
        self._engine.dispose()


def _sqlite_engine(path: Path) -> Engine:
    def connect() -> sqlite3.Connection:
        return sqlite_files.connect(path)

    return create_engine(make_url("sqlite://").set(database=str(path)), creator=connect, hide_parameters=True)


def _begin_sqlite(connection: Connection, write: bool) -> None:
    # Without its lock up front, a write after a read fails without waiting.
    connection.exec_driver_sql("BEGIN IMMEDIATE" if write else "BEGIN")


def upsert(connection: Connection, table: Table, rows: Sequence[Mapping[str, Any]]) -> None:
    """Insert the rows, replacing the given columns of those whose primary key exists."""
    if not rows:
        return
    statement = import_module(f"sqlalchemy.dialects.{connection.dialect.name}").insert(table)
    keys = [column.name for column in table.primary_key]
    replaced = {name: statement.excluded[name] for name in rows[0] if name not in keys}
    connection.execute(statement.on_conflict_do_update(index_elements=keys, set_=replaced), rows)
