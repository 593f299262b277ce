"""The bytes of a file, which may be in a zip or gzipped."""

import io
import shutil
import tempfile
import weakref
import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

from zlib_ng import gzip_ng, zlib_ng  # several times quicker than the standard library's

from numosim_eval.reading.source import Source
from numosim_eval.reading.table import Table, check_size


class Member(Source):
    """A file inside the zip at `path`. Messages call it by the zip's name."""

    inner_name: str

    @classmethod
    def inside(cls, archive: Source, inner_name: str) -> "Member":
        member = cls(archive.name, archive.path, saved_as=f"/{inner_name.lower()}")
        member.inner_name = inner_name
        return member


@contextmanager
def open_zip(source: Source) -> Iterator[zipfile.ZipFile]:
    with zipfile.ZipFile(source.path) as archive:
        check_size(source.name, bytes_unpacked=sum(member.file_size for member in archive.infolist()))
        yield archive


def open_member(archive: zipfile.ZipFile, name: str) -> IO[bytes]:
    member = archive.open(name)
    if archive.getinfo(name).compress_type == zipfile.ZIP_DEFLATED:
        # zipfile has no option for this. If it renames the attribute, only the speed is lost.
        vars(member)["_decompressor"] = zlib_ng.decompressobj(-zlib_ng.MAX_WBITS)
    return member


@contextmanager
def open_bytes(source: Source) -> Iterator[io.BufferedReader]:
    """Unpacked as they are read."""
    with ExitStack() as stack:
        stream: Any
        if isinstance(source, Member):
            stream = stack.enter_context(open_member(stack.enter_context(open_zip(source)), source.inner_name))
        else:
            stream = stack.enter_context(source.path.open("rb"))
        if source.format_name.endswith(".gz"):
            stream = stack.enter_context(gzip_ng.open(stream))
        yield stream


def on_disk(read: Callable[[Source], Table]) -> Callable[[Source], Table]:
    """For a reader that jumps about in its file: a zip's member is unpacked, and kept while the table can be read."""

    def read_unpacked(source: Source) -> Table:
        if not isinstance(source, Member):
            return read(source)
        with ExitStack() as stack:
            folder = tempfile.mkdtemp(prefix="numosim-eval-")
            stack.callback(shutil.rmtree, folder, ignore_errors=True)
            path = Path(folder, "table")
            with (
                open_zip(source) as archive,
                open_member(archive, source.inner_name) as packed,
                path.open("wb") as copy,
            ):
                shutil.copyfileobj(packed, copy, 1 << 20)
            table = read(Source(source.name, path))
            weakref.finalize(table.read, stack.pop_all().close)
        return table

    return read_unpacked
