"""MQTT's packet types and data representations."""

from enum import IntEnum


class ProtocolError(Exception):
    """The client broke the protocol, and its connection must close."""


class Packet(IntEnum):
    CONNECT = 1
    CONNACK = 2
    PUBLISH = 3
    PUBACK = 4
    PUBREC = 5
    PUBREL = 6
    PUBCOMP = 7
    SUBSCRIBE = 8
    SUBACK = 9
    UNSUBSCRIBE = 10
    UNSUBACK = 11
    PINGREQ = 12
    PINGRESP = 13
    DISCONNECT = 14


class Reason(IntEnum):
    """MQTT 5's reason codes. 3.1.1 has its own for CONNACK, and none for a publish."""

    SUCCESS = 0x00
    DISCONNECT_WITH_WILL = 0x04
    BAD_LOGIN = 0x86
    NOT_AUTHORISED = 0x87
    SERVER_UNAVAILABLE = 0x88
    QUOTA_EXCEEDED = 0x97
    PAYLOAD_INVALID = 0x99


def variable_integer(data: bytes, at: int) -> tuple[int, int] | None:
    """The value and where it ends, or None if more bytes are needed."""
    value = 0
    for shift in (0, 7, 14, 21):
        if at >= len(data):
            return None
        byte = data[at]
        at += 1
        value |= (byte & 0x7F) << shift
        if byte < 0x80:
            return value, at
    raise ProtocolError("a length is longer than four bytes")


def packet(kind: Packet, body: bytes = b"") -> bytes:
    head, rest = bytearray([kind << 4]), len(body)
    while rest > 0x7F:
        head.append(rest & 0x7F | 0x80)
        rest >>= 7
    return bytes(head) + bytes([rest]) + body


def text(value: str) -> bytes:
    data = value.encode()
    return len(data).to_bytes(2) + data


class Fields:
    """Reads a packet's body from left to right."""

    def __init__(self, body: bytes) -> None:
        self._body = body
        self.at = 0

    @property
    def more(self) -> bool:
        return self.at < len(self._body)

    def take(self, size: int) -> bytes:
        start, self.at = self.at, self.at + size
        if self.at > len(self._body):
            raise ProtocolError("a field runs past the end of its packet")
        return self._body[start : self.at]

    def number(self, size: int) -> int:
        return int.from_bytes(self.take(size))

    def binary(self) -> bytes:
        return self.take(self.number(2))

    def text(self) -> str:
        try:
            value = self.binary().decode()
        except UnicodeDecodeError:
            raise ProtocolError("a string is not UTF-8") from None
        if "\0" in value:
            raise ProtocolError("a string holds a null")
        return value

    def skip_properties(self) -> None:
        """None changes what an endpoint that routes nothing must do."""
        if (found := variable_integer(self._body, self.at)) is None:
            raise ProtocolError("the properties' length is cut short")
        size, self.at = found
        self.take(size)
