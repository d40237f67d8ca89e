"""A month of alarms, pages, audit trail, rejects and readings, written straight into the stores."""

import numpy as np

from benchmarks.growth import files
from heartward.core.clock import DAY, HOUR, MINUTE, SECOND
from heartward.core.frames import Frame
from heartward.core.records import UNSTATED, Mark, Marks, Readings, Risk
from heartward.core.signals import COLUMN, Signal

MONTH = 30 * DAY
FOR_EACH_PATIENT = {"alarms": 60, "audit": 200, "rejects": 20, "contacts": 4}
WITH_SPARKLINES = 50
LIVE_SECONDS = 120


def _spread(table):
    """A table's rows, spread over the month and the patients: `n`, `time`, and the patient `who` with their `team`."""
    return f"""
    WITH RECURSIVE numbers(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM numbers WHERE n + 1 < :{table} * :patients),
    spread AS (
        SELECT n, :now - {MONTH} + n * ({MONTH - HOUR} / (:{table} * :patients)) AS time, id AS who, team
        FROM numbers CROSS JOIN patients ON patients.rowid = 1 + n * 7919 % :patients
    )"""


_STATEMENTS = (
    f"UPDATE patients SET admitted = :now - {MONTH}",
    # Each was acknowledged. The latest are still open, for one patient in ten.
    f"""{_spread("alarms")}
    INSERT INTO alarms (id, patient, device, kind, cause, signal, direction, priority, start, "end", arrival, reason,
        spot, fault, late, latched, queued, owed, escalation, acknowledged_by, acknowledged_at, first_answered)
    SELECT printf('%08x%08x', n * 2654435761 % 4294967296, n), who, 'd' || who, 'physiological', 'limit', 'heart_rate',
        'high', CASE n % 7 WHEN 0 THEN 'high' WHEN 1 THEN 'low' ELSE 'medium' END, time, iif(open, NULL, time + 900000),
        time, 'Heart rate has been 134/min for 4 minutes, above this patient''s limit of 121/min.', 0, 0, 0, 0, open, 0,
        n + 1, team || '-nurse0', time + 9000 + n % 97 * 1000, time + 9000 + n % 97 * 1000
    FROM (SELECT *, n >= :alarms * :patients - :patients / 10 AS open FROM spread)""",
    """UPDATE alarms SET latched = 1, closed_by = acknowledged_by, closed_at = "end", real = rowid % 2, acted = 0
    WHERE priority = 'high' AND NOT queued""",
    """INSERT INTO alarm_events (alarm, event, time, arrival, priority, note)
    SELECT id, column1, start + column2, start + column2, priority, reason
    FROM alarms CROSS JOIN (VALUES ('opened', 0), ('acknowledged', 9000), ('cleared', 900000))
    WHERE NOT (queued AND column1 = 'cleared') ORDER BY alarms.rowid""",
    """INSERT INTO escalations (id, key, topic, team, patient, priority, opened, joinable_until, steps)
    SELECT escalation, alarms.id, 'patient', team, patient, priority, start, start + 60000, 1
    FROM alarms CROSS JOIN patients ON patients.id = patient""",
    "INSERT INTO escalation_alarms (escalation, alarm, priority) SELECT escalation, id, priority FROM alarms",
    """INSERT INTO pages (key, escalation, news, step, channel, user, urgency, created, tries, sent)
    SELECT 'msg_' || id, escalation, 'alarm', 0, acknowledged_by, acknowledged_by, 1, start, 1, start + 50
    FROM alarms""",
    """INSERT INTO page_log (time, escalation, page, outcome, reason)
    SELECT created, escalation, id, column1, '' FROM pages CROSS JOIN (VALUES ('failed'), ('sent'))""",
    f"""{_spread("audit")} INSERT INTO audit (time, user, action, patient, detail)
    SELECT time, team || '-nurse' || (n % 7), 'see patient', who, '' FROM spread""",
    f"""{_spread("rejects")} INSERT INTO rejects (arrival, device, patient, reason, signal, time, value, excerpt)
    SELECT time, 'd' || who, who, 'spo2 127 is impossible', 'spo2', time, 127, '' FROM spread""",
    f"""{_spread("contacts")} INSERT INTO contacts (patient, time, user, reached, note)
    SELECT who, time, team || '-nurse0', n % 2, 'Feels well.' FROM spread""",
)


def write_past(site, patients, scale):
    now = site.now() // SECOND * SECOND
    with site.database.write() as connection:
        connection.exec_driver_sql("PRAGMA cache_size=-500000")
        for statement in _STATEMENTS:
            connection.exec_driver_sql(statement, FOR_EACH_PATIENT | {"now": now, "patients": len(patients)})
    site.close()
    until, every = now - LIVE_SECONDS * SECOND, 10 * SECOND // scale
    for day in range(until - MONTH, until, DAY):
        _write_day(site.history, patients[0], day, every)
    hours = files.vitals(np.arange(until - 2 * HOUR, until, every))
    site.history.write([Readings.of(patient, f"d{patient}", hours, now) for patient in patients[1:WITH_SPARKLINES]])
    devices, each = [f"d{patient}" for patient in patients], np.arange(len(patients), dtype=np.int32)
    for time in range(until, now, SECOND):
        ward = files.vitals(np.full(len(patients), time))
        site.history.write([Readings(time, patients, devices, np.full(len(patients), UNSTATED), each, *ward)])


def _write_day(history, patient, start, every):
    day = files.vitals(np.arange(start, start + DAY, every))
    moved = Frame(*(column[::60] for column in day))
    marks = [
        Marks(
            [patient],
            *(np.full(len(moved.times), index, np.int32) for index in (0, mark, COLUMN[Signal(signal)])),
            moved.times,
            moved.values[:, COLUMN[Signal(signal)]] * share,
        )
        for signal in files.LEVELS
        for mark, share in ((Mark.LOW_LIMIT, 0.75), (Mark.HIGH_LIMIT, 1.25))
    ]
    risks = [
        Risk(patient=patient, time=time, model="coronary", probability=time % 97 / 100)
        for time in range(start, start + DAY, 30 * MINUTE)
    ]
    history.write([Readings.of(patient, f"d{patient}", day, start), *marks, *risks])
