"""Operations on long arrays, cut into blocks that fit the processor's cache and spread over its cores."""

import hashlib
import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

Array = NDArray[Any]
Item = TypeVar("Item")
Value = TypeVar("Value")

BLOCK = 1 << 18
CORES = min(os.cpu_count() or 1, 8)


def in_parallel(function: Callable[[Item], Value], items: Iterable[Item]) -> list[Value]:
    """Threads are enough: NumPy and Arrow release the interpreter's lock."""
    items = list(items)
    if len(items) < 2:
        return [function(item) for item in items]
    with ThreadPoolExecutor(CORES) as pool:
        return list(pool.map(function, items))


def blocks(length: int, size: int = BLOCK) -> list[slice]:
    return [slice(first, min(first + size, length)) for first in range(0, max(length, 1), size)]


def whole_agents(agent: Array) -> list[slice]:
    """Small blocks of rows that are in order of agent, none of which cuts an agent in two."""
    cuts = {*np.searchsorted(agent, agent[:: BLOCK // 4]).tolist(), len(agent)}
    return [slice(*ends) for ends in pairwise(sorted(cuts))]


def fill(length: int, dtype: DTypeLike, function: Callable[[slice], Any], size: int = BLOCK) -> Array:
    """An array whose every block is `function(block)`."""
    result = np.empty(length, dtype)
    in_parallel(lambda block: result.__setitem__(block, function(block)), blocks(length, size))
    return result


def take(values: Array, index: Array) -> Array:
    return fill(len(index), values.dtype, lambda block: values.take(index[block]))


def is_sorted(values: Array) -> bool:
    return bool((values[1:] >= values[:-1]).all())


def is_rising(agent: Array, time: Array) -> bool:
    """Whether rows are in order of agent, then time, with no key repeated."""

    def rises(block: slice) -> bool:
        before, after = block, slice(block.start + 1, block.stop + 1)
        return bool(((agent[after] != agent[before]) | (time[after] > time[before])).all())

    return is_sorted(agent) and all(in_parallel(rises, blocks(len(agent) - 1)))


def run_starts(values: Array) -> Array:
    """Where each run of equal values begins."""
    is_first = np.ones(len(values), bool)
    np.not_equal(values[1:], values[:-1], out=is_first[1:])
    return np.flatnonzero(is_first)


def ranges(first: Array, lengths: Array) -> Array:
    """The concatenation of `arange(first[i], first[i] + lengths[i])`."""
    return np.repeat(first - (np.cumsum(lengths) - lengths), lengths) + np.arange(lengths.sum())


def search(ordered: Array, keys: Array, side: Any = "left") -> Array:
    """`searchsorted` for many keys in any order: sorting each block first keeps the look-ups in cache."""

    def find(block: slice) -> Array:
        order = np.argsort(keys[block])
        found = np.empty(len(order), np.int32)
        found[order] = np.searchsorted(ordered, keys[block][order], side)
        return found

    return fill(len(keys), np.int32, find, 4 * BLOCK)


def locate(ordered: Array, keys: Array) -> Array:
    """The first position of each key in a sorted array, or -1."""
    if not len(ordered):
        return np.full(len(keys), -1, np.int32)
    found = np.minimum(search(ordered, keys), len(ordered) - 1)
    found[take(ordered, found) != keys] = -1
    return found


def pack(*pairs: tuple[Array, Array]) -> list[Array]:
    """One int64 for each (agent, time), in the same order and comparable across the given pairs of arrays."""
    times = [time for _, time in pairs]
    earliest = min(int(time.min()) for time in times)
    span = max(int(time.max()) for time in times) - earliest + 1
    if span * (max(int(agent.max()) for agent, _ in pairs) + 2) >= 2**63:
        every_time = np.sort(np.concatenate(times))  # too long a span for 64 bits: ranks keep the order
        times, earliest, span = [search(every_time, time) for time in times], 0, len(every_time)

    def packed(agent: Array, time: Array) -> Array:
        return fill(len(time), np.int64, lambda block: agent[block].astype(np.int64) * span + (time[block] - earliest))

    return [packed(agent, time) for (agent, _), time in zip(pairs, times, strict=True)]


def fingerprint(*arrays: Array) -> str:
    """Equal for equal contents, so that large arrays are compared without holding on to one another."""
    digests = in_parallel(lambda values: hashlib.sha256(np.ascontiguousarray(values).data).digest(), arrays)
    return hashlib.sha256(b"".join(digests)).hexdigest()


def scramble(values: Array, seed: int = 0) -> Array:
    """A fixed one-to-one hash of 64-bit integers (the SplitMix64 finaliser)."""
    mixed = values.astype(np.uint64) + np.uint64((int(seed) + 1) * 0x9E3779B97F4A7C15 % 2**64)
    for shift, multiplier in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        mixed ^= mixed >> np.uint64(shift)
        mixed *= np.uint64(multiplier)
    return mixed ^ (mixed >> np.uint64(31))
