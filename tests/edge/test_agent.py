import asyncio
import json
import shutil
import signal
import subprocess
import sys

import pytest

from heartward.core import clock
from heartward.core.signals import Signal
from heartward_edge import flights, offline
from heartward_edge.chunks import Chunk
from heartward_edge.spool import Spool
from tests.support.gateways import Relay, Subscriber, agent_process, is_listening, mosquitto, peak_memory, write_config
from tests.support.programs import eventually, free_port, heartward, need

T0 = 1_700_000_000_000


def pulses(values, device="d1", start=T0):
    async def source(agent):
        for second, value in enumerate(values):
            await agent.store([(device, Chunk.at(start + second * 1000, {Signal.HEART_RATE: value}))])

    return source


async def for_ever(agent):
    await asyncio.Future()


def test_readings_arrive_in_order_and_the_spool_ends_empty(subscriber, running, tmp_path):
    with running(write_config(tmp_path, subscriber.port), pulses(range(60, 80)), pulses([0], "d2")) as agent:
        eventually(agent.done)
    assert subscriber.values("d1", "heart_rate") == list(range(60, 80))
    assert subscriber.values("d2", "heart_rate") == [0]
    assert Spool(tmp_path / "agent.spool", 1 << 20).empty


def test_a_frame_without_a_receipt_is_resent_from_the_oldest_and_then_reported(
    subscriber, running, tmp_path, monkeypatch
):
    monkeypatch.setattr(flights, "FIRST_WAIT_SECONDS", 0.01)
    subscriber.answering = False
    with running(write_config(tmp_path, subscriber.port), pulses([60, 61, 62]), for_ever):
        assert "d1" in eventually(lambda: subscriber.problems)["no_receipts"]
        assert {frame["heart_rate"][0] for _, frame in subscriber.frames} == {60}
        assert subscriber.frames[-1][1]["sent"] > subscriber.frames[0][1]["sent"]
        subscriber.answering = True
        eventually(lambda: not subscriber.problems)
    assert set(subscriber.values("d1", "heart_rate")) == {60, 61, 62}


def test_a_refusal_settles_a_frame_and_foreign_receipts_do_not(subscriber, running, tmp_path, caplog):
    subscriber.answering = False
    with running(write_config(tmp_path, subscriber.port), pulses([60])) as agent:
        own = eventually(lambda: subscriber.frames)[0][1]["id"]
        for junk in ('{"stored": ["other-1", 1]}', "{", '{"stored": 1}'):
            subscriber.client.publish("heartward/v1/d1/receipt", junk)
        subscriber.client.publish("heartward/v1/d2/receipt", json.dumps({"stored": [own]}))
        eventually(lambda: len(subscriber.frames) > 1)
        subscriber.client.publish("heartward/v1/d1/receipt", json.dumps({"refused": [{"id": own, "reason": "why"}]}))
        eventually(agent.done)
    assert "refused readings of d1: why" in caplog.text


def test_it_reconnects_and_its_will_marks_each_loss(subscriber, running, tmp_path):
    relay = Relay(subscriber.port)
    with running(write_config(tmp_path, relay.port), for_ever):
        eventually(lambda: subscriber.statuses)
        relay.cut()
        eventually(lambda: len(subscriber.statuses) >= 3)
    eventually(lambda: not subscriber.statuses[-1][1]["online"])
    relay.close()
    assert [status["online"] for _, status in subscriber.statuses[:3]] == [True, False, True]


def test_a_full_spool_keeps_the_newest_and_the_count_outlives_a_restart(subscriber, running, tmp_path):
    spooled = []

    async def flood(agent):
        for block in range(100):
            times = [T0 + (block * 1000 + row) * 1000 for row in range(1000)]
            await agent.store([("d1", Chunk(times, {0: [70.0] * 1000}))])
        spooled.append(True)

    with running(write_config(tmp_path, free_port(), spool_megabytes=1), flood):
        eventually(lambda: spooled)
    with running(write_config(tmp_path, subscriber.port), for_ever):
        eventually(lambda: subscriber.readings and subscriber.readings[-1][1] == T0 + 99_999_000)
        sentence = eventually(lambda: subscriber.problems)["spool_full"]
    delivered = len(set(subscriber.readings))
    assert delivered < 100_000
    assert f"dropped {100_000 - delivered:,} readings" in sentence


