from sqlalchemy import JSON, BigInteger, Boolean, Column, ForeignKey, Index, Integer, Table, Text

from heartward.storage.tables import metadata, serial
from heartward.storage.tables.alarms import alarms
from heartward.storage.tables.patients import patient_key, patients
from heartward.storage.tables.staff import teams, users

# One with no user is shared. A person's are tried in the order of `position`.
channels = Table(
    "channels",
    metadata,
    Column("id", Text, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("url", Text, nullable=False),
    Column("secret", Text, nullable=False),
    Column("user", ForeignKey(users.c.id)),
    Column("position", Integer, nullable=False),
    Column("everything", Boolean, nullable=False),
    Column("failing_since", BigInteger),
    Column("failure", Text),
    Column("paused_until", BigInteger, nullable=False, default=0),
    Column("stopped", Boolean, nullable=False, default=False),
)

rotas = Table("rotas", metadata, Column("id", Text, primary_key=True), Column("rota", JSON, nullable=False))

overrides = Table(
    "overrides",
    metadata,
    serial(),
    Column("rota", ForeignKey(rotas.c.id, ondelete="CASCADE"), nullable=False),
    Column("user", ForeignKey(users.c.id), nullable=False),
    Column("start", BigInteger, nullable=False),
    Column("end", BigInteger, nullable=False, index=True),
    sqlite_autoincrement=True,
)

policies = Table(
    "policies",
    metadata,
    Column("team", ForeignKey(teams.c.id, ondelete="CASCADE"), primary_key=True),
    Column("policy", JSON, nullable=False),
)

# Alarms that are paged together, and how far up their team's policy they have gone.
escalations = Table(
    "escalations",
    metadata,
    serial(),
    Column("key", Text, nullable=False),
    Column("topic", Text, nullable=False),
    Column("team", Text),
    Column("patient", ForeignKey(patients.c.id, ondelete="CASCADE"), index=True),
    Column("priority", Text, nullable=False),
    Column("opened", BigInteger, nullable=False),
    Column("joinable_until", BigInteger, nullable=False, index=True),
    # Steps taken or skipped, counted on through every round of the policy.
    Column("steps", Integer, nullable=False),
    Column("step_due", BigInteger),
    # What its channels last heard, and when.
    Column("told", Text),
    Column("told_at", BigInteger),
    Column("review_at", BigInteger, index=True),
    sqlite_autoincrement=True,
)

# An alarm stays listed after a later escalation takes it over, so that its clearing reaches everyone who was paged.
escalation_alarms = Table(
    "escalation_alarms",
    metadata,
    Column("escalation", ForeignKey(escalations.c.id, ondelete="CASCADE"), primary_key=True),
    Column("alarm", ForeignKey(alarms.c.id, ondelete="CASCADE"), primary_key=True, index=True),
    Column("priority", Text, nullable=False),
)

# A page to a person has a row for each of their channels, all with one key. `due` is set while it is pending.
pages = Table(
    "pages",
    metadata,
    serial(),
    Column("key", Text, nullable=False, index=True),
    Column("escalation", ForeignKey(escalations.c.id, ondelete="CASCADE")),
    Column("news", Text, nullable=False),
    Column("step", Integer, nullable=False),
    Column("channel", Text, nullable=False),
    Column("user", Text),
    Column("urgency", Integer, nullable=False),
    Column("created", BigInteger, nullable=False),
    Column("due", BigInteger, index=True),
    Column("tries", Integer, nullable=False, default=0),
    Column("sent", BigInteger),
    Index(None, "escalation", "channel", "due"),
    sqlite_autoincrement=True,
)

# Every attempt, and everything held back, with its reason.
page_log = Table(
    "page_log",
    metadata,
    serial(),
    Column("time", BigInteger, nullable=False),
    Column("alarm", ForeignKey(alarms.c.id, ondelete="CASCADE"), index=True),
    Column("escalation", ForeignKey(escalations.c.id, ondelete="CASCADE"), index=True),
    Column("page", ForeignKey(pages.c.id, ondelete="CASCADE"), index=True),
    Column("outcome", Text, nullable=False, index=True),
    Column("reason", Text, nullable=False),
    sqlite_autoincrement=True,
)

contacts = Table(
    "contacts",
    metadata,
    serial(),
    patient_key(),
    Column("time", BigInteger, nullable=False),
    Column("user", Text, nullable=False),
    Column("reached", Boolean, nullable=False),
    Column("note", Text, nullable=False),
    sqlite_autoincrement=True,
)
