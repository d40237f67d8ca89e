"""Messages for each CPU-second from MQTT to history, with each process's CPU seconds. A ratio is against the cheaper
peer. The aims are 3 on one machine's defaults and 2 scaled out.

5,000 devices publish five vitals once a second at QoS 1: first each on its own MQTT connection, and then through 100
gateways. After 10 s to warm up, each way is measured for 15 s, during which 50 patients have a heart rate of 190. The
count is the CPU time of every process but the load generator, servers included, until the last reading is in history.
Every reading must be there, and exactly those patients must alarm. "Behind" is the wall time after the last publish.
Work that comes only every few minutes is missed on both sides: packing our history, and InfluxDB's compactions.

heartward runs ingest, its whole engine and history. "Own endpoint" is the scaled-out stores with no broker. The peers
run a simple job: running baseline, limits, delay and hysteresis. They use their own MQTT and InfluxDB connectors, write
in batches of up to 5,000, and have the same Mosquitto, InfluxDB and Kafka, which flushes every write. Quix Streams has
one partition and its default of a commit every 5 s. Both peers acknowledge a message before it is on disk, and
heartward only after.

With a connection each, the kernel's reads and sends alone take over half of what a ratio of 3 allows. Scaled out, the
servers alone take more than a ratio of 2 allows.
"""

import asyncio
import subprocess
import time
from contextlib import closing, contextmanager, suppress

import psutil
import uvloop
from sqlalchemy import select, update

from benchmarks import Row, load, path_peers
from heartward.clinic.access import OPERATOR
from heartward.clinic.devices import add_device
from heartward.core.clock import LATEST
from heartward.core.topics import Channel, topic
from heartward.storage.tables.alarms import alarms
from heartward.storage.tables.devices import devices
from heartward_stream.ingest.logins import LoginFiles
from tests.support.installation import Installation
from tests.support.mqtt import publish_packet
from tests.support.programs import eventually
from tests.support.servers import Servers

DEVICES = 5000
WARM_SECONDS = 10
SECONDS = 15
UNWELL = (range(0, DEVICES, 100), range(1, DEVICES, 100))
# Those that publish last in each second: enough of them to have one in every partition.
LAST = range(load.SLICES - 1, DEVICES, load.SLICES)


class Heartward:
    def __init__(self, installation):
        self._site = installation.site

    def stored(self, number):
        return len(self._site.history.read(f"p{number}", "heart_rate", 0, LATEST).times)

    def alarmed(self):
        with self._site.database.read() as connection:
            found = connection.scalars(select(alarms.c.patient).where(alarms.c.kind == "physiological"))
            return {int(patient[1:]) for patient in found}


class Peer:
    def __init__(self, influxdb, settings):
        self._influxdb, self._database = influxdb, settings["history"]["url"].rpartition("/")[2]

    def stored(self, number):
        found = self._influxdb.query(
            f"SELECT count(heart_rate) FROM readings WHERE device = 'd{number}'", self._database
        )
        return found[0]["values"][0][1] if found else 0

    def alarmed(self):
        found = self._influxdb.query("SELECT count(alarm) FROM readings GROUP BY device", self._database)
        return {int(series["tags"]["device"][1:]) for series in found}


