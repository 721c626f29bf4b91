"""What a caller asks for."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from memory.models import Kind, NoteClass
from memory.text.small_talk import is_small_talk

MAX_QUERY_CHARS = 4000
MAX_RESULTS = 100
MAX_BUDGET_WORDS = 15_000
MAX_AGE_DAYS = 1_000_000
DEFAULT_TOP_K = 8
DEFAULT_BUDGET_WORDS = 1500


class OnMissing(StrEnum):
    REPORT = "report"
    CLOSEST = "closest"


class Effort(StrEnum):
    NORMAL = "normal"
    CAREFUL = "careful"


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
    effort: Effort = Effort.NORMAL
    timezone: str = ""  # For the dates in the query, if it is not the member's own.
    automatic: bool = False  # The query is a person's prompt, which a program passed on.

    @property
    def is_small_talk(self) -> bool:
        """A search for a single word, such as "welcome", means that word."""
        is_keyword = self.budget_words is None and len(self.query.split()) == 1
        return not is_keyword and is_small_talk(self.query)
