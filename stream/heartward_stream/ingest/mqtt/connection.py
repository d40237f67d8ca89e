"""One client's connection: bytes in, events out, and the bytes that answer each event.

No session outlives its connection. A client resends what was not acknowledged, and duplicates do no harm.
"""

from collections.abc import Callable, Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple

from msgspec import Struct

from heartward.core.topics import MAX_MESSAGE_BYTES
from heartward_stream.ingest.mqtt.wire import Fields, Packet, ProtocolError, Reason, packet, text, variable_integer

MAX_CONTROL_BYTES = 1 << 16
"""For anything but a publish, and for the part of a publish before its payload."""
DEFAULT_KEEP_ALIVE = 600
"""Seconds, for a client that asks for none."""
_CONNACK_3 = {Reason.SUCCESS: 0, Reason.SERVER_UNAVAILABLE: 3, Reason.QUOTA_EXCEEDED: 3, Reason.BAD_LOGIN: 4}
_UNSUPPORTED_VERSION = packet(Packet.CONNACK, b"\x00\x01")
_NO_SHARED_SUBSCRIPTIONS_OR_IDENTIFIERS = b"\x2a\x00\x29\x00"


class State(Enum):
    NEW = auto()
    LOGGING_IN = auto()
    OPEN = auto()
    CLOSED = auto()


# Reaching an enum's member through its class is slow, and these are needed for every packet.
_OPEN, _PUBLISH = State.OPEN, int(Packet.PUBLISH)


class Publish(Struct, gc=False):
    topic: str
    payload: bytes
    qos: int = 0
    packet_id: int = 0
    retain: bool = False
    oversize: int = 0
    """The payload's size, when it is over the limit and only its start is kept."""
    repeat: bool = False
    """A QoS 2 message that is here already: acknowledge it, and no more."""


class Connect(NamedTuple):
    client_id: str
    user: str
    password: str


class Subscribe(NamedTuple):
    packet_id: int
    filters: list[str]


class Unsubscribe(NamedTuple):
    packet_id: int
    filters: list[str]


class Reply(NamedTuple):
    data: bytes


Event = Publish | Connect | Subscribe | Unsubscribe | Reply


