"""Whether readings can become alarms, and which parts are alive."""

import hmac

from sqlalchemy import Connection, select

from heartward.core.clock import SECOND
from heartward.core.errors import UnavailableError
from heartward.storage.database import upsert
from heartward.storage.site import Site
from heartward.storage.tables.alarms import alarms
from heartward.storage.tables.stream import heartbeats, partitions

PARTS = ("ingest", "engine", "history", "oncall", "models", "web")
HEARTBEAT_EVERY = 3 * SECOND
STALLED_AFTER = 15 * SECOND
DISK_LOW_BYTES = 500 * 10**6
BROKER_FAULT = "broker"


def beat(connection: Connection, part: str, now: int, address: str | None = None) -> None:
    upsert(connection, heartbeats, [{"part": part, "time": now, "address": address}])


def parts_heard_since(connection: Connection, time: int) -> set[str]:
    return set(connection.scalars(select(heartbeats.c.part).where(heartbeats.c.time >= time)))


def silent_parts(connection: Connection, now: int) -> list[str]:
    alive = parts_heard_since(connection, now - STALLED_AFTER)
    return [part for part in PARTS if part not in alive]


def stalled_partitions(connection: Connection, now: int) -> list[int]:
    """Those with no recent tick committed. A tick has passed through ingest, the log, the engine and the database."""
    stalled = select(partitions.c.number).where(partitions.c.tick < now - STALLED_AFTER)
    return list(connection.scalars(stalled.order_by(partitions.c.number)))


def running_address(site: Site, part: str) -> str | None:
    """Where a live part says that it listens. `serve`'s options can put it elsewhere than the settings do."""
    alive = (heartbeats.c.part == part, heartbeats.c.time >= site.now() - STALLED_AFTER)
    with site.database.read() as connection:
        address: str | None = connection.scalar(select(heartbeats.c.address).where(*alive))
    return address


def mqtt_address(site: Site) -> str:
    return running_address(site, "ingest") or site.settings.mqtt.address


def model_token(site: Site) -> str:
    return site.settings.models.token or hmac.new(site.secret.encode(), b"models", "sha256").hexdigest()


def model_service(site: Site) -> tuple[str, str]:
    """Its URL and bearer token. The `models` part gives its address with its heartbeat."""
    url = site.settings.models.url
    if url is None:
        with site.database.read() as connection:
            url = connection.scalar(select(heartbeats.c.address).where(heartbeats.c.part == "models"))
    if url is None:
        raise UnavailableError("the model service has not started")
    return url.rstrip("/"), model_token(site)


def why_not_ready(connection: Connection, now: int) -> str | None:
    """None while readings can become alarms."""
    if stalled := stalled_partitions(connection, now):
        return f"no recent tick is committed in partitions {', '.join(map(str, stalled))}"
    broker = select(alarms.c.reason).where(alarms.c.end.is_(None), alarms.c.cause == BROKER_FAULT)
    reason: str | None = connection.scalar(broker)
    return reason
