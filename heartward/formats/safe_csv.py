"""Writes CSV in which users' text stays text when a spreadsheet opens it."""

import csv
import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import chain
from typing import IO

# Where the list separator is a semicolon or a tab, a spreadsheet starts a new cell after one.
_FORMULA = re.compile(r"(\A|[;\t\r\n])(?=[ \"]*[=+\-@＝＋－＠])")
_NUMBER = re.compile(r"[+-]?\d+([.,]\d+)?([eE][+-]?\d+)?|-+")
_LINE_END = re.compile(r"\r\n?")
_REMEMBERED = 4096
"""Most of a table's cells repeat, and are checked once."""


def write_csv(stream: IO[str], header: Iterable[object], rows: Iterable[Iterable[object]]) -> None:
    """None and NaN give an empty cell. Open a file for it with `newline=""` and UTF-8."""
    safe = lru_cache(_REMEMBERED)(_safe)
    csv.writer(stream, lineterminator="\n").writerows(
        [safe(cell) if isinstance(cell, str) else None if cell != cell else cell for cell in row]
        for row in chain([header], rows)
    )


def _safe(text: str) -> str:
    # The writer quotes only the line end that it uses itself.
    return text if _NUMBER.fullmatch(text) else _FORMULA.sub(r"\1'", _LINE_END.sub("\n", text))
