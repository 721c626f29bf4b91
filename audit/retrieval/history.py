"""A member's lines, newest first, a page at a time."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from django.db.models import Q, QuerySet

from audit.models.retrieval import Line
from heartwood.db.cursor import Cursor


@dataclass(frozen=True, kw_only=True)
class History:
    trail_id: int
    since: datetime
    tool: str = ""
    agent_name: str = ""
    verdict: str = ""
    end_user_id: UUID | None = None

    def page(self, size: int, after: Cursor | None = None) -> tuple[list[Line], Cursor | None]:
        """Up to `size` lines, and the cursor of the next page if there is one."""
        lines = self._lines()
        if after:
            # The bare bound on time is what lets both databases start inside the index.
            lines = lines.filter(
                Q(time__lt=after.time) | Q(id__lt=after.row_id), time__lte=after.time
            )
        found = list(lines.order_by("-time", "-id")[: size + 1])
        if len(found) <= size:
            return found, None
        return found[:size], Cursor(found[size - 1].time, found[size - 1].id)

    def pages(self, size: int) -> Iterator[list[Line]]:
        lines, cursor = self.page(size)
        yield lines
        while cursor:
            lines, cursor = self.page(size, cursor)
            yield lines

    def _lines(self) -> QuerySet[Line]:
        wanted = {
            "tool": self.tool,
            "agent_name": self.agent_name,
            "verdict": self.verdict,
            "end_user_id": self.end_user_id,
        }
        return Line.objects.filter(
            trail_id=self.trail_id,
            time__gte=self.since,
            **{column: value for column, value in wanted.items() if value},
        )
