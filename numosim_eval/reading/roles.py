"""Which column is what. Names decide, then the user; labels never do."""

import re
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from numosim_eval.errors import Choice, InputError, option
from numosim_eval.reading.names import NAMES, is_id, rank_of, role_of, sounds_like_score, squeeze
from numosim_eval.reading.table import INDEX, Table, column_reader, is_text, plain, shorten
from numosim_eval.reading.values import NUMBER, first_unlike, tidy

MOST_CHOICES = 8
_TIME_NAME = re.compile(r"(^|[\W_])(time|timestamp|datetime|date|ts|epoch)$", re.IGNORECASE)


class NoScoresError(InputError):
    """A table with nothing that could be a score; it may be meant as labels."""


@dataclass(frozen=True)
class Roles:
    columns: dict[str, str]  # by role
    named_scores: tuple[str, ...]
    others: tuple[str, ...]
    settled: frozenset[str]  # the roles that the user gave or ruled out


def parse_assignment(text: str) -> tuple[str, str]:
    role, equals, name = text.partition("=")
    role = role_of(role) or squeeze(role)
    return (role, name) if equals and (role in NAMES or role == "score") else ("score", text)


def find_column(table: Table, name: str) -> str | None:
    alike = [column for column in table.names if squeeze(column) == squeeze(name)]
    return name if name in table.names else alike[0] if len(alike) == 1 else None


def fitting(assignments: tuple[str, ...], table: Table) -> tuple[str, ...]:
    """With several files, each takes the column options that name its columns."""
    names = {each: parse_assignment(each)[1] for each in assignments}
    return tuple(each for each, name in names.items() if name.lower() == "none" or find_column(table, name))


def listing(names: list[str] | tuple[str, ...]) -> str:
    return shorten(", ".join(names), 300)


def assign_roles(table: Table, assignments: tuple[str, ...] = ()) -> Roles:
    given: dict[str, str | None] = {}
    scores: list[str] = []
    for role, name in map(parse_assignment, assignments):
        column = find_column(table, name)
        if column is None and (name.lower() != "none" or role == "score"):
            raise table.error(f"{option('column')} names '{name}', but the columns are: {listing(table.names)}.")
        if role != "score":
            given[role] = column
        elif column:
            scores.append(column)
    columns = {role: column for role, column in given.items() if column}
    free = [name for name in table.names if name not in (*scores, *columns.values())]
    for role in NAMES:
        found = [name for name in free if role_of(name) == role]
        if role in given or not found:
            continue
        found = [name for name in found if rank_of(name) == min(map(rank_of, found))]
        if len(found) > 1:
            choices = [Choice(name, "column", f"{role}={name}") for name in found]
            raise table.error(f"{listing(found)} could each be the {role}. Which is it?", choices)
        columns[role] = found[0]
    axes = {axis: name for name in free if (axis := squeeze(name)) in ("x", "y") and axis not in given}
    if len(axes) == 2 and {"start", "place"} & set(columns):
        columns |= axes
    others = tuple(name for name in free if not role_of(name) and name not in (INDEX, *columns.values()))
    return Roles(columns, tuple(name for name in table.names if name in scores), others, frozenset(given))


def unknown_times(table: Table, roles: Roles) -> list[str]:
    """The columns that look like times but have no role."""

    def looks_like_time(name: str) -> bool:
        head = table.head[name]
        if is_text(head) and re.search(r"\d[-/.]\w+[-/.]\d|\d:\d\d", str(head[0])):
            return True
        return pa.types.is_timestamp(head.type) or pa.types.is_date(head.type) or bool(_TIME_NAME.search(name))

    return [] if "start" in roles.settled else [name for name in roles.others if looks_like_time(name)]


def time_choices(names: list[str], level: str | None = None) -> list[Choice]:
    role, meaning = {"trip": ("departure", "departure"), "day": ("date", "date")}.get(level or "", ("start", "time"))
    return [Choice(f"'{name}' is the {meaning}", "column", f"{role}={name}") for name in names[:MOST_CHOICES]]


def score_columns(table: Table, roles: Roles, *, has_labels: bool = False) -> list[str]:
    if roles.named_scores:
        return list(roles.named_scores)
    candidates = [name for name in roles.others if not name.startswith(INDEX)]

    def is_beside_a_measure(flag: str) -> bool:
        return any(name != flag and not is_id(name) and _has_number(table, name) for name in candidates)

    # The other columns are read only if no name settles it: a column of words takes seconds to rule out.
    named = [name for name in candidates if sounds_like_score(name) and _has_number(table, name)]
    if found := [
        name for name in named if not (candidates[1:] and _is_flag(table, name) and is_beside_a_measure(name))
    ]:
        return found
    numeric = [name for name in candidates if _has_number(table, name)]
    measures = [name for name in numeric if not is_id(name)]
    if len(candidates) == 1 and measures:
        return measures
    if numeric:
        choices = [Choice(name, "column", f"score={name}") for name in numeric[:MOST_CHOICES]]
        raise table.error(f"which column is the score? The columns are: {listing(table.names)}.", choices)
    if blank := [name for name in roles.others if sounds_like_score(name)]:
        example = table.cell(blank[0], 0)
        found_text = f"{table.where(0)} has '{example}'" if example else "it is empty"
        raise table.error(f"'{blank[0]}' has no number in it: {found_text}. Fill it with the scores.")
    label = roles.columns.get("label")
    advice = "" if has_labels else f" A file of labels goes in {option('labels')}."
    raise NoScoresError(
        f"{table.name}: no column holds scores; the columns are: {listing(table.names)}. "
        f"Add a column named score.{advice}",
        [Choice(f"'{label}' is the score", "column", f"score={label}")] if label else [],
    )


def _has_number(table: Table, name: str) -> bool:
    def holds_one(column: pa.ChunkedArray) -> bool:
        if is_text(column):
            pattern = NUMBER + r"|^(true|false)$|^[-+]?\d[\d.,' \x{a0}\x{202f}]*$"
            return bool(pc.any(pc.match_substring_regex(tidy(column), pattern)).as_py())
        if pa.types.is_temporal(column.type) or not pa.types.is_primitive(column.type):
            return False
        return not pc.all(column.is_null(nan_is_null=True)).as_py()

    if pa.types.is_binary(table.head[name].type):
        return False
    return holds_one(plain(table.head[name])) or holds_one(plain(table.column(name)))


def _is_flag(table: Table, name: str) -> bool:
    def two_valued(column: pa.ChunkedArray) -> bool:
        text = tidy(pa.chunked_array([plain(column).unique().cast(pa.string())]))
        return first_unlike(text, r"^(-?[01]([.,]0*)?|true|false)$") < 0 and len(text.drop_null()) <= 2

    return two_valued(table.head[name]) and two_valued(table.column(name))


@column_reader
def counts_rows(table: Table, name: str) -> bool:
    """Whether a column is 0, 1, 2… in order."""
    return table.column(name).cast(pa.string()).equals(pa.chunked_array([np.arange(table.rows)]).cast(pa.string()))
