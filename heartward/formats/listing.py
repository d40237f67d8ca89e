"""Readings one by one, as `heartward read` prints them."""

from collections.abc import Callable, Iterable, Iterator, Mapping

import msgspec
import numpy as np

from heartward.core.frames import Frame
from heartward.core.signals import SIGNALS, Signal
from heartward.formats.exports import iso_texts


def csv_lines(frames: Iterable[Frame]) -> Iterator[bytes]:
    yield b"time,signal,value\n"
    yield from _spelled(frames, "", lambda signal, value: f",{signal},{repr(value).removesuffix('.0')}\n")


def json_document(frames: Iterable[Frame], others: Mapping[str, object]) -> Iterator[bytes]:
    """One object, with `others` and then `readings`. It is written as it goes, so length costs no memory."""
    yield msgspec.json.encode({**others, "readings": []}).removesuffix(b"]}")
    items = _spelled(frames, ',{"time":"', lambda signal, value: f'","signal":"{signal}","value":{value!r}}}')
    yield next(filter(None, items), b"").removeprefix(b",")
    yield from items
    yield b"]}\n"


def _spelled(frames: Iterable[Frame], opening: str, after_time: Callable[[Signal, float], str]) -> Iterator[bytes]:
    """Each time and each different value is spelled once, which is ten times as quick as a reading at a time."""
    for times, values in frames:
        present = ~np.isnan(values)
        endings: list[str] = []
        ending = np.empty(values.shape, np.intp)
        for column in np.flatnonzero(present.any(axis=0)):
            amounts, codes = np.unique(values[:, column], return_inverse=True)
            ending[:, column] = codes + len(endings)
            endings += [after_time(SIGNALS[column], amount) for amount in amounts.tolist()]
        starts = (opening + np.array(iso_texts(times), object)).repeat(present.sum(axis=1))
        yield "".join(np.column_stack([starts, np.array(endings, object)[ending[present]]]).ravel().tolist()).encode()
