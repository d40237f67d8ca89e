"""Serves an ASGI application with uvicorn."""

import socket
from pathlib import Path

import uvicorn
from starlette.types import ASGIApp

from heartward.core.errors import InputError

SHUTDOWN_SECONDS = 1


def address(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    if host in ("0.0.0.0", "::"):
        host = socket.gethostname()
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


async def serve(
    app: ASGIApp, listener: socket.socket, certificate: Path | None = None, key: Path | None = None
) -> None:
    # No access log: paths hold patients' ids and one-time links.
    config = uvicorn.Config(
        app,
        log_config=None,
        access_log=False,
        server_header=False,
        ws="none",
        timeout_graceful_shutdown=SHUTDOWN_SECONDS,
        ssl_certfile=certificate,
        ssl_keyfile=key,
    )
    try:
        config.load()
    except OSError as error:
        raise InputError(f"web.certificate and web.key cannot be used: {error}") from error
    await uvicorn.Server(config).serve([listener])
