"""What a caller asks for."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from audit.proof.rows import Value
from memory.access import Access
from memory.models import Kind, NoteClass

MAX_QUERY_CHARS = 4000
MAX_RESULTS = 100
MAX_BUDGET_WORDS = 15_000
MAX_AGE_DAYS = 1_000_000
DEFAULT_TOP_K = 8
DEFAULT_BUDGET_WORDS = 1500


class OnMissing(StrEnum):
    REPORT = "report"
    CLOSEST = "closest"


@dataclass(frozen=True, kw_only=True)
class Filters:
    space: str | None = None
    note_class: NoteClass | None = None
    kind: Kind | None = None
    category: str = ""
    tags: tuple[str, ...] = ()
    max_age_days: int | None = None
    include_superseded: bool = False
    as_of: datetime | None = None

    def without_text(self, access: Access) -> dict[str, Value]:
        """For the chain, which learns only that a free-text filter was set."""
        return {
            "space_id": str(access.space(self.space).id) if self.space else None,
            "class": self.note_class and self.note_class.value,
            "kind": self.kind and self.kind.value,
            "category_set": bool(self.category),
            "tags_set": bool(self.tags),
            "max_age_days": self.max_age_days,
            "include_superseded": self.include_superseded,
            "as_of": self.as_of.isoformat() if self.as_of else None,
        }


@dataclass(frozen=True, kw_only=True)
class Question:
    """A search is a question whose `budget_words` is None."""

    query: str
    filters: Filters = Filters()
    top_k: int = DEFAULT_TOP_K
    budget_words: int | None = DEFAULT_BUDGET_WORDS
    on_missing: OnMissing = OnMissing.REPORT

    def without_text(self, access: Access) -> dict[str, Value]:
        return self.filters.without_text(access) | {
            "top_k": self.top_k,
            "budget_words": self.budget_words,
            "on_missing": self.on_missing.value,
        }