@pytest.mark.parametrize("fault", ["no link", "no receipts", "refused", None])
def test_the_room_hears_of_a_hard_limit_only_when_the_server_cannot(subscriber, running, tmp_path, monkeypatch, fault):
    monkeypatch.setattr(offline, "GRACE_SECONDS", 0.3 if fault else 30)
    heard = tmp_path / "heard"
    command = ["sh", "-c", f'echo "$HEARTWARD_DEVICE|$HEARTWARD_SIGNAL|$HEARTWARD_MESSAGE" >> {heard}']
    (tmp_path / "plan.toml").write_text("[heart_rate]\nhigh.limit = 100\n")
    settings = {"command": command, "plans": {"d1": "plan.toml"}}
    config = write_config(tmp_path, free_port() if fault == "no link" else subscriber.port, offline=settings)
    subscriber.answering = not fault
    fresh = pulses([110], "d1", clock.now()), pulses([110], "d2", clock.now())
    with running(config, pulses([200], "old"), *fresh) as agent:
        if fault == "refused":
            refusal = {"id": eventually(lambda: dict(subscriber.frames).get("d1"))["id"], "reason": "no patient"}
            subscriber.client.publish("heartward/v1/d1/receipt", json.dumps({"refused": [refusal]}))
        eventually(lambda: agent.done() or (heard.exists() and heard.read_text()))
    said = "d1|heart_rate|d1: Heart rate is 110 /min, above the hard limit of 100, and the server cannot be told.\n"
    assert heard.read_text() == said if fault else not heard.exists()


def test_tls_checks_the_certificate_and_a_wrong_password_is_named(tmp_path):
    subject = ["-subj", "/CN=localhost", "-addext", "subjectAltName=DNS:localhost"]
    key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes", "-keyout", "key.pem"]
    quietly = {"cwd": tmp_path, "check": True, "capture_output": True}
    subprocess.run([need("openssl"), "req", "-x509", *key, *subject, "-out", "ca.pem"], **quietly)
    subprocess.run([need("mosquitto_passwd"), "-c", "-b", "passwords", "gateway", "secret"], **quietly)
    secure = free_port()
    listeners = f"""allow_anonymous true
password_file {tmp_path}/passwords
listener {secure} 127.0.0.1
certfile {tmp_path}/ca.pem
keyfile {tmp_path}/key.pem"""
    (tmp_path / "pulse.csv").write_text("time,heart_rate\n2024-01-01T00:00:00Z,72\n")
    recording = {"kind": "recording", "device": "d1", "file": "pulse.csv"}
    with mosquitto(tmp_path, listeners) as port:
        subscriber = Subscriber(port)

        def run(status, host="localhost", **settings):
            config = write_config(tmp_path, secure, recording, server=f"mqtts://{host}:{secure}", **settings)
            return heartward("edge", "run", config, status=status, timeout=100).stderr

        assert "certificate is not trusted" in run(2)
        assert "certificate is not trusted" in run(2, "127.0.0.1", ca_file="ca.pem")
        assert "check id and password" in run(2, ca_file="ca.pem", password="wrong")
        assert not subscriber.frames
        run(0, ca_file="ca.pem")
        subscriber.close()
    assert subscriber.values("d1", "heart_rate") == [72]


def test_with_every_live_source_it_stays_under_60_mb_and_stops_on_sigterm(subscriber, tmp_path):
    port = free_port()
    sources = [
        {"kind": "stdin"},
        {"kind": "hl7", "port": port, "patients": {}},
        {"kind": "folder", "device": "d2", "folder": "in"},
    ]
    config = write_config(tmp_path, subscriber.port, *sources, offline={"command": [shutil.which("true")]})
    with agent_process(config, stdin=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as agent:
        eventually(lambda: is_listening(port))
        for second in range(20_000):
            print(json.dumps({"device": f"d{second % 50}", "time": 1e9 + second, "spo2": 97}), file=agent.stdin)
        agent.stdin.flush()
        eventually(lambda: len(subscriber.readings) >= 20_000)
        assert peak_memory(agent) < 60e6
        agent.send_signal(signal.SIGTERM)
        assert agent.wait(60) == 0
        assert "Traceback" not in agent.stderr.read()


def test_live_sources_need_only_the_libraries_that_the_manual_has_a_small_board_install():
    program = """
import sys
before = set(sys.modules)
import heartward_cli.agent, heartward_simulators.source
from heartward_edge.sources import folder, json_lines, mllp, recording
print(*{name.partition(".")[0] for name in set(sys.modules) - before} - sys.stdlib_module_names)
"""
    imported = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    libraries = {name for name in imported if not name.startswith(("heartward", "_"))}
    assert libraries - {"typing_extensions", "cython_runtime", "csimdjson"} == {"msgspec", "numpy", "paho", "simdjson"}
