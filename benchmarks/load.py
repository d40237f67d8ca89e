"""A ward of devices on bare sockets, each publishing five vitals a second at QoS 1."""

import asyncio
import random
import resource
import time

import numpy as np
from sqlalchemy import select

from heartward.clinic import devices, patients
from heartward.clinic.access import OPERATOR
from heartward.core import clock
from heartward.storage.tables.alarms import alarm_events, alarms
from tests.support.mqtt import connect_packet, field

SLICES = 100
"""Each second's publishes are spread over this many moments."""
CONNECTING_AT_ONCE = 200
UNWELL_SECONDS = 20
RECORD = {"age": 50, "sex": "female", "cholesterol": 190, "chest_pain_type": "atypical angina"}


def enrol(site, count, prefix=""):
    """Admits patients with a device each, and returns the devices' passwords by id."""
    names = [f"{prefix}{number}" for number in range(count)]
    passwords = {}
    for first in range(0, count, 500):
        with site.database.write() as connection:
            some = names[first : first + 500]
            admissions = [patients.Admission(id=f"p{name}", record=RECORD) for name in some]
            patients.add_patients(connection, OPERATOR, site.now(), admissions)
            for name in some:
                passwords[f"d{name}"] = devices.insert_device(connection, OPERATOR, site.now(), f"d{name}", f"p{name}")
    return passwords


def cpu_seconds(parts):
    return np.array([sum(process.cpu_times()[:2]) for process in parts.values()])


def allow_many_sockets():
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))


class Monitor(asyncio.Protocol):
    def __init__(self, device, password):
        self._login = connect_packet(device, password, keep_alive=600, client_id=device)
        self._topic = field(f"heartward/v1/{device}/vitals")
        self.connected = asyncio.Event()
        self.published = self._received = 0
        self.unwell_until = 0

    def connection_made(self, transport):
        self.transport = transport
        transport.write(self._login)

    def data_received(self, data):
        if not self._received:
            assert data[3] == 0, "the login was refused"
            self.connected.set()
        self._received += len(data)

    @property
    def acknowledged(self):
        """CONNACK and each PUBACK are four bytes long."""
        return self._received // 4 - 1

    def publish(self, payload):
        self.published += 1
        body = self._topic + (self.published % 65535 + 1).to_bytes(2) + payload
        self.transport.write(
            bytes((0x32, len(body) & 127 | 128, len(body) >> 7)) + body
            if len(body) > 127
            else bytes((0x32, len(body))) + body
        )


async def connect(port, passwords):
    allow_many_sockets()
    loop, turns = asyncio.get_running_loop(), asyncio.Semaphore(CONNECTING_AT_ONCE)

    async def one(device, password):
        async with turns:
            _, monitor = await loop.create_connection(lambda: Monitor(device, password), "127.0.0.1", port)
            await monitor.connected.wait()
            return monitor

    return await asyncio.gather(*(one(*login) for login in passwords.items()))


def _vitals(rng, heart_rate):
    return b'"heart_rate":%d,"spo2":%d,"respiratory_rate":%d,"systolic_bp":%d,"diastolic_bp":%d}' % tuple(
        round(rng.gauss(*level)) for level in ((heart_rate, 2), (96, 0.7), (16, 1), (120, 3), (75, 2))
    )


async def publish(monitors, seconds, unwell_per_second=1.0):
    """One patient after another has a heart rate of 190 for a while, which opens a high alarm."""
    rng = random.Random(0)
    well, unwell = ([_vitals(rng, rate) for _ in range(997)] for rate in (75, 190))
    order, fallen = rng.sample(monitors, len(monitors)), 0
    started = time.monotonic()
    for step in range(int(seconds * SLICES)):
        await asyncio.sleep(max(started + step / SLICES - time.monotonic(), 0))
        while fallen < step / SLICES * unwell_per_second:
            order[fallen % len(order)].unwell_until = step + UNWELL_SECONDS * SLICES
            fallen += 1
        # Stamped with when it was due, so that a generator held up by the server counts against the server.
        due = time.time() - (time.monotonic() - started - step / SLICES)
        stamp, pick = b'{"time":%.3f,' % due, rng.randrange(997)
        for monitor in monitors[step % SLICES :: SLICES]:
            pick = (pick + 1) % 997
            monitor.publish(stamp + (unwell if step < monitor.unwell_until else well)[pick])


async def watch_alarms(site, delays):
    """Adds (when, milliseconds since the deciding reading) for each physiological alarm, on seeing it committed."""
    news = select(alarm_events.c.id, alarm_events.c.time, alarm_events.c.event, alarms.c.kind).join(alarms)
    seen = 0
    while True:
        with site.database.read() as connection:
            rows = connection.execute(news.where(alarm_events.c.id > seen).order_by(alarm_events.c.id)).all()
        now = clock.now()
        for row in rows:
            seen = row.id
            if row.kind == "physiological" and row.event != "cleared":
                delays.append((now, now - row.time))
        await asyncio.sleep(0.02)
