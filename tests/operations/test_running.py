"""Starting, stopping, TLS and the doctor, as the one engineer meets them."""

import json
import shutil
import signal
import socket
import ssl
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

from heartward.clinic import doctor
from heartward.clinic.certificates import AUTHORITY, SERVER_DAYS, make_certificates
from heartward.core import clock
from heartward.storage.health import beat
from heartward.storage.site import Site
from heartward_stream.ingest.subscriber import check_broker
from heartward_stream.keeping.forewarning import warn_operator
from tests.support.installation import Installation
from tests.support.mqtt import device
from tests.support.programs import eventually, free_port, heartward, need


def findings(home, verdict):
    return {finding.check: finding for finding in doctor.examine(home, check_broker) if finding.verdict == verdict}


def test_a_dead_part_is_restarted_and_none_outlives_a_killed_supervisor(tmp_path):
    with Installation(tmp_path, parts=["ingest", "history"]) as running:
        before = running.server.parts()
        before["ingest"].kill()
        eventually(lambda: running.server.parts().get("ingest", before["ingest"]) != before["ingest"])
        assert running.server.parts()["history"] == before["history"]
        running.stop(signal.SIGKILL)
    lines = [json.loads(line) for line in running.output().splitlines() if line != "Ready"]
    assert {"part": "supervisor", "died": "ingest"}.items() <= next(line for line in lines if "died" in line).items()


def test_a_port_in_use_stops_the_start_and_names_the_setting(tmp_path):
    installation = Installation(tmp_path)
    with socket.create_server(("127.0.0.1", installation.mqtt_port)):
        assert "in use" in findings(tmp_path, "fault")["mqtt.port"].seen
        assert "mqtt.port" in heartward("serve", "--home", tmp_path, "--only", "ingest", status=2, timeout=120).stderr


def test_a_second_serve_stops_without_saying_ready(tmp_path):
    with Installation(tmp_path, parts=["ingest"]):
        (line,) = heartward("serve", "--home", tmp_path, "--only", "ingest", status=2, timeout=120).stderr.splitlines()
    assert "mqtt.port" in line


def test_a_new_device_is_told_the_port_that_is_served_on(tmp_path):
    installation, port = Installation(tmp_path), free_port()
    installation.start(["ingest"], environment={"HEARTWARD_MQTT__PORT": str(port)})
    try:
        assert f"mqtt://127.0.0.1:{port}" in heartward("devices", "add", "d1", "--home", tmp_path).stdout
    finally:
        installation.stop()


def test_the_doctor_finds_links_that_nobody_can_open(tmp_path, monkeypatch):
    Installation(tmp_path, {"web": {"host": "0.0.0.0"}})
    assert "0.0.0.0" in findings(tmp_path, "warning")["web.public_url"].seen
    monkeypatch.setenv("HEARTWARD_WEB__PUBLIC_URL", "https://ward.example")
    assert "web.public_url" not in findings(tmp_path, "warning")


def test_one_command_turns_tls_on_for_devices_and_browsers(tmp_path):
    installation = Installation(tmp_path)
    heartward("certificates", "ward.example", "--home", tmp_path)
    authority = (tmp_path / AUTHORITY).read_bytes()
    heartward("certificates", "ward.example", "192.0.2.7", "--home", tmp_path)
    assert (tmp_path / AUTHORITY).read_bytes() == authority
    trusting = ssl.create_default_context(cafile=tmp_path / AUTHORITY)
    trusting.verify_flags |= ssl.VERIFY_X509_STRICT
    with installation:
        password = installation.admit("p1", "d1")
        with device(installation.mqtt_port, "d1", password, ca_file=tmp_path / AUTHORITY) as sender:
            assert sender.send({"heart_rate": 70}) == "Success"
        config = heartward("devices", "add", "d2", "--patient", "p1", "--home", tmp_path).stdout
        (tmp_path / "agent.toml").write_text(config)
        sent = heartward("edge", "run", tmp_path / "agent.toml", input='{"spo2": 97}', timeout=60)
        assert "Every reading has its receipt" in sent.stderr
        heartward("simulate", "--home", tmp_path, "--patients", 1, "--for", "2s", timeout=60)
        address = f"https://127.0.0.1:{installation.http_port}/readyz"
        assert httpx.get(address, verify=trusting, trust_env=False).status_code == 200
        with pytest.raises(httpx.ConnectError):
            httpx.get(address, trust_env=False)
        report = json.loads(heartward("doctor", "--json", "--home", tmp_path).stdout)["items"]
    well = {item["check"] for item in report if item["verdict"] == "ok"}
    assert well >= {"settings", "database", "log", "history", "version", "server", "web.certificate"}


@pytest.mark.parametrize(("days_left", "verdict"), [(10, "warning"), (-1, "fault")])
def test_a_certificate_near_its_end_is_found_by_the_doctor_and_raises_an_alarm(tmp_path, days_left, verdict):
    Installation(tmp_path)
    make_certificates(tmp_path, [], clock.now() - (SERVER_DAYS - days_left) * clock.DAY)
    assert "heartward certificates" in findings(tmp_path, verdict)["mqtt.certificate"].fix
    warn_operator(site := Site(tmp_path))
    with site.database.read() as connection:
        assert connection.exec_driver_sql("SELECT cause FROM alarms").all() == [("certificate_expiring",)]


def test_the_doctor_names_each_fault_with_a_fix(tmp_path, monkeypatch):
    installation = Installation(tmp_path, {"history": {"url": f"http://127.0.0.1:{free_port()}/heartward"}})
    with installation.site.database.write() as connection:
        beat(connection, "engine", clock.now() + clock.HOUR)
    usage = shutil.disk_usage(tmp_path)._replace(free=10**6)
    monkeypatch.setattr(shutil, "disk_usage", lambda path: usage)
    faults = findings(tmp_path, "fault")
    assert faults.keys() == {"history", "clock", "disk", "server"}
    assert all(finding.fix for finding in faults.values())
    (tmp_path / "heartward.toml").write_text("[web]\nprot = 80")
    assert "web.prot" in heartward("doctor", "--home", tmp_path, status=1).stdout


def test_systemd_accepts_the_unit(tmp_path):
    unit = (Path(__file__).parents[2] / "deploy/systemd/heartward.service").read_text()
    (file := tmp_path / "heartward.service").write_text(unit.replace("/opt/heartward", sys.prefix))
    verified = subprocess.run([need("systemd-analyze"), "verify", file], capture_output=True, text=True)
    assert (verified.returncode, [line for line in verified.stderr.splitlines() if "heartward" in line]) == (0, [])
