"""Shares each commit among the clients: a flood must not delay the others, nor an overload fill memory.

A client that has had its share is not read for the moment, so nothing is dropped: the rest waits in the device.
"""

import asyncio
from collections import defaultdict
from collections.abc import Mapping, Set, Sized

from heartward_stream.ingest.client import SHORTEST_TURN_BYTES, Client
from heartward_stream.ingest.mqtt.connection import Publish

MAX_WAITING_BYTES = 8 << 20
# What one login may put in one commit.
GATEWAY_TURN_BYTES = 1 << 18
DEVICE_TURN_BYTES = 1 << 15
DEVICE_BYTES_A_SECOND = 1 << 20
"""Holds once more than FEW_CLIENTS are connected, so that a flood leaves the processor to the rest of the path."""
FEW_CLIENTS = 32
SHORTEST_REST_SECONDS = 0.005

Turn = tuple[Client, list[Publish]]


class Turns:
    def __init__(self, clients: Sized, logins: Mapping[str, Sized], gateways: Set[str]) -> None:
        """The arguments are the endpoint's own, and change as clients come and go."""
        self._clients, self._logins, self._gateways = clients, logins, gateways
        self._queued: dict[Client, None] = {}
        self._arrived = asyncio.Event()
        self._crowd = 1
        self._rested_at: dict[str, float] = {}
        self.waiting_bytes = 0
        self.is_behind = False
        """Whether the devices together are sending more than can be stored."""

    def allowance(self, client: Client) -> int:
        """The bytes that a client may put in the next commit: an equal share among the logins in the last one."""
        alone_or_for_many = self._crowd == 1 or client.login in self._gateways
        share = min(GATEWAY_TURN_BYTES if alone_or_for_many else DEVICE_TURN_BYTES, MAX_WAITING_BYTES // self._crowd)
        if self.waiting_bytes >= MAX_WAITING_BYTES:
            share = min(share, MAX_WAITING_BYTES // len(self._clients))
        return max(share // (len(self._logins.get(client.login, ())) or 1), SHORTEST_TURN_BYTES)

    def queue(self, client: Client, size: int) -> bool:
        """Note that a client has more messages waiting. Returns whether it may go on."""
        if not self._queued:
            self._arrived.set()
        self._queued[client] = None
        client.waiting_bytes += size
        self.waiting_bytes += size
        return client.waiting_bytes < SHORTEST_TURN_BYTES or client.waiting_bytes < self.allowance(client)

    async def take(self) -> list[Turn]:
        """The messages for one commit, from those who have waited longest."""
        self.is_behind &= self._arrived.is_set()
        await self._arrived.wait()
        self._arrived.clear()
        turns, size = [], 0
        by_login: defaultdict[str, int] = defaultdict(int)
        for client in list(self._queued):
            if size >= MAX_WAITING_BYTES or by_login[client.login] >= GATEWAY_TURN_BYTES:
                self._arrived.set()
                continue
            del self._queued[client]
            turns.append((client, client.waiting))
            size += client.waiting_bytes
            by_login[client.login] += client.waiting_bytes
            if client.waiting_bytes >= SHORTEST_TURN_BYTES:
                self._resume(client)
            client.waiting, client.waiting_bytes = [], 0
        self.waiting_bytes -= size
        self._crowd, self.is_behind = len(by_login) or 1, size >= MAX_WAITING_BYTES // 2
        return turns

    def _resume(self, client: Client) -> None:
        """At once, or when its login is back within its rate."""
        size = client.waiting_bytes
        if len(self._clients) > FEW_CLIENTS and client.login not in self._gateways:
            loop = asyncio.get_running_loop()
            rested = max(self._rested_at.get(client.login, 0), loop.time()) + size / DEVICE_BYTES_A_SECOND
            self._rested_at[client.login] = rested
            if rested - loop.time() >= SHORTEST_REST_SECONDS:
                client.pause()
                loop.call_at(rested, client.resume)
                return
        client.resume()
