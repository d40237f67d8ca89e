from sqlalchemy import BigInteger, Boolean, Column, ForeignKey, Table, Text

from heartward.storage.tables import metadata, serial

teams = Table("teams", metadata, Column("id", Text, primary_key=True), Column("name", Text, nullable=False))

users = Table(
    "users",
    metadata,
    Column("id", Text, primary_key=True),
    Column("role", Text, nullable=False),
    Column("password_hash", Text, nullable=False),
    Column("revoked", Boolean, nullable=False, default=False),
)

memberships = Table(
    "memberships",
    metadata,
    Column("user", ForeignKey("users.id"), primary_key=True),
    Column("team", ForeignKey("teams.id"), primary_key=True),
)

# API tokens, sessions and login links.
tokens = Table(
    "tokens",
    metadata,
    serial(),
    Column("digest", Text, nullable=False, unique=True),
    Column("user", ForeignKey("users.id"), nullable=False),
    Column("kind", Text, nullable=False),
    Column("label", Text, nullable=False),
    Column("created", BigInteger, nullable=False),
    Column("expires", BigInteger),
    sqlite_autoincrement=True,
)

# Recent tries at a password that have not succeeded. In the database, so that the throttle spans web workers.
login_attempts = Table(
    "login_attempts",
    metadata,
    serial(),
    Column("time", BigInteger, nullable=False),
    Column("user_digest", Text, nullable=False),
    Column("address", Text, nullable=False),
    sqlite_autoincrement=True,
)

audit = Table(
    "audit",
    metadata,
    serial(),
    Column("time", BigInteger, nullable=False),
    Column("user", Text, nullable=False, index=True),
    Column("action", Text, nullable=False),
    Column("patient", Text, index=True),
    Column("detail", Text, nullable=False),
    sqlite_autoincrement=True,
)
