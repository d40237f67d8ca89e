"""Reading a file that a test holds in memory."""

import io
import zipfile

import numpy as np
import openpyxl

from heartward.core.clock import iso
from heartward.core.signals import SIGNALS
from heartward.formats.files import Upload
from heartward.formats.recordings import ReadOptions, read_recording


def upload(content, name="file.csv"):
    return Upload(name, io.BytesIO(content.encode() if isinstance(content, str) else content))


def recording_of(content, name="file.csv", **options):
    return read_recording(upload(content, name), ReadOptions(**options))


def listed(recording):
    return [
        (iso(times[row]), str(SIGNALS[column]), float(values[row, column]))
        for times, values in recording
        for row, column in np.argwhere(~np.isnan(values))
    ]


def readings_of(content, name="file.csv", **options):
    return listed(recording_of(content, name, **options))


def zipped(members, method=zipfile.ZIP_DEFLATED):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return packed.getvalue()


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    saved = io.BytesIO()
    book.save(saved)
    return saved.getvalue()
