"""One client of the built-in endpoint: its socket, login and subscriptions."""

import asyncio
import time
from functools import lru_cache
from typing import TYPE_CHECKING, cast

import structlog
from paho.mqtt.client import topic_matches_sub

from heartward.core.topics import Channel, topic
from heartward_stream.ingest.mqtt.connection import Connect, Connection, Publish, Reply, State, Subscribe, Unsubscribe
from heartward_stream.ingest.mqtt.wire import ProtocolError

if TYPE_CHECKING:
    from heartward_stream.ingest.endpoint import Endpoint

LOGIN_SECONDS = 10
MAX_FILTERS = 20_000
MAX_UNSENT_BYTES = 4 << 20
READ_BYTES = 1 << 15
SHORTEST_TURN_BYTES = 1 << 9
"""What any client may put in a commit."""
MESSAGE_BYTES = 128
"""What a message counts for at the least, since handling a tiny one costs as much."""

log = structlog.get_logger()
# Shared, since each read is used up before the next.
_READ = memoryview(bytearray(READ_BYTES))
_SHORTEST_READ = _READ[:SHORTEST_TURN_BYTES]
_CLOSED = State.CLOSED
_matches = lru_cache(maxsize=1 << 16)(topic_matches_sub)


class Client(asyncio.BufferedProtocol):
    def __init__(self, endpoint: "Endpoint") -> None:
        self._endpoint = endpoint
        self.mqtt = Connection()
        self.login = ""
        self.digest = ""
        self.id = ""
        self.waiting: list[Publish] = []
        self.waiting_bytes = 0
        self._unqueued_bytes = 0
        self._exact: set[str] = set()
        self._wildcards: set[str] = set()
        self._heard = time.monotonic()
        self._paused = False
        self._is_busy = False

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        self._transport.set_write_buffer_limits(MAX_UNSENT_BYTES)
        self.peer = transport.get_extra_info("peername")
        self._endpoint.clients.add(self)

    def get_buffer(self, hint: int) -> memoryview:
        """No more than its allowance, so that an overload waits in the devices and not in this process."""
        return _READ[: self._endpoint.turns.allowance(self)] if self._is_busy else _SHORTEST_READ

    def buffer_updated(self, size: int) -> None:
        self._is_busy = size >= SHORTEST_TURN_BYTES
        self.receive(_READ[:size].tobytes())

    def receive(self, data: bytes) -> None:
        self._unqueued_bytes += len(data)
        before = len(self.waiting)
        if self.login:
            self._heard = time.monotonic()
        try:
            for event in self.mqtt.receive(data):
                if type(event) is Publish:
                    self.waiting.append(event)
                else:
                    self._answer(event)
        except ProtocolError as error:
            log.info("closing a broken connection", peer=self.peer, device=self.login, error=str(error))
        if published := len(self.waiting) - before:
            size, self._unqueued_bytes = max(self._unqueued_bytes, published * MESSAGE_BYTES), 0
            if not self._endpoint.turns.queue(self, size):
                self.pause()
        if self.mqtt.state is _CLOSED:
            self._transport.close()

    def _answer(self, event: object) -> None:
        if isinstance(event, Connect):
            self.pause()
            self._endpoint.log_in(self, event)
        elif isinstance(event, Subscribe):
            self.send(self.mqtt.answer_subscribe(event, [self._subscribe(name) for name in event.filters]))
        elif isinstance(event, Unsubscribe):
            self._exact.difference_update(event.filters)
            self._wildcards.difference_update(event.filters)
            self.send(self.mqtt.answer_unsubscribe(event))
        elif isinstance(event, Reply):
            self.send(event.data)

    def _subscribe(self, name: str) -> bool:
        """Any filter that could match a receipt will do, since a client is only ever sent its own."""
        levels = name.split("/")
        device = levels[2] if len(levels) > 2 and levels[2] not in ("+", "#") else self.login
        filters, most = (self._wildcards, 16) if "+" in name or "#" in name else (self._exact, MAX_FILTERS)
        if len(filters) >= most or len(name) > 128 or not topic_matches_sub(name, topic(device, Channel.RECEIPT)):
            return False
        filters.add(name)
        return True

    def deliver(self, name: str, payload: bytes) -> bytes:
        """The packet to send, which is empty unless the client has subscribed."""
        wanted = name in self._exact or any(_matches(wildcard, name) for wildcard in self._wildcards)
        return self.mqtt.deliver(name, payload) if wanted else b""

    def send(self, data: bytes) -> None:
        if data and not self._transport.is_closing():
            self._transport.write(data)

    def pause(self) -> None:
        if not self._paused and not self._transport.is_closing():
            self._paused = True
            self._transport.pause_reading()

    def resume(self) -> None:
        if self._paused and not self._transport.is_closing():
            self._paused = False
            self._heard = time.monotonic()
            self._transport.resume_reading()

    def is_idle(self, now: float) -> bool:
        """MQTT allows one and a half times the keep-alive. Time spent waiting for us does not count."""
        allowed = 1.5 * self.mqtt.keep_alive if self.login else LOGIN_SECONDS
        return not self._paused and now - self._heard > allowed

    def pause_writing(self) -> None:
        log.info("closing a connection that reads nothing", peer=self.peer, device=self.login)
        self.close()

    def close(self, *, flush: bool = False) -> None:
        self.mqtt.state = State.CLOSED
        if flush:
            self._transport.close()
        else:
            self._transport.abort()

    def connection_lost(self, error: Exception | None) -> None:
        self.mqtt.state = State.CLOSED
        if self.login and self.mqtt.will:
            self.waiting.append(self.mqtt.will)
            self._endpoint.turns.queue(self, 0)
        self._endpoint.forget(self)
