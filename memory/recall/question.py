"""What a caller asks for."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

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


@dataclass(frozen=True, kw_only=True)
class Question:
    """A search is a question whose `budget_words` is None."""

    query: str
    filters: Filters = Filters()
    top_k: int = DEFAULT_TOP_K
    budget_words: int | None = DEFAULT_BUDGET_WORDS
    on_missing: OnMissing = OnMissing.REPORT
