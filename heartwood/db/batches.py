from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar

Item = TypeVar("Item")

# Well below the number of parameters that either database allows in one query.
VALUES_A_QUERY = 500


def batches(items: Iterable[Item], size: int = VALUES_A_QUERY) -> Iterator[list[Item]]:
    remaining = iter(items)
    return iter(lambda: list(islice(remaining, size)), [])
