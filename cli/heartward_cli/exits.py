"""Turns an error into one message and an exit status."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from heartward.core.errors import HeartwardError, InputError

_MISTAKES = InputError | FileNotFoundError | IsADirectoryError | NotADirectoryError | PermissionError


@contextmanager
def exit_on_error() -> Iterator[None]:
    try:
        yield
    except (HeartwardError, OSError) as error:
        message = f"{error.filename}: {error.strerror}" if isinstance(error, OSError) and error.filename else error
        print(f"heartward: {message}", file=sys.stderr)
        sys.exit(2 if isinstance(error, _MISTAKES) else 1)
