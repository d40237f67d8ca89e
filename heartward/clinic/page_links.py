"""The signed link in a page. It needs no login, names no patient, and allows nothing but acknowledging."""

import base64
import hmac
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection, Row, select

from heartward.clinic.access import Actor, Role, visible
from heartward.clinic.alarms import ALARMS, RANK, State
from heartward.clinic.answers import acknowledge_all
from heartward.core.alarms import Priority, Transition
from heartward.core.channels import News
from heartward.core.clock import DAY
from heartward.core.errors import NotFoundError
from heartward.storage.alarms import last_event, rows_among
from heartward.storage.paging import load_directory
from heartward.storage.site import Site
from heartward.storage.tables.alarms import alarm_events, alarms
from heartward.storage.tables.oncall import escalation_alarms, pages

LINK_LASTS = DAY
_SIGNATURE_BYTES = 15
_SHORTEST_NAME = 3


class LinkedAlarm(NamedTuple):
    id: str
    where: str
    priority: Priority
    reason: str
    start: int
    state: State
    acknowledged_by: str | None
    late: bool


class Linked(NamedTuple):
    user: str
    """In whose name it acknowledges."""
    seen: int
    alarms: list[LinkedAlarm]
    unanswered: int


def _sign(site: Site, purpose: str, text: str) -> bytes:
    return hmac.digest(site.secret.encode(), f"{purpose}:{text}".encode(), "sha256")


def _token(site: Site, page: Row[Any]) -> str:
    signature = _sign(site, "page link", f"{page.id}:{page.key}")[:_SIGNATURE_BYTES]
    return f"{page.id}-{base64.b32encode(signature).decode().lower()}"


def link_to(site: Site, page: Row[Any]) -> str:
    return f"{site.settings.web.address}/a/{_token(site, page)}"


def names_patient(alarm: Row[Any], label: str) -> bool:
    words = set(re.findall(r"[^\W\d_]+", alarm.name.casefold())) - {"bed", "patient"}
    return any(len(word) >= _SHORTEST_NAME and word in label.casefold() for word in words)


def where(site: Site, alarm: Row[Any]) -> str:
    """The bed, or else the patient's id. If both hold a part of the patient's name, a code made from the id."""
    if alarm.patient is None:
        return f"Device {alarm.device}" if alarm.device else "The system"
    for word, label in (("Bed", alarm.bed), ("Patient", alarm.patient)):
        if label and not names_patient(alarm, label):
            return str(label) if label.casefold().startswith(word.casefold()) else f"{word} {label}"
    return f"Code {_sign(site, 'patient code', alarm.patient)[:3].hex().upper()}"


def open_link(site: Site, token: str) -> Linked:
    """Changes nothing: mail scanners fetch links."""
    with site.database.read() as connection:
        return _view(site, connection, *_follow(site, connection, token))


def acknowledge_link(site: Site, token: str, seen: int) -> Linked:
    """Acknowledge what `open_link` showed. An alarm that has opened or risen since is left unanswered."""
    since = (alarm_events.c.id > seen, alarm_events.c.event.in_([Transition.OPENED, Transition.RAISED]))
    with site.database.write() as connection:
        actor, rows = _follow(site, connection, token)
        changed = select(alarm_events.c.alarm).where(*since)
        unseen = {row.alarm for row in rows_among(connection, changed, alarm_events.c.alarm, [r.id for r in rows])}
        acknowledge_all(connection, actor, site.now(), [r for r in rows if _is_unanswered(r) and r.id not in unseen])
        return _view(site, connection, *_follow(site, connection, token))


def _follow(site: Site, connection: Connection, token: str) -> tuple[Actor, Sequence[Row[Any]]]:
    refusal = NotFoundError("this link is wrong or has expired; log in to see the alarms")
    if not (parts := re.fullmatch(r"([0-9]{1,18})-[a-z2-7]+", token)):
        raise refusal
    page = connection.execute(select(pages).where(pages.c.id == int(parts[1]), pages.c.news == News.ALARM)).first()
    if page is None or not hmac.compare_digest(token, _token(site, page)):
        raise refusal
    directory = load_directory(connection, site.now())
    if site.now() > (page.sent or page.created) + LINK_LASTS or page.channel not in directory.channels:
        raise refusal
    if page.user is None:
        actor = Actor(f"(channel {page.channel})", Role.ADMIN)
    elif responder := directory.responders.get(page.user):
        actor = Actor(page.user, Role.ADMIN if responder.admin else Role.CLINICIAN, responder.teams)
    else:
        raise refusal
    listed = ALARMS.join(escalation_alarms).where(escalation_alarms.c.escalation == page.escalation, visible(actor))
    return actor, connection.execute(listed.order_by(RANK.desc(), alarms.c.start)).all()


def _is_unanswered(alarm: Row[Any]) -> bool:
    return bool(alarm.queued and alarm.acknowledged_at is None and alarm.shelved_until is None)


def _view(site: Site, connection: Connection, actor: Actor, rows: Sequence[Row[Any]]) -> Linked:
    shown = [
        LinkedAlarm(
            r.id, where(site, r), Priority(r.priority), r.reason, r.start, State(r.state), r.acknowledged_by, r.late
        )
        for r in rows
    ]
    return Linked(actor.user, last_event(connection), shown, sum(map(_is_unanswered, rows)))
