"""Text with any separator, split into columns by Arrow's CSV reader."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice, pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from pyarrow import csv as arrow_csv

from heartward.core.errors import InputError
from heartward.formats.cells import MISSING
from heartward.formats.headers import HEAD_ROWS, Header, Known, find_header

MAX_COLUMNS = 2_000
MAX_CELLS = 200_000_000

_HEAD_BYTES = 1 << 18
_BLOCK_BYTES = 1 << 22
_CONTROLS = re.compile(rb"[\0-\x08\x0e-\x19]")
_SEPARATORS = "\t;|,"
_HINT = re.compile(rb'"?sep=([\t;|,])"?[,;\t ]*(\r\n?|\n)', re.IGNORECASE)
_ISO_TIME = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:?\d\d)")
_PLAIN_NUMBER = re.compile(r"-?\d*\.?\d*")
_NULLS = sorted({spelling for token in MISSING for spelling in (token, token.upper())} | {"NaN"})

Measured = Callable[[list[str]], list[bool]]
"""Says, of each name, whether the caller can do without the column's text, so that Arrow may convert it at once."""


class Split(NamedTuple):
    header: Header
    columns: list[pa.ChunkedArray]
    separator: str
    broken: dict[int, str]
    """Rows that do not fit the table, by their index among the rows of data. They are left blank."""


