"""What on-call and the clinic's actions share: the directory, the queue of pages and its log."""

import secrets
from collections import defaultdict
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, delete, func, insert, literal, select, update

from heartward.core.channels import Channel, ChannelKind, Outcome
from heartward.core.directory import Directory, Responder
from heartward.core.policies import Policy
from heartward.core.rotas import Rota, Span
from heartward.storage.database import upsert
from heartward.storage.site import Site
from heartward.storage.tables.alarms import alarms
from heartward.storage.tables.oncall import channels, overrides, page_log, pages, policies, rotas
from heartward.storage.tables.staff import memberships, users

SETTINGS_CHANNEL = "settings"
"""The id of the webhook that heartward.toml names."""
WORKING = {"failing_since": None, "failure": None, "stopped": False}
IS_PENDING = pages.c.due >= 0
"""SQLite uses the index for this, and not for IS NOT NULL."""


def load_channels(connection: Connection) -> dict[str, Channel]:
    rows = connection.execute(select(channels).order_by(channels.c.position)).mappings()
    return {row["id"]: Channel(**row)._replace(kind=ChannelKind(row["kind"])) for row in rows}


def load_directory(connection: Connection, now: int) -> Directory:
    staff = select(users.c.id, users.c.role, memberships.c.team).outerjoin(memberships).order_by(users.c.id)
    responders: dict[str, Responder] = {}
    for user, role, team in connection.execute(staff.where(~users.c.revoked, users.c.role != "viewer")):
        known = responders[user].teams if user in responders else frozenset()
        responders[user] = Responder(role == "admin", known | {team} if team else known)
    standing_in = defaultdict(list)
    for row in connection.execute(select(overrides).where(overrides.c.end > now).order_by(overrides.c.id)):
        standing_in[row.rota].append(Span(row.start, row.end, row.user))
    return Directory(
        responders,
        load_channels(connection),
        {name: Rota.model_validate(rota) for name, rota in connection.execute(select(rotas).order_by(rotas.c.id))},
        standing_in,
        {team: Policy.model_validate(policy) for team, policy in connection.execute(select(policies))},
    )


def adopt_settings(site: Site) -> None:
    """Make the webhook of heartward.toml a channel like any other, or remove it if the file names none."""
    wanted = site.settings.oncall
    with site.database.write() as connection:
        current = load_channels(connection).get(SETTINGS_CHANNEL)
        if not wanted.webhook_url:
            delete_channel(connection, SETTINGS_CHANNEL, site.now())
        elif current is None or (current.url, current.secret) != (wanted.webhook_url, wanted.webhook_secret):
            url, secret = wanted.webhook_url, wanted.webhook_secret
            upsert(
                connection,
                channels,
                [Channel(SETTINGS_CHANNEL, ChannelKind.WEBHOOK, url, secret, None, 0, True)._asdict()],
            )
            review_queue(connection, site.now())


def delete_channel(connection: Connection, channel: str, now: int) -> None:
    drop_pages(connection, pages.c.channel == channel, "its channel was removed", now)
    connection.execute(delete(channels).where(channels.c.id == channel))


def next_position(connection: Connection) -> int:
    return (connection.scalar(select(func.max(channels.c.position))) or 0) + 1


def review_queue(connection: Connection, now: int) -> None:
    """Have on-call look at every queued alarm again, because the rules or the channels changed."""
    connection.execute(update(alarms).where(alarms.c.queued).values(review_at=now))


def new_key() -> str:
    return f"msg_{secrets.token_hex(12)}"


def drop_pages(connection: Connection, which: ColumnElement[bool], reason: str, now: int) -> None:
    pending = (which, IS_PENDING)
    if connection.scalar(select(pages.c.id).where(*pending).limit(1)):
        told = select(pages.c.id, pages.c.escalation, literal(now), literal(Outcome.DROPPED.value), literal(reason))
        columns = ["page", "escalation", "time", "outcome", "reason"]
        connection.execute(insert(page_log).from_select(columns, told.where(*pending)))
        connection.execute(update(pages).where(*pending).values(due=None))


def is_over(alarm: Row[Any]) -> bool:
    return alarm.end is not None or alarm.closed_at is not None