class Connection:
    __slots__ = ("_buffer", "_needed", "_to_discard", "_unreleased", "keep_alive", "state", "version", "will")

    def __init__(self) -> None:
        self.state = State.NEW
        self.version = 4
        self.keep_alive = 0
        self.will: Publish | None = None
        """To be published when the connection ends. A clean disconnect removes it."""
        self._buffer: bytearray | None = None
        self._to_discard = 0
        self._unreleased: set[int] = set()
        self._needed = 0
        """How long the buffer must grow before its packet is whole."""

    def receive(self, data: bytes = b"") -> Iterator[Event]:
        """Stops after Connect: call `answer_connect`, then this again. Raises ProtocolError."""
        if self._buffer is not None:
            self._buffer += data
            if len(self._buffer) < self._needed:
                return
            data, self._buffer, self._needed = bytes(self._buffer), None, 0
        at, end = min(self._to_discard, len(data)), len(data)
        self._to_discard -= at
        try:
            while at < end and (self.state is _OPEN or self.state is State.NEW):
                if (found := variable_integer(data, at + 1)) is None:
                    return
                head, (size, start) = data[at], found
                is_publish = head >> 4 == _PUBLISH and self.state is _OPEN
                kept = size
                if size > MAX_CONTROL_BYTES:
                    if not is_publish:
                        raise ProtocolError(f"a packet of {size:,} bytes is too large")
                    kept = size if size <= MAX_MESSAGE_BYTES + MAX_CONTROL_BYTES else MAX_CONTROL_BYTES
                if start + kept > end:
                    self._needed = start + kept - at
                    return
                at, body = start + size, data[start : start + kept]
                if event := self._publish(head, body, size) if is_publish else self._control(head, Fields(body)):
                    yield event
        except ProtocolError:
            self.state = State.CLOSED
            raise
        finally:
            if at < end:
                self._buffer = bytearray(data[at:])
            elif at > end:
                self._to_discard = at - end

    def _publish(self, head: int, body: bytes, size: int) -> Publish:
        # Nearly every packet comes through here, so it slices the body itself.
        qos, packet_id, repeat = head >> 1 & 3, 0, False
        try:
            at = 2 + (body[0] << 8 | body[1])
            topic = body[2:at].decode()
            if qos:
                packet_id = body[at] << 8 | body[at + 1]
                at += 2
        except (IndexError, UnicodeDecodeError):
            raise ProtocolError("a publish is cut short, or its topic is not UTF-8") from None
        if not topic or "+" in topic or "#" in topic or "\0" in topic:
            raise ProtocolError("a publish has an empty topic, or one with a wildcard or a null")
        if qos == 3 or (qos and not packet_id):
            raise ProtocolError("a publish has QoS 3 or no packet id")
        if self.version == 5:
            properties, at = variable_integer(body, at) or (1, len(body))
            at += properties
        if at > len(body):
            raise ProtocolError("a publish is cut short")
        if qos == 2:
            repeat = packet_id in self._unreleased
            self._unreleased.add(packet_id)
        oversize = size - at if size - at > MAX_MESSAGE_BYTES else 0
        return Publish(topic, body[at:], qos, packet_id, head & 1 == 1, oversize, repeat)

    def _control(self, head: int, fields: Fields) -> Event | None:
        handle = _TRANSITIONS.get((self.state, head))
        if handle is None:
            raise ProtocolError(f"unexpected packet {head:#04x}")
        return handle(self, fields)

    def _connect(self, fields: Fields) -> Event:
        if (fields.text(), version := fields.number(1)) not in (("MQTT", 4), ("MQTT", 5)):
            self.state = State.CLOSED
            return Reply(_UNSUPPORTED_VERSION)
        self.version, flags, self.keep_alive = version, fields.number(1), fields.number(2)
        if flags & 0x01 or flags & 0x18 == 0x18:
            raise ProtocolError("CONNECT has reserved flags set")
        self._skip_properties(fields)
        client_id = fields.text()
        if flags & 0x04:
            self._skip_properties(fields)
            self.will = Publish(fields.text(), fields.binary(), retain=bool(flags & 0x20))
        user = fields.text() if flags & 0x80 else ""
        password = fields.binary().decode(errors="replace") if flags & 0x40 else ""
        self.state = State.LOGGING_IN
        return Connect(client_id, user, password)

    def _skip_properties(self, fields: Fields) -> None:
        if self.version == 5:
            fields.skip_properties()

    def _filters(self, fields: Fields, options: int) -> tuple[int, list[str]]:
        packet_id, filters = fields.number(2), list[str]()
        self._skip_properties(fields)
        while fields.more or not filters:
            filters.append(fields.text())
            fields.take(options)
        return packet_id, filters

    def _release(self, fields: Fields) -> Event:
        packet_id = fields.number(2)
        self._unreleased.discard(packet_id)
        return Reply(packet(Packet.PUBCOMP, packet_id.to_bytes(2)))

    def _disconnect(self, fields: Fields) -> None:
        if not (fields.more and fields.number(1) != Reason.SUCCESS):
            self.will = None
        self.state = State.CLOSED

    def answer_connect(self, reason: Reason, assigned_id: str | None = None) -> bytes:
        self.state = State.CLOSED if reason else State.OPEN
        if reason:
            self.will = None
        properties = _NO_SHARED_SUBSCRIPTIONS_OR_IDENTIFIERS + (b"\x12" + text(assigned_id) if assigned_id else b"")
        if not self.keep_alive:
            self.keep_alive = DEFAULT_KEEP_ALIVE
            properties += b"\x13" + DEFAULT_KEEP_ALIVE.to_bytes(2)
        if self.version == 4:
            return packet(Packet.CONNACK, bytes([0, _CONNACK_3[reason]]))
        return packet(Packet.CONNACK, bytes([0, reason, len(properties)]) + properties)

    def answer_publish(self, publish: Publish, reason: Reason) -> bytes:
        """Call it only once the message is durable, and in the order of arrival."""
        if not publish.qos:
            return b""
        if reason and self.version == 5:
            # After a failure code there is no PUBREL, and the client may use the id again.
            self._unreleased.discard(publish.packet_id)
            kind = Packet.PUBACK if publish.qos == 1 else Packet.PUBREC
            return packet(kind, publish.packet_id.to_bytes(2) + bytes([reason]))
        return (b"\x40\x02" if publish.qos == 1 else b"\x50\x02") + publish.packet_id.to_bytes(2)

    def answer_subscribe(self, subscribe: Subscribe, granted: Sequence[bool]) -> bytes:
        """Grants QoS 0: a lost receipt only makes its frame come again."""
        refused = Reason.NOT_AUTHORISED if self.version == 5 else 0x80
        codes = bytes(0 if allowed else refused for allowed in granted)
        return packet(Packet.SUBACK, subscribe.packet_id.to_bytes(2) + self._no_properties + codes)

    def answer_unsubscribe(self, unsubscribe: Unsubscribe) -> bytes:
        codes = bytes(len(unsubscribe.filters) if self.version == 5 else 0)
        return packet(Packet.UNSUBACK, unsubscribe.packet_id.to_bytes(2) + self._no_properties + codes)

    def deliver(self, topic: str, payload: bytes) -> bytes:
        return packet(Packet.PUBLISH, text(topic) + self._no_properties + payload)

    @property
    def _no_properties(self) -> bytes:
        return b"\x00" if self.version == 5 else b""


# What a client may send in each state, by the packet's first byte. A publish needs State.OPEN.
_TRANSITIONS: dict[tuple[State, int], Callable[[Connection, Fields], Event | None]] = {
    (State.NEW, Packet.CONNECT << 4): Connection._connect,
    (State.OPEN, Packet.PUBREL << 4 | 2): Connection._release,
    (State.OPEN, Packet.SUBSCRIBE << 4 | 2): lambda self, fields: Subscribe(*self._filters(fields, 1)),
    (State.OPEN, Packet.UNSUBSCRIBE << 4 | 2): lambda self, fields: Unsubscribe(*self._filters(fields, 0)),
    (State.OPEN, Packet.PINGREQ << 4): lambda self, fields: Reply(packet(Packet.PINGRESP)),
    (State.OPEN, Packet.DISCONNECT << 4): Connection._disconnect,
}
