"""A default installation with every part running and one webhook, with the load generator and the receiver on the same
cores. Each of 1,000 patients publishes five vitals once a second over MQTT at QoS 1, and five patients a second go into
a heart rate of 190. A page's delay runs from when the reading that decided its high alarm was due to be sent until the
receiver has read the whole webhook. Every high alarm of 100 s counts, the first included, and each must be paged.
"""

import asyncio
import os
import tempfile
from pathlib import Path

import numpy as np
import uvloop

from benchmarks import Row, load
from heartward.clinic.access import OPERATOR
from heartward.clinic.alarms import Filter, events_of, list_alarms
from heartward.core.alarms import Kind, Priority
from tests.support.installation import Installation
from tests.support.receivers import SECRET, Receiver

PATIENTS = 1000
SECONDS = 100
UNWELL_PER_SECOND = 5


async def run(installation, passwords):
    monitors = await load.connect(installation.mqtt_port, passwords)
    await load.publish(monitors, SECONDS, UNWELL_PER_SECOND)
    await asyncio.sleep(5)


def delays(site, requests):
    arrived = {}
    for request in requests:
        if (page := request.json)["type"] == "alarm.paged" and page["data"]["priority"] == "high":
            arrived.setdefault(page["data"]["alarms"][0]["id"], request.time * 1000)
    high, _ = list_alarms(site, OPERATOR, Filter(kind=Kind.PHYSIOLOGICAL, priority=Priority.HIGH), limit=10_000)
    assert len(high) > 0.8 * SECONDS * UNWELL_PER_SECOND
    return [
        arrived[alarm] - next(event.time for event in events if event.priority == Priority.HIGH)
        for alarm, events in events_of(site, high).items()
    ]


def measure():
    with tempfile.TemporaryDirectory() as folder, Receiver() as receiver:
        settings = {"oncall": {"webhook_url": receiver.url, "webhook_secret": SECRET}}
        installation = Installation(Path(folder), settings)
        passwords = load.enrol(installation.site, PATIENTS)
        with installation:
            uvloop.run(run(installation, passwords))
            found = delays(installation.site, receiver.requests)
    median, p99 = np.percentile(found, (50, 99))
    context = f"{len(found)} alarms, load average {os.getloadavg()[0]:.1f}"
    return [Row("Deciding reading to webhook, 1,000 patients", f"median {median:.0f} ms, p99 {p99:.0f} ms ({context})")]
