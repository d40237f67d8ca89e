"""Examines an installation, running or not, and says how to mend what is wrong. It changes nothing."""

import ctypes
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import closing
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import func, select

from heartward.clinic.certificates import AUTHORITY, RENEW_WITHIN, certificate_expiry
from heartward.clinic.listeners import fixed_ports, listen
from heartward.clinic.notices import why_no_channel
from heartward.core.clock import SECOND, iso
from heartward.core.errors import HeartwardError, InputError
from heartward.storage import checks, health
from heartward.storage.migrations import is_behind
from heartward.storage.settings import FILE_NAME
from heartward.storage.site import Site
from heartward.storage.tables.stream import heartbeats

GIGABYTE = 10**9
DISK_WARNING = 5 * GIGABYTE
CLOCK_TOLERANCE = 5 * SECOND
OTHER_STORES = {"log": checks.check_log, "history": checks.check_history, "board": checks.check_board}
_LOOPBACK = ("127.0.0.1", "::1", "localhost")
_TIME_ERROR = 5  # from adjtimex(2): the clock is not synchronised


class Verdict(StrEnum):
    OK = "ok"
    WARNING = "warning"
    FAULT = "fault"


class Finding(NamedTuple):
    check: str
    verdict: Verdict
    seen: str
    fix: str = ""


def examine(home: Path, check_broker: Callable[[Site], str]) -> list[Finding]:
    """`check_broker` is passed in, because the MQTT client belongs to ingest."""
    try:
        site = Site(home)
    except HeartwardError as error:
        return [Finding("settings", Verdict.FAULT, str(error), f"Correct {FILE_NAME}, or name the folder with --home.")]
    with closing(site):
        findings = [*_settings(site), _disk(site), _system_clock(), *_certificates(site)]
        findings.append(database := _store("database", site, checks.check_database))
        if database.verdict is Verdict.OK:
            findings.append(schema := _schema(site))
            if schema.verdict is Verdict.OK:
                findings += [
                    _store(name, site, check) for name, check in (OTHER_STORES | {"mqtt": check_broker}).items()
                ]
                findings += _service(site)
    return findings


def _settings(site: Site) -> Iterator[Finding]:
    yield Finding("settings", Verdict.OK, f"{site.home / FILE_NAME} is valid")
    if site.home.stat().st_mode & 0o007:
        yield Finding("privacy", Verdict.WARNING, f"any user can enter {site.home}", f"chmod 700 {site.home}")
    for table, listener in (("web", site.settings.web), ("mqtt", site.settings.mqtt)):
        if listener.host not in _LOOPBACK and listener.certificate is None:
            fix = "Run `heartward certificates HOST`, unless a proxy in front does TLS."
            yield Finding(f"{table}.host", Verdict.WARNING, f"it listens on {listener.host} without TLS", fix)
    if site.settings.web.host in ("0.0.0.0", "::") and not site.settings.web.public_url:
        seen = f"the links in pages lead to {site.settings.web.address}, which nobody else can open"
        yield Finding("web.public_url", Verdict.WARNING, seen, "Set it to the address that people use.")


def _disk(site: Site) -> Finding:
    free = min(shutil.disk_usage(path).free for path in (site.home, *filter(Path.exists, site.sqlite_files())))
    seen = f"{free / GIGABYTE:.1f} GB free"
    if free >= DISK_WARNING:
        return Finding("disk", Verdict.OK, seen)
    fix = "Free some space, move old backups away, or set history.keep_days. On a full disk, monitoring stops."
    return Finding("disk", Verdict.FAULT if free < health.DISK_LOW_BYTES else Verdict.WARNING, seen, fix)


def _system_clock() -> Finding:
    # A zeroed `struct timex` only asks.
    if sys.platform == "linux" and ctypes.CDLL(None).adjtimex(ctypes.create_string_buffer(512)) == _TIME_ERROR:
        return Finding("clock", Verdict.WARNING, "no time service keeps it right", "sudo timedatectl set-ntp true")
    return Finding("clock", Verdict.OK, "the system does not report it as unsynchronised")


def _certificates(site: Site) -> Iterator[Finding]:
    files = {f"{table}.certificate": getattr(site.settings, table).certificate for table in ("web", "mqtt")}
    if (site.home / AUTHORITY).exists():
        files["certificate authority"] = AUTHORITY
    fix = "Run `heartward certificates HOST`, or install a new one from your authority. Then restart."
    for check, file in files.items():
        if file is None:
            continue
        try:
            expiry = certificate_expiry(site.home / file)
        except (OSError, ValueError) as error:
            yield Finding(check, Verdict.FAULT, f"it cannot be read: {error}", fix)
            continue
        if (left := expiry - site.now()) > RENEW_WITHIN:
            yield Finding(check, Verdict.OK, f"valid until {iso(expiry)}")
        else:
            yield Finding(check, Verdict.WARNING if left > 0 else Verdict.FAULT, f"it expires at {iso(expiry)}", fix)


def _store(name: str, site: Site, check: Callable[[Site], str]) -> Finding:
    try:
        return Finding(name, Verdict.OK, check(site))
    except HeartwardError as error:
        return Finding(name, Verdict.FAULT, str(error), f"Start its server, or correct [{name}] in {FILE_NAME}.")


def _schema(site: Site) -> Finding:
    try:
        with site.database.read() as connection:
            behind = is_behind(connection)
    except HeartwardError as error:
        return Finding("version", Verdict.FAULT, str(error), "Install the right version, or correct database.url.")
    if behind:
        fix = "Start `heartward serve`: it takes a backup and upgrades."
        return Finding("version", Verdict.WARNING, "the database is from an older heartward", fix)
    return Finding("version", Verdict.OK, "the database's schema is this version's")


def _service(site: Site) -> Iterator[Finding]:
    with site.database.read() as connection:
        now = site.now()
        latest = connection.scalar(select(func.max(heartbeats.c.time))) or 0
        silent, unready = health.silent_parts(connection, now), health.why_not_ready(connection, now)
        unpaged = why_no_channel(connection, now)
    if latest > now + CLOCK_TOLERANCE:
        seen = f"a part's clock is {(latest - now) / SECOND:.0f} s ahead of this machine's, or this one was set back"
        yield Finding("clock", Verdict.FAULT, seen, "Give every machine the same time service.")
    if len(silent) == len(health.PARTS):
        yield Finding("server", Verdict.WARNING, "it is not running", f"heartward serve --home {site.home}")
        yield from _ports(site)
    elif silent or unready:
        seen = "; ".join(filter(None, [f"not running: {', '.join(silent)}" if silent else None, unready]))
        yield Finding("server", Verdict.FAULT, seen, "Read the server's log, and start every part.")
    else:
        yield Finding("server", Verdict.OK, "every part is running, and readings can become alarms")
    if unpaged:
        yield Finding("paging", Verdict.WARNING, unpaged, "Add a channel, then try it with `heartward oncall test`.")


def _ports(site: Site) -> Iterator[Finding]:
    for setting, host, port in fixed_ports(site.settings).values():
        try:
            listen(setting, host, port).close()
        except InputError as error:
            seen = str(error).removeprefix(f"{setting}: ")
            yield Finding(setting, Verdict.FAULT, seen, "Stop what holds the port, or choose another.")
