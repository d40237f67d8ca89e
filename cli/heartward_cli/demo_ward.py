"""Wires a simulated ward, through a real edge agent, to a whole installation."""

import asyncio
import logging
import socket
import threading
from pathlib import Path

from heartward.clinic.access import OPERATOR
from heartward.clinic.founding import ADMIN, found
from heartward.clinic.patients import list_patients
from heartward.clinic.users import login_link
from heartward.core.errors import InputError
from heartward.storage.health import PARTS
from heartward.storage.settings import FILE_NAME
from heartward.storage.settings.stores import MqttSettings
from heartward.storage.settings.web import WebSettings
from heartward_cli import serving
from heartward_cli.options import tell
from heartward_edge.agent import Agent
from heartward_simulators.enrolment import gateway_config
from heartward_simulators.pacing import Run
from heartward_simulators.past import fill_past
from heartward_simulators.source import ward_source
from heartward_simulators.ward import demo_ward

PARTITIONS = 2


def run_demo(home: Path, http_port: int | None, mqtt_port: int | None) -> None:
    if not (home / FILE_NAME).exists():
        found(home, PARTITIONS)
    ports = http_port or _free_port(WebSettings().port), mqtt_port or _free_port(MqttSettings().port)
    site = serving.site_on_ports(home, *ports)
    start = site.now()
    ward = demo_ward(start)
    if {row.id for row in list_patients(site, OPERATOR)} - {patient.id for patient in ward.patients}:
        raise InputError(f"{home} has patients of its own; give the demo a folder to itself")
    tell("Starting. The first run also compiles the alarm engine.")
    with serving.start(site, PARTS) as supervisor:
        config = gateway_config(site, ward, home / "spool", site.settings.mqtt.address)
        asyncio.run(fill_past(site, ward, start))
        if not serving.wait_until_ready(site, supervisor, PARTS):
            return
        # Made again so that the deterioration begins now, when someone can see it.
        source = ward_source(demo_ward(site.now()), Run(start))
        threading.Thread(target=lambda: asyncio.run(Agent(config).run([source])), daemon=True).start()
        print(f"The ward is at {site.settings.web.address}\nLog in: {login_link(site, ADMIN)}", flush=True)
        tell("Watch for one patient's heart rate to climb. Ctrl-C stops everything.")
        while supervisor.watch():
            pass
        # The agent would report the server's stopping as a lost link.
        logging.disable()


def _free_port(usual: int) -> int:
    """The usual port if nothing else has it."""
    try:
        listener = socket.create_server(("127.0.0.1", usual))
    except OSError:
        listener = socket.create_server(("127.0.0.1", 0))
    with listener:
        return int(listener.getsockname()[1])
