"""A default installation with every part running, and the load generator on the same cores. Each patient has one
device on its own MQTT connection, which publishes five vitals once a second at QoS 1. Three patients a second go into a
heart rate of 190. An alarm's delay runs from when its deciding reading was due to be sent until the alarm is seen
committed in the database, which is polled every 20 ms. Each size runs for 10 s to settle and is then measured for 90 s,
and every reading must be acknowledged. The aim is a p99 under 250 ms at 10,000 patients.
"""

import asyncio
import tempfile
import time
from pathlib import Path

import numpy as np
import uvloop

from benchmarks import Row, load
from tests.support.installation import Installation

SIZES = (1000, 10_000)
SETTLE_SECONDS = 10
SECONDS = 90


async def run(installation, passwords):
    monitors, delays = await load.connect(installation.mqtt_port, passwords), []
    watching = asyncio.create_task(load.watch_alarms(installation.site, delays))
    publishing = asyncio.create_task(load.publish(monitors, SETTLE_SECONDS + SECONDS, unwell_per_second=3))
    await asyncio.sleep(SETTLE_SECONDS)
    parts = installation.server.parts()
    before, started = load.cpu_seconds(parts), time.monotonic()
    delays.clear()
    await publishing
    cores = dict(zip(parts, (load.cpu_seconds(parts) - before) / (time.monotonic() - started), strict=True))
    await asyncio.sleep(2)
    watching.cancel()
    assert all(monitor.acknowledged == monitor.published for monitor in monitors)
    assert len(delays) > 2.5 * SECONDS
    memory = sum(process.memory_full_info().uss for process in parts.values())
    return [delay for _, delay in delays], cores, memory


def measure():
    rows = []
    for size in SIZES:
        with tempfile.TemporaryDirectory() as folder:
            installation = Installation(Path(folder))
            passwords = load.enrol(installation.site, size)
            with installation:
                delays, cores, memory = uvloop.run(run(installation, passwords))
        median, p99 = np.percentile(delays, (50, 99))
        by_part = ", ".join(f"{part} {used:.2f}" for part, used in cores.items())
        rows += [
            Row(f"{size:,} patients: alarm delay", f"median {median:.0f} ms, p99 {p99:.0f} ms ({len(delays)} alarms)"),
            Row(f"{size:,} patients: cores in use", f"{sum(cores.values()):.2f} ({by_part})"),
            Row(f"{size:,} patients: memory", f"{memory / 1e6:.0f} MB"),
        ]
    return rows
