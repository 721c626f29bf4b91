"""Reads parts of a revision's body, which may be a thousand times their size."""

from bisect import bisect_right
from collections.abc import Callable, Iterable
from uuid import UUID

from heartwood.db import sql
from memory.text.passages import Span


def read_stretches(
    revision_id: UUID, spans: Iterable[Span], *, bridging: int
) -> Callable[[Span], str] | None:
    """What gives the text of these spans and of gaps up to `bridging`. None if it was erased."""
    joined: list[Span] = []
    for start, end in sorted(spans):
        is_near = bool(joined) and start - joined[-1][1] <= bridging
        joined.append((joined.pop()[0] if is_near else start, end))
    columns = ", ".join(["substr(body, CAST(%s AS integer), CAST(%s AS integer))"] * len(joined))
    bounds = [number for start, end in joined for number in (start + 1, end - start)]
    rows = sql.run(
        f"SELECT {columns} FROM memory_revision WHERE id = %s", [*bounds, revision_id.hex]
    )
    starts = [start for start, _ in joined]

    def text_at(span: Span) -> str:
        number = bisect_right(starts, span[0]) - 1
        text: str = rows[0][number]
        return text[span[0] - starts[number] : span[1] - starts[number]]

    return text_at if rows else None
