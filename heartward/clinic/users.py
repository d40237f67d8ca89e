"""Staff accounts."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection, Row, delete, insert, select, update

from heartward.clinic import audit
from heartward.clinic.access import Actor, Role, check_id, check_line
from heartward.clinic.credentials import hash_password, new_secret
from heartward.clinic.tokens import TokenKind, mint
from heartward.core.errors import ConflictError, InputError, NotFoundError
from heartward.storage.changes import next_revision
from heartward.storage.health import running_address
from heartward.storage.site import Site
from heartward.storage.tables import staff
from heartward.storage.tables.staff import memberships, tokens, users


class Account(NamedTuple):
    id: str
    role: Role
    teams: list[str]
    revoked: bool


def list_users(site: Site, actor: Actor) -> list[Account]:
    actor.require(Role.ADMIN)
    with site.database.read() as connection:
        teams = defaultdict(list)
        for user, team in connection.execute(select(memberships).order_by(memberships.c.team)):
            teams[user].append(team)
        rows = connection.execute(select(users).order_by(users.c.id))
        return [Account(row.id, Role(row.role), teams[row.id], row.revoked) for row in rows]


def add_user(site: Site, actor: Actor, user: str, role: Role, teams: Sequence[str]) -> str:
    """Returns the user's generated password."""
    actor.require(Role.ADMIN)
    password = new_secret()
    row = {"id": check_id("user", user), "role": role, "password_hash": hash_password(password)}
    with site.database.write() as connection:
        next_revision(connection)
        if connection.scalar(select(users.c.id).where(users.c.id == user)):
            raise ConflictError(f"user {user!r} exists already")
        connection.execute(insert(users), row)
        _set_teams(connection, user, teams)
        audit.note(connection, actor, site.now(), "add user", detail=f"{user}: {role}")
    return password


def change_user(
    site: Site, actor: Actor, user: str, *, role: Role | None = None, teams: Sequence[str] | None = None
) -> None:
    actor.require(Role.ADMIN)
    with site.database.write() as connection:
        _update(connection, user, role=role or _find(connection, user).role)
        if teams is not None:
            _set_teams(connection, user, teams)
        changed = [*([f"role {role}"] if role else []), *([] if teams is None else [f"teams {' '.join(teams)}"])]
        audit.note(connection, actor, site.now(), "change user", detail=f"{user}: {', '.join(changed)}")


def revoke_user(site: Site, actor: Actor, user: str) -> None:
    """Ends every session and token, and cuts the user's live screens."""
    actor.require(Role.ADMIN)
    with site.database.write() as connection:
        _update(connection, user, revoked=True)
        connection.execute(delete(tokens).where(tokens.c.user == user))
        audit.note(connection, actor, site.now(), "revoke user", detail=user)


def reset_password(site: Site, actor: Actor, user: str) -> str:
    """Returns the new password. It ends the user's sessions, and restores a revoked user."""
    actor.require(Role.ADMIN)
    password = new_secret()
    hashed = hash_password(password)
    with site.database.write() as connection:
        _update(connection, user, password_hash=hashed, revoked=False)
        connection.execute(delete(tokens).where(tokens.c.user == user, tokens.c.kind != TokenKind.API))
        audit.note(connection, actor, site.now(), "reset password", detail=user)
    return password


def issue_token(site: Site, actor: Actor, user: str, label: str = "") -> str:
    if user != actor.user:
        actor.require(Role.ADMIN)
    with site.database.write() as connection:
        _require_active(connection, user)
        audit.note(connection, actor, site.now(), "issue token", detail=user)
        return mint(connection, site, user, TokenKind.API, check_line("label", label))


def login_link(site: Site, user: str) -> str:
    """An address that logs the user in. Only for whoever can read the installation's folder."""
    address = running_address(site, "web") or site.settings.web.address
    with site.database.write() as connection:
        _require_active(connection, user)
        return f"{address}/login?link={mint(connection, site, user, TokenKind.LINK)}"


def _find(connection: Connection, user: str) -> Row[Any]:
    row = connection.execute(select(users).where(users.c.id == user)).first()
    if row is None:
        raise NotFoundError(f"there is no user {user!r}")
    return row


def _require_active(connection: Connection, user: str) -> None:
    if _find(connection, user).revoked:
        raise ConflictError(f"user {user!r} is revoked")


def _update(connection: Connection, user: str, **values: Any) -> None:
    next_revision(connection)
    _find(connection, user)
    connection.execute(update(users).where(users.c.id == user).values(values))
    if not connection.scalar(select(users.c.id).where(users.c.role == Role.ADMIN, ~users.c.revoked).limit(1)):
        raise ConflictError(f"{user} is the only admin; make another first")


def _set_teams(connection: Connection, user: str, teams: Sequence[str]) -> None:
    if unknown := set(teams).difference(connection.scalars(select(staff.teams.c.id))):
        raise InputError(f"there is no team {min(unknown)!r}")
    connection.execute(delete(memberships).where(memberships.c.user == user))
    for team in set(teams):
        connection.execute(insert(memberships), {"user": user, "team": team})
