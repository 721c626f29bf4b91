"""Keeps the running counts in step with the lines. Callers hold the trail's lock."""

import hashlib
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import UTC
from typing import Literal
from uuid import UUID

from audit.models.retrieval import DayTally, Line, NoteTally, QueryTally, Tally

Sign = Literal[1, -1]


def digest(*parts: object) -> int:
    text = "\0".join(map(str, parts))
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest(), signed=True)


def plain(query: str) -> str:
    """The query without its case and punctuation. C, C++ and C# still differ."""
    folded = unicodedata.normalize("NFKC", query).casefold().replace("'", "").replace("’", "")
    spaced = "".join(
        " " if unicodedata.category(character)[0] == "P" and character != "#" else character
        for character in folded
    )
    return " ".join(spaced.split()) or folded


def query_key(query: str) -> int:
    return digest(plain(query))


def count_lines(trail_id: int, lines: Sequence[Line], sign: Sign) -> None:
    """Count these lines in, or with -1 out again."""
    counted = [(tally, line.empty) for line in lines for tally in _tallies_of(line)]
    for model in (DayTally, QueryTally, NoteTally):
        _adjust(model, trail_id, [each for each in counted if isinstance(each[0], model)], sign)


def _tallies_of(line: Line) -> Iterator[Tally]:
    day = line.time.astimezone(UTC).date()
    yield DayTally(key=digest(day, line.agent_name), day=day, agent_name=line.agent_name)
    if line.query:
        yield QueryTally(key=query_key(line.query), query=line.query)
    if not line.missed:
        note_id = UUID(line.hits[0]["note_id"])
        yield NoteTally(key=digest(note_id), note_id=note_id)


def _adjust(
    model: type[Tally], trail_id: int, counted: list[tuple[Tally, bool]], sign: Sign
) -> None:
    calls = Counter(tally.key for tally, _ in counted)
    empty = Counter(tally.key for tally, is_empty in counted if is_empty)
    stored = model._default_manager.filter(trail_id=trail_id)
    rows = stored.filter(key__in=calls).values_list("key", "calls", "empty")
    before = {key: counts for key, *counts in rows}

    tallies = {tally.key: tally for tally, _ in counted}
    for key, tally in tallies.items():
        calls_before, empty_before = before.get(key, (0, 0))
        tally.trail_id = trail_id
        tally.calls = calls_before + sign * calls[key]
        tally.empty = max(empty_before + sign * empty[key], 0)
    stored.filter(key__in=[key for key, tally in tallies.items() if tally.calls <= 0]).delete()
    stored.bulk_create(
        [tally for tally in tallies.values() if tally.calls > 0],
        update_conflicts=True,
        unique_fields=["trail", "key"],
        update_fields=["calls", "empty"],
    )
