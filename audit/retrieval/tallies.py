"""Keeps the running counts in step with the lines. Callers hold the trail's lock."""

import hashlib
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import UTC
from typing import Literal
from uuid import UUID

from audit.models.retrieval import DayTally, Line, NoteTally, QueryTally, Tally, Verdict
from heartwood.unicode import normalized

Sign = Literal[1, -1]
# A tally has a column for each.
MISSES = (Verdict.WEAK.value, Verdict.FILTERED.value, Verdict.EMPTY.value)


def digest(*parts: object) -> int:
    text = "\0".join(map(str, parts))
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest(), signed=True)


def plain(query: str) -> str:
    """The query without its case and punctuation. C, C++ and C# still differ."""
    folded = normalized("NFKC", query).casefold().replace("'", "").replace("’", "")
    spaced = "".join(
        " " if unicodedata.category(character)[0] == "P" and character != "#" else character
        for character in folded
    )
    return " ".join(spaced.split()) or folded


def query_key(query: str) -> int:
    return digest(plain(query))


def count_lines(trail_id: int, lines: Sequence[Line], sign: Sign) -> None:
    """Count these lines in, or with -1 out again."""
    counted = [(tally, line.verdict) for line in lines for tally in _tallies_of(line)]
    for model in (DayTally, QueryTally, NoteTally):
        _adjust(model, trail_id, [each for each in counted if isinstance(each[0], model)], sign)


def _tallies_of(line: Line) -> Iterator[Tally]:
    day = line.time.astimezone(UTC).date()
    yield DayTally(key=digest(day, line.agent_name), day=day, agent_name=line.agent_name)
    if line.query and not line.settings.get("automatic"):
        yield QueryTally(key=query_key(line.query), query=line.query)
    # End users' own notes would crowd out those that are worth pinning.
    if not line.missed and not line.hits[0].get("is_private"):
        note_id = UUID(line.hits[0]["note_id"])
        yield NoteTally(key=digest(note_id), note_id=note_id)


def _adjust(
    model: type[Tally], trail_id: int, counted: list[tuple[Tally, str]], sign: Sign
) -> None:
    columns = ["calls", *MISSES]
    added = Counter(
        (tally.key, column) for tally, verdict in counted for column in ("calls", verdict)
    )
    tallies = {tally.key: tally for tally, _ in counted}
    stored = model._default_manager.filter(trail_id=trail_id)
    before = {row["key"]: row for row in stored.filter(key__in=tallies).values("key", *columns)}

    for key, tally in tallies.items():
        tally.trail_id = trail_id
        for column in columns:
            count = before[key][column] if key in before else 0
            setattr(tally, column, max(count + sign * added[key, column], 0))
    stored.filter(key__in=[key for key, tally in tallies.items() if not tally.calls]).delete()
    stored.bulk_create(
        [tally for tally in tallies.values() if tally.calls],
        update_conflicts=True,
        unique_fields=["trail", "key"],
        update_fields=columns,
    )
