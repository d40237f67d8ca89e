"""The ports that an installation listens on."""

import os
import socket

from heartward.core.errors import InputError
from heartward.storage.settings import Settings


def listen(setting: str, host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        raise InputError(f"{setting}: cannot listen on {host}:{port}: {os.strerror(error.errno or 0)}") from error


def fixed_ports(settings: Settings) -> dict[str, tuple[str, str, int]]:
    """By part: the setting, the host and the port."""
    ports = {"web": ("web.port", settings.web.host, settings.web.port)}
    if settings.mqtt.url == "builtin:":
        ports["ingest"] = ("mqtt.port", settings.mqtt.host, settings.mqtt.port)
    return ports