def cpu_seconds(processes):
    """By name, with the children that each has now or has waited for."""
    used = dict.fromkeys(processes, 0.0)
    for name, head in processes.items():
        for each in [head, *head.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                used[name] += sum(each.cpu_times()[:4])
    return used


def enrol(site):
    """Returns the devices' and the gateways' passwords. A gateway has the devices that publish at the same moment."""
    passwords = load.enrol(site, DEVICES)
    gateways = {f"g{number}": add_device(site, OPERATOR, f"g{number}") for number in range(load.SLICES)}
    with site.database.write() as connection:
        for number, gateway in enumerate(gateways):
            own = devices.c.id.in_(list(passwords)[number :: load.SLICES])
            connection.execute(update(devices).where(own).values(gateway=gateway))
    return passwords, gateways


class Carried:
    """A device whose readings go out on its gateway's connection."""

    def __init__(self, device, gateway, published):
        self._topic, self._gateway = topic(device, Channel.VITALS), gateway
        self.published, self.unwell_until = published, 0

    def publish(self, payload):
        self.published += 1
        self._gateway.published += 1
        self._gateway.transport.write(publish_packet(self._topic, payload, 1, self._gateway.published))


async def until_stored(system, monitors, numbers):
    async with asyncio.timeout(300):
        for number in numbers:
            while system.stored(number) < monitors[number].published:
                await asyncio.sleep(0.2)


async def count(system, processes, monitors, unwell):
    for number in unwell:
        monitors[number].unwell_until = SECONDS * load.SLICES
    before = cpu_seconds(processes)
    await load.publish(monitors, SECONDS, unwell_per_second=0)
    published = time.monotonic()
    await until_stored(system, monitors, LAST)
    behind = time.monotonic() - published
    return {name: seconds - before[name] for name, seconds in cpu_seconds(processes).items()}, behind


async def drive(port, logins, system, processes):
    direct, gateways = [await load.connect(port, passwords) for passwords in logins]
    await load.publish(direct, WARM_SECONDS, unwell_per_second=0)
    await until_stored(system, direct, LAST)
    first = await count(system, processes, direct, UNWELL[0])
    carried = [Carried(f"d{n}", gateways[n % len(gateways)], each.published) for n, each in enumerate(direct)]
    second = await count(system, processes, carried, UNWELL[1])
    await until_stored(system, carried, range(DEVICES))
    eventually(lambda: system.alarmed() == {*UNWELL[0], *UNWELL[1]})
    for monitor in direct + gateways:
        monitor.transport.abort()
    return {"a connection each": first, "through gateways": second}


def running(servers, settings):
    return {servers[table].name: psutil.Process(servers[table].process.pid) for table in settings}


def wait_for_logins(mosquitto):
    taken = mosquitto.folder / "passwords"
    eventually(lambda: taken.read_text().count("\n") > DEVICES)
    time.sleep(1)


def run_heartward(*tables):
    """`tables` of the settings that name a server."""
    with Servers(durable=True) as servers:
        settings = servers.fresh(*tables) if tables else {}
        installation = Installation(servers.folder / "home", settings, ["ingest", "engine", "history"])
        logins = enrol(installation.site)
        with installation:
            port = servers["mqtt"].port if "mqtt" in tables else installation.mqtt_port
            if "mqtt" in tables:
                wait_for_logins(servers["mqtt"])
            processes = installation.server.parts() | running(servers, settings)
            return uvloop.run(drive(port, logins, Heartward(installation), processes))


@contextmanager
def peer_process(command, folder):
    head = psutil.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)
    try:
        yield head
    finally:
        for each in [*head.children(recursive=True), head]:
            each.kill()
        head.wait()


def run_peer(prepare, *tables):
    with Servers(durable=True) as servers:
        settings, mosquitto = servers.fresh(*tables), servers["mqtt"]
        # An installation that never runs, only to give Mosquitto the same logins and ACL.
        with closing(Installation(servers.folder / "home").site) as site:
            logins = enrol(site)
            LoginFiles(site, mosquitto.logins).update()
        (folder := servers.folder / "peer").mkdir()
        with peer_process(prepare(settings, folder), folder) as peer:
            eventually(lambda: "_ingest" in (mosquitto.folder / "output.log").read_text(), 120)
            wait_for_logins(mosquitto)
            processes = {prepare.__name__: peer} | running(servers, settings)
            return uvloop.run(drive(mosquitto.port, logins, Peer(servers["history"], settings), processes))


def describe(used, behind):
    shares = ", ".join(f"{name} {seconds:.1f}" for name, seconds in used.items())
    return f"{DEVICES * SECONDS / sum(used.values()):,.0f} ({shares} s), {behind:.1f} s behind"


def measure():
    load.allow_many_sockets()
    peers = {
        "Node-RED": run_peer(path_peers.node_red, "mqtt", "history"),
        "Quix Streams": run_peer(path_peers.quix_streams, "mqtt", "log", "history"),
    }
    stores = ("log", "database", "history", "board")
    layouts = {"One machine's defaults": (), "Scaled out": ("mqtt", *stores), "Scaled out, own endpoint": stores}
    rows = []
    for layout, tables in layouts.items():
        for way, ours in run_heartward(*tables).items():
            cheapest = min(peers, key=lambda name: sum(peers[name][way][0].values()))
            ratio = sum(peers[cheapest][way][0].values()) / sum(ours[0].values())
            rows.append(Row(f"{layout}, {way}", describe(*ours), cheapest, ratio))
    for name, ways in peers.items():
        rows += [Row(f"{name}, {way}", "", describe(*theirs)) for way, theirs in ways.items()]
    return rows
