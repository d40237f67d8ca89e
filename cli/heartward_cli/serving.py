"""What `serve` and `demo` share: starting an installation's parts, and knowing when they are ready."""

import asyncio
import os
import socket
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import structlog

from heartward.clinic.listeners import fixed_ports, listen
from heartward.clinic.upgrading import upgrade
from heartward.core.errors import InputError, UnavailableError
from heartward.storage import checks
from heartward.storage.health import PARTS, parts_heard_since, stalled_partitions
from heartward.storage.retrying import until_done
from heartward.storage.settings.stores import MqttSettings
from heartward.storage.site import Site
from heartward_cli.logs import configure_logs
from heartward_cli.supervisor import Supervisor

log = structlog.get_logger()


def site_on_ports(home: Path, http_port: int | None, mqtt_port: int | None) -> Site:
    """The ports become settings of this process and of its parts."""
    for name, port in (("WEB", http_port), ("MQTT", mqtt_port)):
        if port is not None:
            os.environ[f"HEARTWARD_{name}__PORT"] = str(port)
    return Site(home)


def chosen_parts(only: str | None) -> Sequence[str]:
    if only is None:
        return PARTS
    parts = list(dict.fromkeys(part.strip().lower().replace("-", "") for part in only.split(",")))
    if unknown := [part for part in parts if part not in PARTS]:
        raise InputError(f"--only: there is no part {unknown[0]!r}; choose from {', '.join(PARTS)}")
    return parts


def start(site: Site, parts: Sequence[str]) -> Supervisor:
    configure_logs("supervisor")
    _check_ports(site, parts)
    _check_stores(site, parts)
    return Supervisor(site.home, parts)


def _check_ports(site: Site, parts: Sequence[str]) -> None:
    """Before anything starts: what holds them may be this installation, whose heartbeats would pass for ours."""
    for part, port in fixed_ports(site.settings).items():
        if part in parts:
            listen(*port).close()


def _check_stores(site: Site, parts: Sequence[str]) -> None:
    """A wrong setting stops the start. A server that is only down does not: it may be starting too."""

    def prepare_database() -> None:
        checks.check_database(site)
        upgrade(site)

    asyncio.run(until_done("reach the database", partial(asyncio.to_thread, prepare_database)))
    needed: dict[Callable[[Site], str], set[str]] = {
        checks.check_log: {"ingest", "engine", "history", "web"},
        checks.check_history: {"history", "web"},
        checks.check_board: {"web"},
    }
    if "ingest" in parts and site.settings.mqtt.url != "builtin:":
        from heartward_stream.ingest.subscriber import check_broker

        needed[check_broker] = {"ingest"}
    for check, users in needed.items():
        try:
            if users.intersection(parts):
                check(site)
        except UnavailableError as error:
            log.warning("starting without a store, for now", error=str(error))


def wait_until_ready(site: Site, supervisor: Supervisor, parts: Sequence[str]) -> bool:
    """Until the parts have started and a new tick is committed everywhere. False if asked to stop first."""
    while supervisor.watch():
        try:
            with site.database.read() as connection:
                started = parts_heard_since(connection, supervisor.started).issuperset(parts)
                judging = "engine" not in parts or not stalled_partitions(connection, site.now())
        except UnavailableError:
            continue  # the parts log why
        if started and judging and ("ingest" not in parts or _accepts_devices(site.settings.mqtt)):
            return True
    return False


def _accepts_devices(mqtt: MqttSettings) -> bool:
    if mqtt.url == "builtin:":
        try:
            socket.create_connection((mqtt.host, mqtt.port), timeout=1).close()
        except OSError:
            return False
    return True
