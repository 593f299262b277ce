"""Results kept on the object they belong to, so that they are released with it and never serve another."""

import functools
import inspect
import threading
from collections.abc import Callable
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])
_BOOKKEEPING = threading.Lock()


def memo(keep: int = 32) -> Callable[[Function], Function]:
    """Keep a function's latest results on its first argument. Threads that ask together compute once.

    The arguments are the key, but for a `checkpoint` keyword, which can abandon the work and never change its result.
    """

    def decorate(function: Function) -> Function:
        @functools.wraps(function)
        def remembered(owner: Any, *arguments: Any, checkpoint: Callable[[], None] | None = None) -> Any:
            keywords = {"checkpoint": checkpoint} if checkpoint else {}
            with _BOOKKEEPING:
                slots = vars(owner).setdefault("_memo", {}).setdefault(function, {})
                lock, result = slots[arguments] = slots.pop(arguments, None) or (threading.Lock(), [])
                if len(slots) > keep:
                    del slots[next(iter(slots))]
            with lock:
                if not result:
                    result.append(function(owner, *arguments, **keywords))
            return result[0]

        return cast(Function, remembered)

    return decorate


def peek(remembered: Any, owner: Any, *arguments: Any) -> Any:
    """What a `memo` function would return at once, or None. It neither starts the work nor waits for it."""
    with _BOOKKEEPING:
        _, result = vars(owner).get("_memo", {}).get(remembered.__wrapped__, {}).get(arguments, (None, []))
    return result[0] if result else None


def forget(function: Callable[..., Any], owner: Any) -> None:
    with _BOOKKEEPING:
        vars(owner).get("_memo", {}).pop(inspect.unwrap(function), None)


def forget_all(owner: Any) -> None:
    with _BOOKKEEPING:
        vars(owner).pop("_memo", None)
