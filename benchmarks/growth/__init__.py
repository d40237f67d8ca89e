"""What bench_routes and bench_commands share: the same work at the usual size, and at ten times that."""

import sys
from statistics import median
from typing import NamedTuple

from benchmarks import Row

SCALES = (1, 10)
SHOWN = 20


class Cost(NamedTuple):
    seconds: float
    megabytes: float | None = None


def _told(usual, large):
    text = f"{usual.seconds * 1000:,.0f} → {large.seconds * 1000:,.0f} ms"
    return text if usual.megabytes is None else f"{text}; {usual.megabytes:,.0f} → {large.megabytes:,.0f} MB"


def table(usual, large):
    """The slowest at ten times the size, and a line for the rest. Standard error gets them all."""
    names = sorted(large, key=lambda name: -large[name].seconds)
    rows = [Row(name, _told(usual[name], large[name])) for name in names]
    print(*(f"{row.ours:>40}  {row.work}" for row in rows), sep="\n", file=sys.stderr)
    rest = [Cost(median(costs[name].seconds for name in names[SHOWN:])) for costs in (usual, large)]
    return [*rows[:SHOWN], Row(f"The median of the other {len(names) - SHOWN}", _told(*rest))]


def require_all(real, accounted_for):
    if differing := set(real) ^ set(accounted_for):
        raise SystemExit(f"not timed, or gone: {', '.join(sorted(differing))}")
