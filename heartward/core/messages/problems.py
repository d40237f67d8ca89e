"""What was wrong with a message."""

from collections import defaultdict
from typing import NamedTuple

from heartward.core.signals import Signal
from heartward.core.topics import MAX_MESSAGE_BYTES

MAX_PROBLEMS = 1000
"""For one message. Past this many, one last problem counts the rest."""


class Problem(NamedTuple):
    reason: str
    signal: Signal | None = None
    time: int | None = None
    value: float | None = None


Problems = defaultdict[int, list[Problem]]
"""By the payload's position."""


def oversized(size: int) -> str:
    return f"the message is too large: {size:,} bytes, and the limit is {MAX_MESSAGE_BYTES:,}"
