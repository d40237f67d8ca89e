"""Runs one part in this process: `python -m heartward_cli.part PART HOME`. The supervisor starts these."""

import asyncio
import faulthandler
import gc
import importlib
import os
import resource
import signal
import sys
import threading
from collections.abc import Coroutine
from contextlib import suppress
from pathlib import Path
from typing import Any

import structlog
import uvloop

from heartward.clinic.listeners import listen
from heartward.core.clock import SECOND
from heartward.core.errors import InputError
from heartward.storage import health
from heartward.storage.retrying import forever, until_done
from heartward.storage.site import Site
from heartward_cli.logs import configure_logs
from heartward_cli.supervisor import MISTAKE

WORKERS = {
    "ingest": "heartward_stream.ingest.worker",
    "engine": "heartward_stream.judging.worker",
    "history": "heartward_stream.keeping.worker",
    "oncall": "heartward_oncall.worker",
}

HUNG_SECONDS = 60

log = structlog.get_logger()


def _exit_with_the_supervisor() -> None:
    """Standard input is a pipe from the supervisor, and closes however that ends, even by SIGKILL."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


def _exit_when_hung() -> None:
    """A turning loop keeps putting off this exit, which needs nothing of Python. The supervisor then restarts us."""
    faulthandler.dump_traceback_later(HUNG_SECONDS, exit=True)
    asyncio.get_running_loop().call_later(HUNG_SECONDS / 10, _exit_when_hung)


def _prepare(part: str, site: Site) -> tuple[Coroutine[Any, Any, None], str | None]:
    """The part's work, and the address at which others reach it."""
    if part in WORKERS:
        address = site.settings.mqtt.address if part == "ingest" else None
        return importlib.import_module(WORKERS[part]).run(site), address
    from heartward_cli import http

    if part == "web":
        from heartward_dashboard.app import create_app as create_dashboard

        web = site.settings.web
        listener = listen("web.port", web.host, web.port)
        tls = [path and site.home / path for path in (web.certificate, web.key)]
        return http.serve(create_dashboard(site), listener, *tls), web.address
    from heartward_models.service import create_app as create_service

    listener = listen("models.port", site.settings.models.host, site.settings.models.port)
    return http.serve(create_service(site.home / "models", health.model_token(site)), listener), http.address(listener)


async def _run(part: str, site: Site) -> None:
    await until_done("reach the database", lambda: asyncio.to_thread(lambda: site.partitions))
    work, address = _prepare(part, site)
    # What imports made lives for good, and need not be searched for garbage again and again.
    gc.freeze()
    gc.set_threshold(50_000)
    _exit_when_hung()

    def beat() -> None:
        with site.database.write() as connection:
            health.beat(connection, part, site.now(), address)

    async with asyncio.TaskGroup() as tasks:
        asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, (working := tasks.create_task(work)).cancel)
        beating = tasks.create_task(
            forever("heartbeat", lambda: asyncio.to_thread(beat), health.HEARTBEAT_EVERY / SECOND)
        )
        working.add_done_callback(lambda _: beating.cancel())


def main() -> None:
    part, home = sys.argv[1:]
    threading.Thread(target=_exit_with_the_supervisor, daemon=True).start()
    configure_logs(part)
    # Every device is a socket, and the usual soft limit of 1,024 is reached long before anything else.
    with suppress(ValueError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    status = 0
    with asyncio.Runner(loop_factory=uvloop.new_event_loop) as runner:
        try:
            with suppress(asyncio.CancelledError):
                runner.run(_run(part, Site(Path(home))))
        except* InputError as errors:
            error: BaseException = errors
            while isinstance(error, BaseExceptionGroup):
                error = error.exceptions[0]
            print(f"heartward: {error}", file=sys.stderr, flush=True)
            status = MISTAKE
        except* Exception:
            log.exception("failed")
            status = 1
        # Everything stored is committed. A thread stuck in a call must not keep a failed part from restarting.
        os._exit(status)


if __name__ == "__main__":
    main()
