"""A table of records as a pandas frame, for training, prediction and importing patients."""

import unicodedata
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray

from heartward.core.errors import InputError
from heartward.core.frames import Indexes, Values
from heartward.formats.arrays import distinct
from heartward.formats.cells import MISSING, NO_NUMBER, number, tidy
from heartward.formats.files import File, only, opened
from heartward.formats.headers import Known
from heartward.formats.numbers import NumberReader
from heartward.formats.sheets import Sheet, read_sheet

_MOST_LEVELS = 12
"""With more different numbers than this, a column measures something. With fewer, its words may be levels: 1, 2, 3+."""


@dataclass
class Table:
    frame: pd.DataFrame
    """Numbers as floats and the rest as text, NaN where missing. The index is the row's number in the file."""
    text: pd.DataFrame
    """The same cells as they were typed, for ids such as 007."""
    has_header: bool
    notes: list[str]
    units: dict[str, str] = field(default_factory=dict)
    """From a row of units, or typed in a column's cells."""
    unreadable: dict[str, dict[int, str]] = field(default_factory=dict)
    """By column and row, the cells that are not numbers in a column of numbers. The frame has NaN for them."""


def read_table(file: File, sheet: str | None = None, known: Known | None = None) -> Table:
    """`known` recognises the names of expected columns, which helps to find the header and the sheet."""
    with opened(file) as contents:
        found = read_sheet(only(contents), sheet, known)
        for row, why in found.broken.items():
            raise InputError(f"row {row}: {why}")
        if not len(found):
            raise InputError("the table has no rows of data")
        return _table(found)


def _table(sheet: Sheet) -> Table:
    rows = pd.Index(sheet.first_row + (np.arange(len(sheet)) if sheet.kept is None else sheet.kept), name="row")
    table = Table(pd.DataFrame(), pd.DataFrame(), sheet.has_header, sheet.notes)
    reader = NumberReader(sheet)
    typed = {}
    values: dict[str, Values | ExtensionArray] = {}
    for name, unit, column in zip(sheet.names, sheet.units, sheet.columns, strict=True):
        texts, codes = distinct(column)
        texts = [tidy(text) for text in texts]
        counts = np.bincount(codes, minlength=len(texts)).tolist()
        typed[name] = pd.array(texts, dtype="str").take(codes)
        if unit:
            table.units[name] = unit
        if _holds_numbers(texts, counts):
            values[name] = _numbers(table, reader, name, texts, codes, rows)
        else:
            values[name] = pd.array(_words(table, name, texts, counts), dtype="str").take(codes)
    table.frame, table.text = pd.DataFrame(values, index=rows), pd.DataFrame(typed, index=rows)
    return table


def _holds_numbers(texts: list[str], counts: list[int]) -> bool:
    said = [(text, count) for text, count in zip(texts, counts, strict=True) if text.lower() not in NO_NUMBER]
    if not said:
        return all(text.lower() in MISSING for text in texts)
    rows = sum(count for _, count in said)
    words = different_numbers = 0
    for text, count in said:
        if number(text):
            different_numbers += 1
        elif 2 * (words := words + count) >= rows:
            return False
    return different_numbers > _MOST_LEVELS or words <= max(2, rows / 20)


def _numbers(
    table: Table, reader: NumberReader, name: str, texts: list[str], codes: Indexes, rows: "pd.Index[int]"
) -> Values:
    values, unreadable, units = reader.read_texts(name, texts)
    if len(units) > 1:
        first, second = (texts[int(typed.argmax())] for typed in list(units.values())[:2])
        raise InputError(f"column {name!r} mixes units, as in {first!r} and {second!r}; convert it to one")
    table.units.update((name, unit) for unit in units)
    if len(unreadable):
        found = {int(rows[index]): texts[codes[index]] for index in np.flatnonzero(np.isin(codes, unreadable)).tolist()}
        table.unreadable[name] = found
        row, text = next(iter(found.items()))
        table.notes.append(
            f"Column {name!r} has {len(found):,} cell(s) that are not numbers, taken as missing "
            f"(first at row {row}: {text[:40]!r})."
        )
    return values[codes]


def _words(table: Table, name: str, texts: list[str], counts: list[int]) -> list[str | None]:
    """`Male`, `male` and `MALE` are one answer, in its most common spelling, or else its plainest."""
    keys = [" ".join(unicodedata.normalize("NFKC", text).casefold().rstrip(".").split()) for text in texts]
    usual: dict[str, str] = {}
    for index in sorted(range(len(texts)), key=lambda index: (-counts[index], len(texts[index].encode()))):
        usual.setdefault(keys[index], texts[index])
    words = [None if text.lower() in MISSING else usual[key] for text, key in zip(texts, keys, strict=True)]
    if changed := [(text, word) for text, word in zip(texts, words, strict=True) if word not in (None, text)]:
        table.notes.append(f"In column {name!r}, read {changed[0][0][:40]!r} as {str(changed[0][1])[:40]!r}.")
    return words
