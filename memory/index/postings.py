"""Which rows have which key, for keywords, tags and links."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Rows = NDArray[np.integer[Any]]

ABSENT = -1


@dataclass(frozen=True)
class Postings:
    """Pairs sorted by key. A pair may repeat."""

    keys: NDArray[np.int64]
    rows: NDArray[np.int32]

    @classmethod
    def sorted(cls, keys: NDArray[np.int64], rows: Rows) -> Self:
        order = np.argsort(keys, kind="stable")
        return cls(keys[order], rows[order].astype(np.int32, copy=False))

    @classmethod
    def of(cls, keys_by_row: Iterable[Iterable[int]]) -> Self:
        pairs = [(key, row) for row, keys in enumerate(keys_by_row) for key in keys]
        keys, rows = np.array(pairs, dtype=np.int64).reshape(-1, 2).T
        return cls.sorted(keys, rows)

    @classmethod
    def join(cls, parts: Sequence["Postings"], sizes: Sequence[int], new_rows: Rows) -> Self:
        """Lay the parts' rows end to end, and renumber them. `ABSENT` drops a row."""
        starts = np.cumsum([0, *sizes[:-1]])
        rows = np.concatenate(
            [new_rows[start:].take(part.rows) for part, start in zip(parts, starts, strict=True)]
        )
        kept = rows != ABSENT
        return cls.sorted(np.concatenate([part.keys for part in parts])[kept], rows[kept])

    def rows_with(self, key: int) -> NDArray[np.int32]:
        return self.rows[self.keys.searchsorted(key) : self.keys.searchsorted(key, "right")]

    def rows_with_each(self, keys: NDArray[np.int64]) -> tuple[Rows, Rows]:
        """The rows of one key after another, and how many each key has."""
        starts = self.keys.searchsorted(keys)
        counts = self.keys.searchsorted(keys, "right") - starts
        return self.rows.take(ranges(starts, counts)), counts

    @property
    def nbytes(self) -> int:
        return self.keys.nbytes + self.rows.nbytes


def renumbering(chosen: Rows, total: int) -> NDArray[np.intp]:
    """For each of `total` old rows, its place in `chosen`, or `ABSENT`."""
    new_rows = np.full(total, ABSENT, dtype=np.intp)
    new_rows[chosen] = np.arange(len(chosen))
    return new_rows


def ranges(starts: Rows, counts: Rows) -> Rows:
    """`counts[n]` numbers from each `starts[n]`, laid end to end."""
    numbers: Rows = np.repeat(starts - counts.cumsum() + counts, counts)
    numbers += np.arange(len(numbers))
    return numbers


def highest(values: NDArray[Any], count: int) -> Rows:
    """The places of the highest values, highest first, without sorting the others."""
    if len(values) <= count:
        return np.argsort(-values, kind="stable")
    places = np.flatnonzero(values >= np.partition(values, -count)[-count])
    return places[np.argsort(-values[places], kind="stable")[:count]]
