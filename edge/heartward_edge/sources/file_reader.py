"""Reads a file in a child process, so that the readers' libraries and a large file never swell or stall the agent."""

import asyncio
import logging
import sys
from collections.abc import AsyncGenerator
from pathlib import Path

import msgspec

from heartward.core.errors import HeartwardError, InputError
from heartward.formats.options import ReadOptions
from heartward_edge.chunks import Chunk, chunks_of

_LENGTH_BYTES = 4

log = logging.getLogger(__name__)


async def read_chunks(path: Path, settings: ReadOptions) -> AsyncGenerator[Chunk]:
    options = msgspec.json.encode({name: getattr(settings, name) for name in ReadOptions.__struct_fields__})
    pipe = asyncio.subprocess.PIPE
    child = await asyncio.create_subprocess_exec(
        sys.executable, "-P", "-m", __name__, path, options, stdin=asyncio.subprocess.DEVNULL, stdout=pipe, stderr=pipe
    )
    assert child.stdout and child.stderr
    notes = asyncio.create_task(child.stderr.read())
    try:
        while True:
            length = int.from_bytes(await child.stdout.readexactly(_LENGTH_BYTES))
            yield msgspec.msgpack.decode(await child.stdout.readexactly(length), type=Chunk)
    except asyncio.IncompleteReadError:
        said = (await notes).decode(errors="replace").splitlines()
        if status := await child.wait():
            raise InputError(said[-1] if said else f"the reader of {path} ended with status {status}") from None
        for note in said:
            log.info("%s", note)
    finally:
        if child.returncode is None:
            child.kill()
            await child.stdout.read()
            await child.wait()


def _write_chunks(path: str, options: str) -> None:
    from heartward.formats.recordings import read_recording

    try:
        recording = read_recording(Path(path), msgspec.json.decode(options, type=ReadOptions))
    except (HeartwardError, OSError, msgspec.ValidationError) as error:
        sys.exit(" ".join(str(error).splitlines()))
    for frame in recording:
        for chunk in chunks_of(frame):
            body = msgspec.msgpack.encode(chunk)
            sys.stdout.buffer.write(len(body).to_bytes(_LENGTH_BYTES) + body)
    for note in recording.notes():
        print(note, file=sys.stderr)


if __name__ == "__main__":
    _write_chunks(*sys.argv[1:])
