"""Scores as Python and the command line give them: paths, frames, or lists and dicts of those."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

from numosim_eval.errors import InputError, option
from numosim_eval.project.contents import File
from numosim_eval.project.store import Upload
from numosim_eval.reading.names import role_of
from numosim_eval.reading.scores import detector_name
from numosim_eval.reading.source import Source


@dataclass(frozen=True)
class Given:
    title: str  # the name for its detectors
    source: Source | Upload | File  # a File if the project has its copy already


def given_scores(scores: Any, name: str | None = None) -> list[Given]:
    if isinstance(scores, Mapping) and not _is_one_table(scores):
        files = [Given(str(title), Source.of(given, str(title))) for title, given in scores.items()]
    else:
        several = isinstance(scores, list | tuple) and scores and all(map(_is_whole_file, scores))
        sources = [Source.of(given, name or "scores") for given in (scores if several else [scores])]
        files = [Given(*pair) for pair in zip(_told_apart(sources), sources, strict=True)]
    if name is None:
        return files
    if len(files) > 1 or not str(name).strip():
        raise InputError(f"{option('name')} gives one file a name, which cannot be empty. Add the files one by one.")
    return [Given(" ".join(str(name).split()), files[0].source)]


def _is_whole_file(given: Any) -> bool:
    return isinstance(given, str | os.PathLike) or len(getattr(given, "shape", ())) > 0


def _is_one_table(scores: Mapping[Any, Any]) -> bool:
    """A number for each key, or columns by name, rather than detectors by name."""
    values = scores.values()
    are_columns = all(isinstance(value, list) or len(getattr(value, "shape", ())) == 1 for value in values)
    has_key = any(role_of(str(name)) for name in scores)
    return all(isinstance(value, Real) for value in values) or (are_columns and has_key)


def _told_apart(sources: Sequence[Source]) -> list[str]:
    """Files with one name get as many of their folders as it takes, else their type, else a number."""
    stems = [detector_name(source.name) for source in sources]
    titles = list(stems)
    for stem in (stem for stem, count in Counter(stems).items() if count > 1):
        twins = {place: sources[place].path.absolute() for place, each in enumerate(stems) if each == stem}
        ways = [["/".join([*path.parts[-depth - 1 : -1], stem]) for path in twins.values()] for depth in range(1, 6)]
        ways.append([f"{stem}{path.suffix}" for path in twins.values()])
        ways.append([f"{stem} ({number + 1})" for number in range(len(twins))])
        for place, title in zip(twins, next(way for way in ways if len(set(way)) == len(way)), strict=True):
            titles[place] = title
    return titles
