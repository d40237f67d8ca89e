from sqlalchemy import BigInteger, Boolean, Column, ForeignKey, Index, Table, Text

from heartward.storage.tables import metadata, serial
from heartward.storage.tables.patients import patients

alarms = Table(
    "alarms",
    metadata,
    Column("id", Text, primary_key=True),
    Column("patient", ForeignKey(patients.c.id, ondelete="CASCADE"), index=True),
    Column("device", Text),
    Column("kind", Text, nullable=False),
    Column("cause", Text, nullable=False),
    Column("signal", Text),
    Column("direction", Text),
    Column("priority", Text, nullable=False),
    # The engine's own times. Every other time here is the server's.
    Column("start", BigInteger, nullable=False, index=True),
    Column("end", BigInteger, index=True),
    Column("arrival", BigInteger, nullable=False, index=True),
    Column("reason", Text, nullable=False),
    Column("spot", Boolean, nullable=False),
    # Opened by `set_fault`, so the engine knows nothing of it.
    Column("fault", Boolean, nullable=False, default=False),
    # Whether it was opened or last raised by a reading from a backlog.
    Column("late", Boolean, nullable=False, default=False),
    # A latched alarm stays queued after its end, until a clinician closes it.
    Column("latched", Boolean, nullable=False, default=False),
    Column("queued", Boolean, nullable=False, default=True, index=True),
    Column("acknowledged_by", Text),
    Column("acknowledged_at", BigInteger),
    Column("shelved_by", Text),
    Column("shelved_until", BigInteger, index=True),
    Column("closed_by", Text),
    Column("closed_at", BigInteger),
    Column("real", Boolean),
    Column("acted", Boolean),
    Column("first_answered", BigInteger),
    # On-call's: whether a page is due for it, the escalation that carries it, why it is held back, when to look again.
    Column("owed", Boolean, nullable=False, default=True),
    Column("escalation", BigInteger),
    Column("held", Text),
    Column("review_at", BigInteger, index=True),
    Index(None, "device", "cause", "end"),
)

# Everything that happened to an alarm, in commit order.
alarm_events = Table(
    "alarm_events",
    metadata,
    serial(),
    Column("alarm", ForeignKey(alarms.c.id, ondelete="CASCADE"), nullable=False, index=True),
    Column("event", Text, nullable=False),
    Column("time", BigInteger, nullable=False),
    Column("arrival", BigInteger, nullable=False),
    Column("priority", Text, nullable=False),
    Column("user", Text),
    Column("note", Text, nullable=False),
    sqlite_autoincrement=True,
)

# Events that on-call has yet to act on.
outbox = Table("outbox", metadata, Column("event", ForeignKey(alarm_events.c.id, ondelete="CASCADE"), primary_key=True))
