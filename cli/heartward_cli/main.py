"""Gathers the commands."""

import atexit
import gc
import importlib
import io
import os
import pkgutil
import sys
from typing import Annotated

import typer

from heartward_cli import commands
from heartward_cli.exits import exit_on_error

app = typer.Typer(
    help="Remote cardiac monitoring. Research software, not a certified medical device.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(version("heartward"))
        raise typer.Exit


@app.callback()
def options(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    pass


for module in pkgutil.iter_modules(commands.__path__):
    app.add_typer(importlib.import_module(f"{commands.__name__}.{module.name}").app)


def main() -> None:
    # Data is UTF-8 whatever the locale.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    # Most of a short command is imports. Spare them the collector, then and at exit, and OpenBLAS's spinning threads.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    with exit_on_error():
        app()
