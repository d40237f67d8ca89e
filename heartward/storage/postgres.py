"""PostgreSQL, made to keep the promises that SQLite does."""

from typing import Any

import psycopg
import sqlalchemy
from psycopg.abc import Buffer
from psycopg.types.string import StrDumperUnknown
from sqlalchemy import URL, Connection, Engine, event, exc

from heartward.core.errors import InputError, UnavailableError
from heartward.storage.addresses import Address, RefusedError
from heartward.storage.sqlite_files import BUSY_SECONDS

OLDEST_VERSION = 14
FROZEN_SECONDS = 3
_WRITERS_LOCK = int.from_bytes(b"hwrd")

_BEGIN_READ = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
_BEGIN_WRITE = f"""
BEGIN ISOLATION LEVEL READ COMMITTED;
SET LOCAL lock_timeout = '1s';
SELECT pg_advisory_xact_lock({_WRITERS_LOCK});
SET LOCAL lock_timeout = '{BUSY_SECONDS}s';
SET LOCAL idle_in_transaction_session_timeout = '{BUSY_SECONDS}s'"""
# The idle time-out alone would miss a client that froze halfway through sending a batch of statements.
_END_FROZEN_WRITER = f"""
SELECT pg_terminate_backend(pid) FROM pg_locks JOIN pg_stat_activity USING (pid)
WHERE locktype = 'advisory' AND objid = {_WRITERS_LOCK} AND granted AND datname = current_database()
AND wait_event_type = 'Client' AND greatest(query_start, state_change) < now() - interval '{FROZEN_SECONDS}s'"""

# A server that vanishes without a word is given up after about ten seconds.
_CONNECTION = {
    "application_name": "heartward",
    "client_encoding": "utf8",
    "connect_timeout": "5",
    "keepalives_idle": "4",
    "keepalives_interval": "2",
    "keepalives_count": "3",
    "tcp_user_timeout": "10000",
}
# libpq gives no error code for a failure to connect.
_REFUSALS = {
    "password": "database.url",
    "pg_hba.conf": "database.url",
    "does not exist": "database.url",
    "certificate": "database.ca",
}


class _TextWithoutNul(StrDumperUnknown):
    """PostgreSQL's text cannot hold NUL, and a device's bad message must not stop the batch that it came in."""

    def dump(self, obj: str) -> Buffer | None:
        return super().dump(obj.replace("\0", "\ufffd"))


def create_engine(address: Address) -> Engine:
    ((host, port),) = address.hosts
    options = _CONNECTION | address.options
    if address.ca:
        options |= {"sslmode": "verify-full", "sslrootcert": str(address.ca)}
    try:
        psycopg.conninfo.make_conninfo(**options)
    except psycopg.ProgrammingError as error:
        raise InputError(f"database.url: {str(error).strip()}") from None
    user, password = address.user or None, address.password or None
    url = URL.create("postgresql+psycopg", user, password, host, port, address.name or None, options)
    # In autocommit, the driver leaves it to `begin` to open each transaction, which saves round trips.
    engine = sqlalchemy.create_engine(url, connect_args={"autocommit": True}, pool_pre_ping=True, hide_parameters=True)

    @event.listens_for(engine, "do_connect")
    def connect(dialect: object, record: object, _: object, parameters: dict[str, Any]) -> psycopg.Connection[Any]:
        return _connect(address, parameters)

    return engine


def _connect(address: Address, parameters: dict[str, Any]) -> psycopg.Connection[Any]:
    try:
        connection = psycopg.connect(**parameters)
    except psycopg.OperationalError as error:
        cause = str(error).splitlines()[0].rpartition("failed: ")[2]
        for sign, setting in _REFUSALS.items():
            if sign in cause:
                raise RefusedError(f"{setting}: PostgreSQL at {address.where}: {cause}") from None
        raise UnavailableError(f"database.url: cannot reach PostgreSQL at {address.where}: {cause}") from None
    version, encoding = connection.info.server_version // 10000, connection.info.parameter_status("server_encoding")
    if version < OLDEST_VERSION or encoding != "UTF8":
        connection.close()
        needed = f"heartward needs {OLDEST_VERSION} or later, with UTF8"
        raise address.refused("PostgreSQL", f"is version {version}, with {encoding}; {needed}")
    connection.adapters.register_dumper(str, _TextWithoutNul)
    return connection


def begin(connection: Connection, write: bool) -> None:
    if not write:
        connection.exec_driver_sql(_BEGIN_READ)
        return
    for _ in range(BUSY_SECONDS):
        try:
            connection.exec_driver_sql(_BEGIN_WRITE)
        except exc.OperationalError as error:
            if not isinstance(error.orig, psycopg.errors.LockNotAvailable):
                raise
            connection.exec_driver_sql("ROLLBACK")
            connection.exec_driver_sql(_END_FROZEN_WRITER)
        else:
            return
    raise UnavailableError(f"database.url: other writers kept the database busy for {BUSY_SECONDS} s")
