"""A cache of the devices, for checking and attributing every message without a query."""

import asyncio
import hmac
import time
from collections import defaultdict

from msgspec import Struct
from sqlalchemy import select

from heartward.clinic.credentials import digest
from heartward.core.signals import Signal
from heartward.core.units import Conversion, conversion
from heartward.storage.changes import relay_changes
from heartward.storage.log import Log
from heartward.storage.site import Site
from heartward.storage.tables.devices import assignments, devices
from heartward.storage.tables.stream import installation

_REVISION = select(installation.c.revision)


class Device(Struct, frozen=True, gc=False):
    digest: str
    gateway: str | None
    revoked: bool
    units: dict[Signal, Conversion]
    patient: str | None
    """Who has it now."""
    moves: tuple[int, ...]
    """When it changed hands."""
    holders: tuple[str | None, ...]
    """Who had it before the first move, and after each."""


class Roster:
    def __init__(self, site: Site, inputs: Log) -> None:
        self._site = site
        self._inputs = inputs
        self._refreshing = asyncio.Lock()
        self.devices: dict[str, Device] = {}
        self.gateways: set[str] = set()
        self.revision = -1
        self.refreshed_at = 0.0

    async def refresh(self) -> None:
        """Catch up with staff. Their changes reach the log first, so a plan is there before the readings under it."""
        async with self._refreshing:
            self.refreshed_at = time.monotonic()
            revision, changed = await asyncio.to_thread(self._load)
            if revision != self.revision:
                await relay_changes(self._site, self._inputs)
                self.devices.update(changed)
                self.gateways.update(device.gateway for device in changed.values() if device.gateway)
                self.revision = revision

    def _load(self) -> tuple[int, dict[str, Device]]:
        with self._site.database.read() as connection:
            revision = connection.execute(_REVISION).scalar_one()
            if revision == self.revision:
                return revision, {}
            newer = devices.c.revision > self.revision
            rows = connection.execute(select(devices).where(newer)).all()
            turns = defaultdict(list)
            for turn in connection.execute(select(assignments).join(devices).where(newer).order_by(assignments.c.id)):
                turns[turn.device].append(turn)
        changed = {}
        for row in rows:
            units = {Signal(signal): conversion(Signal(signal), unit) for signal, unit in row.units.items()}
            holders = tuple(turn.patient for turn in turns[row.id]) or (None,)
            moves = tuple(turn.start for turn in turns[row.id][1:])
            changed[row.id] = Device(row.digest, row.gateway, row.revoked, units, holders[-1], moves, holders)
        return revision, changed

    def accepts_login(self, login: str, password: str) -> bool:
        device = self.devices.get(login)
        return device is not None and not device.revoked and hmac.compare_digest(device.digest, digest(password))
