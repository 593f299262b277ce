"""The one error for bad input. Its text names options, and each interface words them in its own way."""

import re
import shlex
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

Wording = Callable[[str, str | None], str]  # from an option's name and value to its words
_MENTION = re.compile("\x02(\\w+)(?:\x1f([^\x03]*))?\x03")


def option(name: str, value: str | None = None) -> str:
    """Stands for an option in a message, until `worded` knows who is reading."""
    return f"\x02{name}\x03" if value is None else f"\x02{name}\x1f{value}\x03"


def worded(text: str, wording: Wording) -> str:
    return _MENTION.sub(lambda found: wording(found[1], found[2]), text)


def as_flag(name: str, value: str | None) -> str:
    flag = "--" + name.replace("_", "-")
    return flag if value is None else f"{flag}{'=' if value.startswith('-') else ' '}{shlex.quote(value)}"


def as_keyword(name: str, value: str | None) -> str:
    return f"`{name}`" if value is None else f"{name}={value!r}"


@dataclass(frozen=True)
class Choice:
    """One answer to a question: its wording, and the reading option that it sets."""

    label: str
    option: str
    value: str | None = None  # None switches the option on

    @property
    def flag(self) -> str:
        return as_flag(self.option, self.value)

    @property
    def options(self) -> Mapping[str, Any]:
        """As keyword arguments."""
        return {self.option: True if self.value is None else (self.value,) if self.option == "column" else self.value}


class InputError(ValueError):
    """Input that cannot be used, with its cause and its fix. With choices, it is a question."""

    def __init__(self, text: str, choices: Sequence[Choice] = ()) -> None:
        self.text = text  # with its options not yet worded
        self.message = worded(text, as_keyword)
        self.choices = tuple(choices)
        self.results: list[Any] = []  # from `evaluate`: those of the other files
        super().__init__(self.message)

    def worded(self, wording: Wording) -> str:
        typed = {"": "TEXT"}  # an answer that the user must spell out
        answers = (f"  {wording(c.option, typed.get(str(c.value), c.value))}    {c.label}" for c in self.choices)
        return "\n".join([worded(self.text, wording), *answers])

    def __str__(self) -> str:
        return self.worded(as_keyword)


class UnknownDetectorError(InputError, KeyError):
    """What `project["nope"]` raises."""


def require_one_of(what: str, value: str | None, allowed: Collection[str]) -> None:
    if value is not None and value not in allowed:
        raise InputError(f"{what} is one of {', '.join(allowed)}, not '{value}'.")
