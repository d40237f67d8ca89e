"""What a Python process costs, from its start to its exit."""

import subprocess
import sys
from typing import NamedTuple

# A child's peak memory starts at its parent's, so a small process stands between.
_MEASURING = """
import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
megabytes = used.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
print(used.ru_utime + used.ru_stime, megabytes, time.perf_counter() - started)
"""


class Used(NamedTuple):
    cpu_seconds: float
    megabytes: float
    seconds: float


def run_python(*arguments, **options):
    command = [sys.executable, "-c", _MEASURING, sys.executable, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return Used(*map(float, done.stdout.split()))
