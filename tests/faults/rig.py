"""An installation under load, with a handle on everything that can be broken."""

import os
import signal
import subprocess
import sys
from contextlib import ExitStack, suppress
from pathlib import Path
from urllib.parse import urlsplit

import msgspec
import psutil
from sqlalchemy import select

from heartward.clinic import devices, patients
from heartward.clinic.access import OPERATOR
from heartward.clinic.channels import NewChannel, add_channel
from heartward.core import clock
from heartward.core.channels import ChannelKind
from heartward.core.errors import UnavailableError
from heartward.storage.health import PARTS
from heartward.storage.tables.stream import partitions
from tests.faults.startup import sitecustomize
from tests.faults.surroundings import Cable, cabled_servers, small_disk
from tests.faults.ward import GATEWAY, Ward
from tests.support.installation import Installation
from tests.support.programs import eventually
from tests.support.receivers import Receiver
from tests.support.servers_process import HOST, ROOT

PARTITIONS = 4
PATIENCE_SECONDS = 120
WARM_SECONDS = 90
"""The ward starts with this much backlog, so that alarms open from the first moment."""
PLAN = """
risk_models = []
heart_rate.low.hold_minutes = 0
heart_rate.high.hold_minutes = 0
spo2.low.hold_minutes = 0
systolic_bp.low.hold_minutes = 0
"""
"""No risk, because a recording is replayed with none. No hold, so that alarms keep clearing and opening again."""


class Rig:
    """The installation and its servers are on the small disk. The agent's spool is in `folder`."""

    def __init__(self, folder, *, scaled_out, size, seed, parts=PARTS, broken_order=False):
        self.folder, self.scaled_out, self.parts = folder, scaled_out, parts
        self._size, self._seed = size, seed
        path = [str(Path(sitecustomize.__file__).parent), *filter(None, [os.environ.get("PYTHONPATH")])]
        self._tampering = {"PYTHONPATH": os.pathsep.join(path), sitecustomize.BREAK_THE_ORDER: "1" * broken_order}
        self.second_worker = None
        self.poisoned = {}
        """By patient, the frame that crashes the engine."""
        self.replanned = set()

    def __enter__(self):
        with ExitStack() as stack:
            self.disk = stack.enter_context(small_disk(2048 if self.scaled_out else 256))
            self.servers, self.cables, settings = cabled_servers(self.disk, stack) if self.scaled_out else ({}, {}, {})
            settings.setdefault("log", {})["keep_minutes"] = 600
            self.installation = Installation(self.disk / "home", settings, self.parts, PARTITIONS)
            self.site = self.installation.site
            self.pager = stack.enter_context(Receiver())
            mqtt_port = self.servers["mqtt"].port if self.scaled_out else self.installation.mqtt_port
            for name, port in (("agent", mqtt_port), ("pager", urlsplit(self.pager.url).port)):
                self.cables[name] = Cable(port)
                stack.callback(self.cables[name].close)
            stack.push(self.installation)
            stack.callback(lambda: (self.folder / "serve.log").write_text(self.installation.output()))
            password = self._enrol()
            self.first = self.serve(self.parts)
            self.first.wait_until_ready()
            self.ward = Ward(self._size, self._seed, (clock.now() // clock.SECOND - WARM_SECONDS) * clock.SECOND)
            login = (f"mqtt://{HOST}:{self.cables['agent'].port}", password)
            (self.folder / "ward.json").write_bytes(msgspec.json.encode((self.ward, *login)))
            self.start_agent()
            stack.callback(self.kill_agent)
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_):
        self._stack.close()

    def _enrol(self):
        webhook = NewChannel("pager", ChannelKind.WEBHOOK, f"http://{HOST}:{self.cables['pager'].port}/")
        add_channel(self.site, OPERATOR, webhook)
        password, now = devices.add_device(self.site, OPERATOR, GATEWAY), self.site.now()
        for row in range(self._size):
            with self.site.database.write() as connection:
                patients.add_patients(connection, OPERATOR, now, [patients.Admission(id=f"p{row}", plan=PLAN)])
                devices.insert_device(connection, OPERATOR, now, f"d{row}", f"p{row}", gateway=GATEWAY)
        return password

    def serve(self, parts):
        return self.installation.start(parts, wait=False, environment=self._tampering)

    def start_agent(self):
        with (self.folder / "agent.log").open("a") as output:
            command = [sys.executable, "-m", "tests.faults.ward", self.folder]
            self.agent = subprocess.Popen(command, cwd=ROOT, stderr=output)

    def kill_agent(self):
        self.agent.kill()
        self.agent.wait()

    def finish_the_load(self):
        """Returns each patient's readings. The agent exits with 0 only when it has a receipt for every one."""
        seconds = (clock.now() - self.ward.start) // clock.SECOND + 2
        (self.folder / "end.new").write_text(str(seconds))
        (self.folder / "end.new").rename(self.folder / "end")
        assert self.agent.wait(PATIENCE_SECONDS) == 0, (self.folder / "agent.log").read_text()
        return self.ward.frames(seconds)

    def supervisors(self):
        running = [self.first, *filter(None, [self.second_worker])]
        assert all(each.process.poll() is None for each in running), "a supervisor died by itself"
        return running

    def processes(self, part):
        """The part under each supervisor that runs it, once it is past its imports and has opened a store."""

        def working():
            found = [each.parts().get(part) for each in self.supervisors()]
            with suppress(psutil.NoSuchProcess):
                return [process for process in found if process and _has_started(process)]

        return eventually(working, PATIENCE_SECONDS)

    def rows(self, query):
        def attempt():
            with suppress(UnavailableError), self.site.database.read() as connection:
                return [connection.execute(query).all()]

        return eventually(attempt, PATIENCE_SECONDS)[0]

    def wait_for_a_tick(self, where=all):
        """Until a tick from after this moment is committed, in `all` partitions or in `any`."""
        now = clock.now()

        def committed():
            self.supervisors()
            return where(row.tick > now for row in self.rows(select(partitions)))

        eventually(committed, PATIENCE_SECONDS)


def _has_started(process):
    """Until its imports are done, a part has three threads."""
    return process.num_threads() > 3 and process.status() != psutil.STATUS_ZOMBIE


def send(processes, number=signal.SIGKILL):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.send_signal(number)
