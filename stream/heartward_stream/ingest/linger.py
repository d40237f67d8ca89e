"""How long to let messages gather before the next commit. No I/O and no clock.

A commit has a fixed cost in every part, so the more devices there are, the more it pays to wait. But a client may send
only so much before it waits for an acknowledgement, and a long wait must not set such a client's pace.
"""

from collections.abc import Hashable, Iterable, Set

# By the devices in the last commit. One that sends alone never waits.
SECONDS_A_SENDER = 0.0005
BRIEF_SECONDS = 0.02
# By the devices lately heard, for as long as no client has been in every commit.
SECONDS_A_DEVICE = 15e-6
LONGEST_SECONDS = 0.075
REVIEW_SECONDS = 0.5


class Linger:
    def __init__(self) -> None:
        self._for_the_ward = 0.0
        self._reviewed_at = 0.0
        self._heard: set[str] = set()
        self._heard_before: set[str] = set()
        self._in_every_commit: set[Hashable] | None = None

    def after(self, clients: Iterable[Hashable], devices: Set[str], now: float) -> float:
        """The seconds to wait after a commit with messages from these."""
        self._heard |= devices
        regulars = self._in_every_commit
        self._in_every_commit = set(clients) if regulars is None else regulars and regulars.intersection(clients)
        if now - self._reviewed_at >= REVIEW_SECONDS:
            ward = 0 if self._in_every_commit else len(self._heard | self._heard_before)
            self._for_the_ward = min(ward * SECONDS_A_DEVICE, LONGEST_SECONDS)
            self._heard_before, self._heard = self._heard, set()
            self._reviewed_at, self._in_every_commit = now, None
        return max(min((len(devices) - 1) * SECONDS_A_SENDER, BRIEF_SECONDS), self._for_the_ward)
