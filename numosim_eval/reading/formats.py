"""From a source to its table, by the reader for its format. Nothing is ever unpickled."""

import re
from collections.abc import Callable
from importlib import import_module
from pathlib import PurePath

from numosim_eval.errors import InputError
from numosim_eval.reading.columnar import PARQUET, read_arrow, read_parquet, read_parquet_folder
from numosim_eval.reading.packing import Member, on_disk, open_zip
from numosim_eval.reading.source import Source
from numosim_eval.reading.table import Table, check_size, damage_reported, pickle_refused, shorten

PICKLES = (".pkl", ".pickle", ".pt", ".pth", ".joblib")
_BESIDE_THE_TABLE = re.compile(r"(^|/)(\.[^./]|__macosx/|readme|licen[sc]e)", re.IGNORECASE)


def read_table(source: Source) -> Table:
    source.require_unchanged()
    with damage_reported(source.name, is_file=source.frame is None):
        if source.frame is not None:
            table = _later("frames", "read_frame")(source)
        elif source.path.is_dir():
            table = read_parquet_folder(source)
        else:
            table = _read_file(source, source.path.stat().st_size)
    if not table.rows or not table.names:
        raise InputError(f"{source.name} is empty: it has no rows. Export it again.")
    return table


def _suffix(name: str) -> str:
    return PurePath(name.lower().removesuffix(".gz")).suffix


def _read_file(source: Source, size: int) -> Table:
    if not size:
        raise InputError(f"{source.name} is empty. Export it again.")
    check_size(source.name, bytes=size)
    suffix = _suffix(source.format_name)
    if suffix in PICKLES:
        raise pickle_refused(source.name)
    if suffix not in READERS:
        raise InputError(f"{source.name} is not a kind of file that can be read. Use one of: {', '.join(SUFFIXES)}.")
    return READERS[suffix](source)


def _read_zip(source: Source) -> Table:
    with open_zip(source) as archive:
        files = [file for file in archive.infolist() if not file.is_dir()]
    # pandas' to_csv("run.zip") calls its one file "run".
    kinds = {*(READERS if len(files) == 1 else SUFFIXES), *PICKLES} - {".zip"}
    tables = [file for file in files if _suffix(file.filename) in kinds and not _BESIDE_THE_TABLE.search(file.filename)]
    if len(tables) != 1:
        names = shorten(", ".join(file.filename for file in tables or files), 200) or "nothing"
        raise InputError(
            f"{source.name} holds {len(tables) or 'no'} tables ({names}), and a zip is read only if it holds one. "
            "Unpack it, and give the files or their folder."
        )
    if tables[0].flag_bits & 1:
        raise InputError(f"{source.name} is locked with a password. Unpack it, and give the table.")
    return _read_file(Member.inside(source, tables[0].filename), tables[0].file_size)


def _later(module: str, name: str) -> Callable[[Source], Table]:
    """A reader that is imported when it is used: importing them all outlasts reading a small file."""
    return lambda source: getattr(import_module(f"numosim_eval.reading.{module}"), name)(source)


READERS: dict[str, Callable[[Source], Table]] = {
    **dict.fromkeys((".csv", ".tsv", ".txt", ""), _later("delimited", "read_delimited")),
    **dict.fromkeys(PARQUET, on_disk(read_parquet)),
    **dict.fromkeys((".feather", ".arrow", ".arrows", ".ipc"), on_disk(read_arrow)),
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), _later("json_rows", "read_json")),
    ".xlsx": on_disk(_later("spreadsheets", "read_spreadsheet")),
    ".npy": _later("frames", "read_npy"),
    ".npz": on_disk(_later("frames", "read_npz")),
    ".zip": _read_zip,
}
SUFFIXES = [suffix for suffix in READERS if suffix]
