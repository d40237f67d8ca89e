"""How long to let messages gather before the next commit. No I/O and no clock.

A commit has a fixed cost in every part, so the more devices there are, the more it pays to wait. But a client may send
only so much before it waits for an acknowledgement, and waiting must never set such a client's pace.
"""

from collections.abc import Hashable, Iterable

SECONDS_A_DEVICE = 15e-6
LONGEST_SECONDS = 0.075
REVIEW_SECONDS = 0.5
_RECOVERY_SECONDS = 0.005


class Linger:
    def __init__(self) -> None:
        self.seconds = 0.0
        self._reviewed_at = 0.0
        self._ceiling = LONGEST_SECONDS
        self._devices: set[str] = set()
        self._devices_before: set[str] = set()
        self._in_every_commit: set[Hashable] | None = None

    def note(self, clients: Iterable[Hashable], devices: Iterable[str], now: float) -> None:
        """Those who had messages in a commit."""
        self._devices.update(devices)
        regulars = self._in_every_commit
        self._in_every_commit = set(clients) if regulars is None else regulars and regulars.intersection(clients)
        if now - self._reviewed_at < REVIEW_SECONDS:
            return
        if regulars is not None and self._in_every_commit:
            self._ceiling = self.seconds / 2
        else:
            self._ceiling = min(1.25 * self._ceiling + _RECOVERY_SECONDS, LONGEST_SECONDS)
        others = len(self._devices | self._devices_before) - 1
        self.seconds = min(max(others, 0) * SECONDS_A_DEVICE, self._ceiling)
        self._devices_before, self._devices = self._devices, set()
        self._reviewed_at, self._in_every_commit = now, None
