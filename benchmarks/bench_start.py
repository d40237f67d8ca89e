"""`--help` is the median of 30 runs, taken in turns with an empty Typer program that has two commands, with bytecode
compiled as pip leaves it. The aim is a ratio of at least 0.77: at most 1.3 times as long. `demo` is the median of 3
runs with the engine already compiled, from starting the command to its login link, which it prints once every part is
up and a tick has passed through the engine.
"""

import compileall
import signal
import subprocess
import sys
import time
from statistics import median

import heartward
import heartward_cli
from benchmarks import Row
from tests.support.programs import HEARTWARD

EMPTY_TYPER = """
import typer
app = typer.Typer()
app.command("one")(lambda: None)
app.command("two")(lambda: None)
app()
"""


def seconds(command):
    started = time.perf_counter()
    subprocess.run(command, check=True, capture_output=True)
    return time.perf_counter() - started


def demo_seconds():
    started = time.perf_counter()
    with subprocess.Popen([*HEARTWARD, "demo"], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as demo:
        assert "The ward is at" in demo.stdout.readline()
        elapsed = time.perf_counter() - started
        demo.send_signal(signal.SIGINT)
    return elapsed


def measure():
    for package in (heartward, heartward_cli):
        compileall.compile_dir(package.__path__[0], quiet=1)
    commands = [*HEARTWARD, "--help"], [sys.executable, "-c", EMPTY_TYPER, "--help"]
    ours, empty = map(median, zip(*([seconds(command) for command in commands] for _ in range(30)), strict=True))
    demo_seconds()
    return [
        Row("`heartward --help`", f"{ours * 1000:.0f} ms", f"empty Typer program: {empty * 1000:.0f} ms", empty / ours),
        Row("`heartward demo`, until it is ready", f"{median(demo_seconds() for _ in range(3)):.1f} s"),
    ]