def split(text: bytes, known: Known | None, measured: Measured | None, separator: str | None) -> Split:
    """`text` is UTF-8."""
    if len(_CONTROLS.findall(text[:1000])) > max(2, len(text[:1000]) // 50):
        raise InputError("this is not a table or any other format that heartward reads")
    if hint := _HINT.match(text[:1000]):
        separator, text = hint[1].decode(), text[hint.end() :]
    head = text[:_HEAD_BYTES]
    separator = separator or _separator(head)
    rows = _head_rows(head, separator, whole=len(head) == len(text))
    if max(map(len, rows), default=0) > MAX_COLUMNS:
        raise InputError(f"the table has more than the limit of {MAX_COLUMNS:,} columns")
    header = find_header(rows, known)
    body = rows[header.first :]
    width = len(header.names) or max(Counter(map(len, filter(any, body))).most_common(1), default=(0, 0))[0]
    if not width:
        raise InputError("the file holds no table")
    # A blank line costs one byte in the file, and a whole row in memory.
    if len(text) * width > MAX_CELLS and max(_count(text, b"\n"), _count(text, b"\r")) * width > MAX_CELLS:
        raise InputError(f"the table has more than the limit of {MAX_CELLS:,} cells")
    texts = [pa.string()] * width
    quoted = b'"' in text
    if separator != " " and not (quoted and f'{separator} "'.encode() in text):
        # In any other file 1.500 may mean 1500, which only its other numbers can tell.
        convert = measured(header.names) if measured and separator == "," and not quoted else []
        typed = [_type(body, index) if wanted else pa.string() for index, wanted in enumerate(convert)]
        for types in [typed, texts] if typed and typed != texts else [texts]:
            with suppress(pa.ArrowInvalid):
                columns = _columns(text, header.first, separator, types, quoted=quoted)
                # Arrow lets a quotation mark that is never closed swallow the rows below it.
                if not quoted or header.first + len(columns[0]) == _count(text, b"\n") + (not text.endswith(b"\n")):
                    return Split(header, columns, separator, {})
    broken: dict[int, str] = {}
    even = _evened(islice(_rows(text, separator), header.first, None), width, text.endswith((b"\n", b"\r")), broken)
    try:
        return Split(header, _columns(as_text(even).encode(), 0, ",", texts, quoted=True), separator, broken)
    except pa.ArrowInvalid as error:
        raise InputError(f"a row is longer than the limit of {_BLOCK_BYTES >> 20} MB") from error


def _count(text: bytes, letter: bytes) -> int:
    """Several times as quick as `bytes.count`."""
    letters = np.frombuffer(text, np.uint8)
    blocks = range(0, len(text), _HEAD_BYTES)
    return sum(int(np.count_nonzero(letters[first : first + _HEAD_BYTES] == ord(letter))) for first in blocks)


def as_text(rows: Iterable[Iterable[object]]) -> str:
    written = io.StringIO()
    csv.writer(written).writerows(rows)
    return written.getvalue()


def _rows(text: bytes, separator: str) -> Iterator[list[str]]:
    lines: Iterable[str] = io.TextIOWrapper(io.BytesIO(text), encoding="utf-8", errors="ignore", newline="")
    if separator == " ":
        lines = (line.strip() + "\n" for line in lines)
    ended = False

    def until_the_end() -> Iterator[str]:
        nonlocal ended
        yield from lines
        ended = True

    reader = csv.reader(until_the_end(), delimiter=separator, skipinitialspace=True)
    start = 1
    try:
        for row in reader:
            # The csv module's strict mode would catch this, but also refuses a space after a closing quote.
            if ended:
                raise InputError(f"a quotation mark opened in line {start} is never closed")
            start = reader.line_num + 1
            yield row
    except csv.Error as error:
        raise InputError(f"line {start} has a cell of over 128 kB; is a quotation mark left open?") from error


def _head_rows(head: bytes, separator: str, *, whole: bool) -> list[list[str]]:
    rows: list[list[str]] = []
    try:
        rows.extend(islice(_rows(head, separator), HEAD_ROWS))
    except InputError:
        if whole or not rows:
            raise
    return rows


def _separator(head: bytes) -> str:
    """The one that splits the most lines alike. Decimal commas can do so too, so the comma loses a tie."""
    unquoted = re.sub(r'"[^"]*"', "x", head[: 1 << 15].decode(errors="ignore"))
    lines = [line for line in unquoted.splitlines()[:HEAD_ROWS] if line.strip()]
    lines = [line for line in lines if not line.startswith("# ")] or lines

    def agreeing(separator: str) -> float:
        counts = Counter(line.count(separator) for line in lines if separator in line)
        return counts.total() + max(counts.values(), default=0) / 2

    best = max(_SEPARATORS, key=agreeing)
    if agreeing(best) > len(lines) / 2:
        return best
    widths = Counter(len(line.split()) for line in lines).most_common(1)
    return " " if widths and widths[0][0] > 2 and widths[0][1] > 0.9 * len(lines) else best if agreeing(best) else ","


def _type(body: list[list[str]], column: int) -> pa.DataType:
    cells = {row[column] for row in body[:20] if column < len(row)}.difference(_NULLS)
    if all(map(_PLAIN_NUMBER.fullmatch, cells)):
        return pa.float64()
    return pa.timestamp("ms", "UTC") if all(map(_ISO_TIME.fullmatch, cells)) else pa.string()


def _evened(rows: Iterable[list[str]], width: int, ends_line: bool, broken: dict[int, str]) -> Iterator[list[str]]:
    """Every row at the table's width. People leave off empty cells at the end, or add some."""
    blank, any_short = [""] * width, False
    for index, (row, following) in enumerate(pairwise(chain(rows, [None]))):
        if row is None or len(row) == width:
            yield row or blank
        elif any(cell.strip() for cell in row[width:]):
            if not row[0].startswith("# "):
                broken[index] = "the row has more cells than the table has columns"
            yield blank
        elif 1 < len(row) < width and following is None and index and not (ends_line or any_short):
            broken[index] = "the last row is cut short"
            yield blank
        else:
            any_short |= 1 < len(row) < width
            yield (row + blank)[:width]


def _columns(
    data: bytes, skip: int, separator: str, types: list[pa.DataType], *, quoted: bool
) -> list[pa.ChunkedArray]:
    if not data:
        return [pa.chunked_array([], kind) for kind in types]
    names = [str(column) for column in range(len(types))]
    table = arrow_csv.read_csv(
        pa.BufferReader(data),
        arrow_csv.ReadOptions(
            column_names=names, skip_rows=skip, use_threads=len(data) > 4 * _BLOCK_BYTES, block_size=_BLOCK_BYTES
        ),
        arrow_csv.ParseOptions(
            delimiter=separator,
            quote_char='"' if quoted else False,
            newlines_in_values=quoted,
            ignore_empty_lines=False,
        ),
        arrow_csv.ConvertOptions(
            column_types=dict(zip(names, types, strict=True)), null_values=_NULLS, check_utf8=False
        ),
    )
    return list(table.columns)
