"""Every command, from its start to its exit, with its peak memory: at the usual size → at ten times that. Each runs
once, beside a running installation, which is the clinic of the [routes](#routes). The usual files are a day of five
signals each second, 500 patients to import, 10,000 to predict, and 300 to train on; the usual simulation is 24 patients
for an hour. `serve`, `demo`, `edge run` and `models serve` run until they are stopped, and are timed under
[path](#path), [start](#start), [edge](#edge) and [serving](#serving).
"""

import os
import signal
import subprocess
import tempfile
import time
from pathlib import Path

from typer.main import get_command

from benchmarks import Row
from benchmarks.growth import SCALES, Cost, files, require_all, table
from benchmarks.growth.clinic import Clinic
from benchmarks.growth.things import Things
from benchmarks.processes import run_python
from heartward.core.clock import DAY, HOUR
from heartward_cli.main import app
from tests.support.programs import HEARTWARD
from tests.support.receivers import Receiver
from tests.support.tables_of_patients import patients as labelled_patients

TIMED_ELSEWHERE = ("serve", "demo", "edge run", "models serve")
WATCH = "devices watch"

# In order: some use what an earlier one wrote. Names in braces are attributes of `Things`.
COMMANDS = {
    "init": ["--home new-home"],
    "doctor": [""],
    "backup": ["backup"],
    "restore": ["backup --home restored"],
    "certificates": ["localhost --home new-home"],
    "read": ["day.csv", "day.csv --json"],
    "replay": ["day.csv", "day.csv --report report.html"],
    "simulate": ["--out simulated --for 1h --patients {simulated}"],
    "train": ["labelled.csv --target ill --out trained"],
    "compare": ["labelled.csv --target ill --method logistic,forest"],
    "predict": ["coronary patients.csv"],
    "datasets list": [""],
    "datasets fetch": ["cleveland"],
    "models list": [""],
    "models methods": [""],
    "models show": ["coronary"],
    "models add": ["trained"],
    "models use": ["coronary shipped"],
    "devices add": ["{new} --patient {patient}"],
    "devices assign": ["{device}"],
    "devices list": [""],
    "devices password": ["{device}"],
    "devices rejects": [""],
    "devices revoke": ["{device}"],
    "oncall add-channel": ["{new} webhook {clinic.receiver.url} --named-only"],
    "oncall channels": [""],
    "oncall log": [""],
    "oncall override": ["{rota} {nurse} --to {soon}"],
    "oncall policy": ["{team} policy.toml"],
    "oncall remove-channel": ["{channel}"],
    "oncall remove-override": ["{rota} {override}"],
    "oncall remove-rota": ["{rota}"],
    "oncall rota": ["{team} rota.toml"],
    "oncall rotas": [""],
    "oncall test": ["{channel}"],
    "oncall who": [""],
    "users add": ["{new}"],
    "users add-team": ["{new}"],
    "users change": ["{user} --role viewer"],
    "users link": ["{user}"],
    "users list": [""],
    "users password": ["{user}"],
    "users revoke": ["{user}"],
    "users revoke-token": ["{token}"],
    "users token": ["{user}"],
    "users tokens": [""],
    "patients add": ["{new} --record age=63"],
    "patients change": ["{patient} --bed 4a"],
    "patients discharge": ["{patient}"],
    "patients erase": ["{patient} --yes"],
    "patients export": ["{clinic.charted} --since {week_ago}"],
    "patients list": [""],
    "patients pause": ["{patient} 30"],
    "patients plan": ["{patient} plan.toml"],
    "patients readmit": ["{discharged}"],
    "patients import": ["newcomers.csv"],
}


def command_names(group, path=()):
    for name, command in group.commands.items():
        yield from command_names(command, (*path, name)) if hasattr(command, "commands") else [" ".join((*path, name))]


def write_files(folder, clinic):
    scale, team = clinic.scale, clinic.teams[0]
    (folder / "day.csv").write_bytes(files.recording(86_400 * scale))
    (folder / "newcomers.csv").write_bytes(files.newcomers(500 * scale))
    (folder / "patients.csv").write_bytes(files.newcomers(10_000 * scale))
    labelled_patients(300 * scale, seed=scale).to_csv(folder / "labelled.csv", index=False)
    (folder / "plan.toml").write_text("heart_rate.high.limit = 140\n")
    (folder / "policy.toml").write_text(clinic.policy(team).to_toml())
    (folder / "rota.toml").write_text(clinic.rota(team).to_toml())


def until_watching(device, **options):
    started = time.perf_counter()
    with subprocess.Popen([*HEARTWARD, *WATCH.split(), device], stderr=subprocess.PIPE, **options) as watcher:
        said, seconds = watcher.stderr.readline(), time.perf_counter() - started
        watcher.send_signal(signal.SIGINT)
    assert said.startswith(b"Watching"), said
    return Cost(seconds)


def costs(clinic, folder):
    write_files(folder, clinic)
    options = {"cwd": folder, "env": os.environ | {"HEARTWARD_HOME": str(clinic.home)}}
    found = {f"`{WATCH}`, until it is watching": until_watching(f"d{clinic.charted}", **options)}
    for command, lines in COMMANDS.items():
        for line in lines:
            things = Things(clinic, changing=True)
            things.simulated, things.soon, things.week_ago = 24 * clinic.scale, things.ago(-HOUR), things.ago(7 * DAY)
            used = run_python("-m", "heartward_cli", *f"{command} {line.format_map(things)}".split(), **options)
            name = f"`{command} {line}`" if len(lines) > 1 else f"`{command}`"
            found[name] = Cost(used.seconds, used.megabytes)
    return found


def measure() -> list[Row]:
    require_all(command_names(get_command(app)), [*COMMANDS, WATCH, *TIMED_ELSEWHERE])
    found = []
    for scale in SCALES:
        with (
            tempfile.TemporaryDirectory() as folder,
            Receiver() as pager,
            Clinic(Path(folder, "home"), scale, pager) as clinic,
        ):
            found.append(costs(clinic, Path(folder)))
    return table(*found)
