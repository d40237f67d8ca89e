"""The agent's TOML file."""

import ipaddress
import os
import re
import tomllib
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Literal, TypeVar
from urllib.parse import urlsplit

import msgspec
from msgspec import Meta, Struct

from heartward.core.errors import InputError
from heartward.core.signals import Signal
from heartward.core.topics import ID_PATTERN
from heartward.formats.options import ReadOptions

DeviceId = Annotated[str, Meta(pattern=rf"\A{ID_PATTERN}\Z")]
MAX_FILE_BYTES = 4 << 20
_DEFAULT_PORTS = {"mqtt": 1883, "mqtts": 8883}
T = TypeVar("T")


class Table(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A misspelt key is an error, not a setting that silently does nothing."""


class SourceTable(Table, frozen=True, kw_only=True, tag_field="kind"):
    @property
    def claim(self) -> str | None:
        """What it must have to itself. Two sources sharing it would deal one patient's readings to another."""
        return None


class RecordingSource(ReadOptions, SourceTable, frozen=True, kw_only=True, tag="recording"):
    device: DeviceId
    file: Path
    speed: Annotated[float, Meta(gt=0)] | Literal["max"] = "max"
    shift_to_now: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.shift_to_now and self.speed == "max":
            raise ValueError("shift_to_now needs a speed, such as speed = 1")


class FolderSource(ReadOptions, SourceTable, frozen=True, kw_only=True, tag="folder"):
    device: DeviceId
    folder: Path

    @property
    def claim(self) -> str:
        return f"the folder {self.folder}"


class StdinSource(SourceTable, frozen=True, kw_only=True, tag="stdin"):
    device: DeviceId | None = None
    """For lines that name none."""
    units: dict[Signal, str] = {}

    @property
    def claim(self) -> str:
        return "standard input"


class Hl7Source(SourceTable, frozen=True, kw_only=True, tag="hl7"):
    patients: dict[str, DeviceId]
    """From a patient's identifier in PID-3 to the device that the server has assigned to that patient."""
    host: str = "127.0.0.1"
    port: Annotated[int, Meta(ge=1, le=65535)] = 2575
    timezone: str | None = None
    units: dict[str, str] = {}

    def __post_init__(self) -> None:
        ReadOptions(self.timezone, self.units)


class BluetoothSource(SourceTable, frozen=True, kw_only=True, tag="bluetooth"):
    device: DeviceId
    address: str
    timezone: str | None = None
    """That of the sensor's clock, for readings that it kept in its memory."""
    user: Annotated[int, Meta(ge=0, le=254)] | None = None
    """The patient's user number on a cuff or scale that several people share."""
    pair: bool = False

    @property
    def claim(self) -> str:
        return f"the sensor {self.address.upper()}"


class SimulatedSource(SourceTable, frozen=True, kw_only=True, tag="simulated"):
    devices: Annotated[list[DeviceId], Meta(min_length=1)]
    seed: int = 0
    scenarios: dict[DeviceId, Path] = {}
    """A TOML file, or just the name of a shipped scenario."""


SourceConfig = RecordingSource | FolderSource | StdinSource | Hl7Source | BluetoothSource | SimulatedSource


class Offline(Table, frozen=True, kw_only=True):
    command: Annotated[list[str], Meta(min_length=1)]
    plan: Path | None = None
    plans: dict[DeviceId, Path] = {}


class Config(Table, frozen=True, kw_only=True):
    server: str
    id: DeviceId
    password: str
    spool: Path
    spool_megabytes: Annotated[int, Meta(ge=1)] = 4096
    ca_file: Path | None = None
    unencrypted: bool = False
    offline: Offline | None = None
    sources: list[SourceConfig] = []

    def __post_init__(self) -> None:
        try:
            if not re.fullmatch(r"mqtts?://[^/@\s]+/?", self.server) or not self.address[0].encode("idna"):
                raise ValueError
        except ValueError:
            raise ValueError("server must look like mqtts://host:8883") from None
        claimed = Counter(source.claim for source in self.sources if source.claim)
        if twice := [claim for claim, count in claimed.items() if count > 1]:
            raise ValueError(f"more than one source reads {twice[0]}")
        if is_exposed(self.server) and not self.unencrypted:
            raise ValueError(
                "server would get the password and readings unencrypted; use mqtts://, or set unencrypted = true"
            )

    @property
    def uses_tls(self) -> bool:
        return self.server.startswith("mqtts:")

    @property
    def address(self) -> tuple[str, int]:
        parts = urlsplit(self.server)
        return parts.hostname or "", parts.port or _DEFAULT_PORTS[parts.scheme]


def is_exposed(server: str) -> bool:
    """Whether plain MQTT would leave this machine."""
    parts = urlsplit(server)
    if parts.scheme == "mqtts" or parts.hostname == "localhost":
        return False
    try:
        return not ipaddress.ip_address(parts.hostname or "").is_loopback
    except ValueError:
        return True


def load_config(path: Path) -> Config:
    """Relative paths start at the file's own folder, so a service finds them wherever it is started."""

    def to_path(value: object) -> Path:
        if not isinstance(value, str):
            raise TypeError("Expected a path in quotes")
        return path.absolute().parent / os.path.expanduser(value)  # noqa: PTH111 (Path's raises for an unknown user)

    return read_settings(path, Config, {"spool": f"{path.stem}.spool"}, to_path)


def read_settings(path: Path, kind: type[T], defaults: dict[str, str], convert: Callable[[object], object]) -> T:
    """A TOML file as a struct. `convert` makes the one type in it that msgspec does not know."""
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"{path} is over {MAX_FILE_BYTES >> 20} MB, which is too large for a file of settings")
    try:
        settings = defaults | tomllib.loads(path.read_text(encoding="utf-8-sig"))
        return msgspec.convert(settings, kind, dec_hook=lambda _, value: convert(value))
    except (ValueError, RecursionError, InputError, msgspec.ValidationError) as error:
        raise InputError(f"{path}: {error}".replace("`$.", "`")) from error
