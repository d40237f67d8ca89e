"""`python -m benchmarks.soak [MINUTES [PATIENTS]]`: the capacity benchmark's load, held for an hour.

Prints a line for every five minutes: alarm delays, cores in use, each part's memory, and the size of the stores.
"""

import asyncio
import sys
import tempfile
from pathlib import Path

import numpy as np
import uvloop

from benchmarks import load
from tests.support.installation import Installation

REPORT_MINUTES = 5


def megabytes(files):
    return round(sum(file.stat().st_size for file in files) / 1e6)


async def run(installation, passwords, minutes):
    monitors, delays, home = await load.connect(installation.mqtt_port, passwords), [], installation.home
    watching = asyncio.create_task(load.watch_alarms(installation.site, delays))
    publishing = asyncio.create_task(load.publish(monitors, 60 * minutes))
    parts = installation.server.parts()
    for minute in range(REPORT_MINUTES, minutes + 1, REPORT_MINUTES):
        before = load.cpu_seconds(parts)
        await asyncio.sleep(60 * REPORT_MINUTES)
        cores = (load.cpu_seconds(parts) - before).sum() / (60 * REPORT_MINUTES)
        median, p99 = np.percentile([delay for _, delay in delays], (50, 99))
        memory = {part: round(process.memory_info().rss / 1e6) for part, process in parts.items()}
        disk = {name: megabytes(home.glob(f"{name}*")) for name in ("log/", "heartward.db", "history.db")}
        alarms = f"{len(delays)} alarms, median {median:.0f} ms, p99 {p99:.0f} ms"
        print(f"{minute} min: {alarms}; {cores:.2f} cores; MB {memory} {disk}", flush=True)
        delays.clear()
    await publishing
    await asyncio.sleep(2)
    watching.cancel()
    published, acknowledged = np.sum([(monitor.published, monitor.acknowledged) for monitor in monitors], axis=0)
    print(f"{published:,} messages published, {acknowledged:,} acknowledged")


def main(minutes=60, patients=10_000):
    with tempfile.TemporaryDirectory() as folder:
        installation = Installation(Path(folder))
        passwords = load.enrol(installation.site, patients)
        with installation:
            uvloop.run(run(installation, passwords, minutes))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
