"""Opens a user's file, gzipped or zipped, and holds it to the limits on size."""

import gzip
import io
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple, cast

from heartward.core.errors import InputError

MAX_BYTES = 1 << 30
"""Of a file that is read whole, after unpacking."""
MAX_STREAMED_BYTES = 16 << 30
MAX_EXPANSION = 250
"""Exports of readings unpack to 5 to 50 times their size, and files made to fill memory to 1,000 times."""
ANY_EXPANSION_BYTES = 32 << 20
MAX_MEMBERS = 50_000

_CHUNK = 1 << 20
_DAMAGE = (EOFError, zlib.error, gzip.BadGzipFile, zipfile.BadZipFile, NotImplementedError)
_OLD_EXCEL = b"\xd0\xcf\x11\xe0"


class Upload(NamedTuple):
    name: str
    stream: IO[bytes]


File = Path | Upload


class Content(NamedTuple):
    """One file's bytes, unpacked as they are read."""

    name: str
    stream: IO[bytes]
    packed_size: int

    def head(self, size: int = 4096) -> bytes:
        self.stream.seek(0)
        return self.stream.read(size)

    def chunks(self, limit: int = MAX_STREAMED_BYTES, size: int = _CHUNK) -> Iterator[bytes]:
        too_large = InputError(f"the file is larger than the limit of {limit >> 20:,} MB")
        if self.packed_size > limit:
            raise too_large
        self.stream.seek(0)
        total = 0
        while chunk := self.stream.read(size):
            total += len(chunk)
            if total > limit:
                raise too_large
            check_expansion(total, self.packed_size)
            yield chunk

    def read(self, limit: int = MAX_BYTES) -> bytes:
        return b"".join(self.chunks(limit, max(self.packed_size, _CHUNK)))

    def utf8(self) -> bytes:
        """From any of the encodings in which spreadsheets save text. ASCII, most of what is large, needs no copy."""
        if (data := self.read()).isascii():
            return data
        from bs4 import UnicodeDammit

        # Any bytes are Latin-1, so the library never goes on to guess, or to replace characters.
        text = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252", "iso-8859-1"])
        if text.unicode_markup is None or text.original_encoding == "iso-8859-1":
            raise InputError("the file is not text in UTF-8, UTF-16 or Windows-1252; save it as UTF-8")
        return text.unicode_markup.encode()

    def is_workbook(self) -> bool:
        return self.head(4) in (_OLD_EXCEL, b"PK\x03\x04")


def check_expansion(size: int, packed_size: int) -> None:
    if size > max(ANY_EXPANSION_BYTES, packed_size * MAX_EXPANSION):
        raise InputError(f"the file unpacks to more than the limit of {MAX_EXPANSION} times its size")


@contextmanager
def opened(file: File) -> Iterator[list[Content]]:
    """The file, or the members of a zip archive. Errors raised within get the file's name."""
    try:
        if isinstance(file, Upload):
            yield _unpack(file.name, file.stream)
        else:
            with file.open("rb") as stream:
                yield _unpack(file.name, stream)
    except _DAMAGE as error:
        raise InputError(f"{file.name}: the compressed file is damaged or cut short ({error})") from error
    except InputError as error:
        raise InputError(f"{file.name}: {error}") from error


def only(contents: list[Content]) -> Content:
    """Several files may be several patients, so they are never read as one."""
    data = [content for content in contents if not content.name.lower().startswith(("readme", "licen"))] or contents
    if len(data) != 1:
        raise InputError(f"the archive holds {len(data)} files; unpack it and give one")
    return data[0]


def _unpack(name: str, stream: IO[bytes]) -> list[Content]:
    if not stream.seekable():
        stream = io.BytesIO(stream.read(MAX_BYTES + 1))
    content = Content(name, stream, stream.seek(0, io.SEEK_END))
    if not content.packed_size:
        raise InputError("the file is empty")
    magic = content.head(4)
    if magic.startswith(b"\x1f\x8b"):
        stream.seek(0)
        return [content._replace(stream=cast(IO[bytes], gzip.GzipFile(fileobj=stream, mode="rb")))]
    return _members(content) if magic.startswith(b"PK") and magic[2:] in (b"\3\4", b"\5\6") else [content]


def _members(content: Content) -> list[Content]:
    try:
        archive = zipfile.ZipFile(content.stream)
        entries = archive.infolist()
        if len(entries) > MAX_MEMBERS:
            raise InputError(f"the archive holds more than the limit of {MAX_MEMBERS:,} files")
        check_expansion(sum(entry.file_size for entry in entries), content.packed_size)
        if {"[Content_Types].xml", "xl/workbook.xml", "mimetype"} & set(archive.namelist()):
            return [content]
        return [
            _member(archive, entry, content.packed_size)
            for entry in entries
            if entry.file_size and not PurePosixPath(entry.filename).name.startswith(".")
        ]
    except (ValueError, OSError) as error:
        raise zipfile.BadZipFile(error) from error


def _member(archive: zipfile.ZipFile, entry: zipfile.ZipInfo, archive_size: int) -> Content:
    if entry.flag_bits & 1:
        raise InputError("the archive has a password; unpack it first")
    # zipfile unpacks the other methods without any bound on one read.
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise InputError("the archive is not compressed with Deflate; unpack it first")
    return Content(PurePosixPath(entry.filename).name, archive.open(entry), min(entry.compress_size, archive_size))
