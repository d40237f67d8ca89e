"""A real installation in a folder, served by `heartward serve` on free loopback ports."""

import os
import signal
import subprocess
from contextlib import suppress

import httpx
import psutil
import tomlkit

from heartward.clinic import devices, patients
from heartward.clinic.access import OPERATOR
from heartward.clinic.founding import found
from heartward.storage.health import PARTS
from heartward.storage.site import Site
from tests.support.programs import HEARTWARD, eventually, free_port

START_SECONDS = 180


def found_with(home, settings, partitions):
    """`settings` are tables of heartward.toml. Returns the first admin."""
    home.mkdir(parents=True, exist_ok=True)
    (home / "heartward.toml").write_text(tomlkit.dumps(settings))
    return found(home, partitions)


class Server:
    """One `heartward serve`."""

    def __init__(self, home, parts, output, environment=None):
        self.output = output
        command = [*HEARTWARD, "serve", "--home", str(home), "--only", ",".join(parts)]
        with output.open("w") as stream:
            self.process = subprocess.Popen(command, stderr=stream, env=os.environ | (environment or {}))

    def wait_until_ready(self):
        eventually(lambda: "Ready" in self.output.read_text() or self.process.poll() is not None, START_SECONDS)
        assert self.process.poll() is None, self.output.read_text()

    def parts(self):
        """The running process of each part."""
        running = {}
        for child in psutil.Process(self.process.pid).children():
            with suppress(psutil.Error, IndexError):
                running[child.cmdline()[-2]] = child
        return running

    def stop(self, how=signal.SIGTERM):
        if self.process.poll() is None:
            children = self.parts().values()
            self.process.send_signal(how)
            self.process.wait(30)
            eventually(lambda: not any(map(is_alive, children)))


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


class Installation:
    """`settings` are tables of heartward.toml. Entering it starts `parts`, and leaving stops all that it started."""

    def __init__(self, home, settings=None, parts=PARTS, partitions=4):
        self.home, self.parts = home, parts
        settings = dict(settings or {})
        for table in ("web", "mqtt"):
            settings[table] = {"port": free_port(), **settings.get(table, {})}
        self.http_port, self.mqtt_port = settings["web"]["port"], settings["mqtt"]["port"]
        self.admin = found_with(home, settings, partitions)
        self.site = Site(home)
        self.url = f"http://127.0.0.1:{self.http_port}"
        headers = {"Authorization": f"Bearer {self.admin.token}"}
        self.api = httpx.Client(base_url=f"{self.url}/api/v1", headers=headers, timeout=60, trust_env=False)
        self.servers = []

    def start(self, parts=None, *, wait=True, environment=None):
        """Call it again for a second worker, or after a stop."""
        output = self.home / f"serve-{len(self.servers)}.log"
        self.servers.append(server := Server(self.home, parts or self.parts, output, environment))
        if wait:
            server.wait_until_ready()
        return server

    @property
    def server(self):
        return self.servers[-1]

    def stop(self, how=signal.SIGTERM):
        for server in self.servers:
            server.stop(how)

    def output(self):
        return "".join(server.output.read_text() for server in self.servers)

    def admit(self, patient, device=None, gateway=None, **details):
        """With a device, returns its password."""
        patients.admit(self.site, OPERATOR, [patients.Admission(id=patient, **details)])
        return device and devices.add_device(self.site, OPERATOR, device, patient, gateway=gateway)

    def items(self, path, **parameters):
        """Every item of a list in the API, following its cursors."""
        found = []
        while True:
            page = self.api.get(path, params=parameters).raise_for_status().json()
            found += page["items"]
            if page["next"] is None:
                return found
            parameters["cursor"] = page["next"]

    def __enter__(self):
        try:
            self.start()
        except BaseException:
            self.stop()
            raise
        return self

    def __exit__(self, *_):
        self.stop()
        self.api.close()
        self.site.close()
