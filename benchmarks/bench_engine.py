"""Decoding and judging JSON messages of five vitals from 1,000 patients at 1 Hz, held in memory, in one process.

heartward runs ingest's decoder and the whole engine on batches of 1,000 messages, and saves its state at the end.
The peers run only a running baseline, limits, a delay and hysteresis, with orjson: Bytewax as a dataflow with
`stateful_map`, and Quix Streams as its stream pipeline and RocksDB state, spared its Kafka consumer. Ten patients go
to a heart rate of 180, and every run must alarm for exactly those. Each figure is the best of three runs.
The aim is a ratio of 5. With frames, the rules alone take about 60% of the time that it allows.
"""

import json
import pickle
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import msgspec
import numpy as np

from benchmarks import Row
from benchmarks.path_peers import LIMITS
from heartward.core.alarms import Transition
from heartward.core.clock import SECOND
from heartward.core.messages import decode_vitals
from heartward.core.records import PlanChange, Readings, Tick
from heartward.engine.engine import Engine

PATIENTS = [f"patient-{number:04}" for number in range(1000)]
UNWELL = PATIENTS[::100]
START = 1_798_876_800
USUAL = {"heart_rate": 75, "spo2": 96, "respiratory_rate": 16, "systolic_bp": 125, "diastolic_bp": 75}
PEERS = {"Bytewax": "bytewax==0.21.1", "Quix Streams": "quixstreams==3.28.1"}
RUNS = 3


def messages(seconds: int, rows: int) -> list[tuple[str, bytes]]:
    noise = np.random.default_rng(0).integers(-2, 3, (len(PATIENTS), len(USUAL), seconds))
    values = noise + np.array(list(USUAL.values()))[:, None]
    values[::100, 0, -40:] += 105
    found = []
    for first in range(0, seconds, rows):
        part = slice(first, first + rows) if rows > 1 else first
        times = (START + np.arange(seconds))[part].tolist()
        for patient, own in zip(PATIENTS, values[:, :, part].tolist(), strict=True):
            found.append((patient, msgspec.json.encode({"time": times, **dict(zip(USUAL, own, strict=True))})))
    return found


def ours(sent: list[tuple[str, bytes]], rows: int) -> tuple[float, list[str]]:
    engine, alarmed = Engine(), []
    engine.step([PlanChange(patient=patient, time=START * SECOND, plan="") for patient in PATIENTS])
    batches = [zip(*sent[first : first + 1000], strict=True) for first in range(0, len(sent), 1000)]
    batches = [list(map(list, batch)) for batch in batches]
    start = time.process_time()
    for number, (patients, payloads) in enumerate(batches):
        now, decoded = (START + (number + 1) * rows) * SECOND, decode_vitals(payloads, {})
        readings = Readings(now, patients, patients, decoded.sent, decoded.message, decoded.times, decoded.values)
        changes = engine.step([readings, Tick(now)]).alarms
        alarmed += [change.patient for change in changes if change.transition is Transition.OPENED]
    engine.take_changed()
    return time.process_time() - start, sorted(alarmed)


def peer(name: str, file: Path) -> tuple[float, list[str]]:
    python = Path(__file__).parents[1] / ".cache" / f"engine-{PEERS[name].replace('==', '-')}" / "bin" / "python"
    if not (installed := python.parents[1] / "installed").exists():
        subprocess.run([sys.executable, "-m", "venv", python.parents[1]], check=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", PEERS[name], "orjson"], check=True)
        installed.touch()
    job = [python, Path(__file__).parent / "engine_peers" / "job.py", name, file, json.dumps(LIMITS)]
    return json.loads(subprocess.run(job, stdout=subprocess.PIPE, check=True).stdout)


def compare(work: str, seconds: int, rows: int) -> Row:
    sent = messages(seconds, rows)
    rates: dict[str, float] = {}
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder) / "messages").write_bytes(pickle.dumps(sent))
        for name in ("heartward", *PEERS) * RUNS:
            spent, alarmed = peer(name, file) if name in PEERS else ours(sent, rows)
            assert alarmed == UNWELL, f"{name} alarmed for {alarmed}"
            rates[name] = max(rates.get(name, 0), len(sent) / spent)
    own = rates.pop("heartward")
    peers = "; ".join(f"{name} {rate:,.0f}" for name, rate in rates.items())
    return Row(f"{work}, messages per CPU-second", f"{own:,.0f}", peers, own / max(rates.values()))


def measure() -> list[Row]:
    return [compare("Single readings", 300, 1), compare("Frames of 60", 1200, 60)]
