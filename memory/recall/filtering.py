"""The filter stage: a verdict on every note, before anything is cut."""

from collections.abc import Iterator
from datetime import datetime

import numpy as np
from numpy.typing import NDArray

from memory.index.table import CLASSES, KINDS, Mask, NoteTable, microseconds
from memory.recall.outcomes import Reason
from memory.recall.question import Filters
from memory.text.keywords import label_key

DAY = 86_400_000_000

# A verdict is a reason's place in this list, so the first reason is the smallest.
REASONS: list[Reason | None] = [*Reason, None]
PASSED = REASONS.index(None)

Verdicts = NDArray[np.uint8]


def screen(
    notes: NoteTable, filters: Filters, now: datetime, *, in_the_past: bool = False
) -> Verdicts:
    """`in_the_past` says that `now` is the time of an earlier call."""
    verdicts = np.full(len(notes), PASSED, dtype=np.uint8)
    for reason, fails in reversed(list(_failures(notes, filters, now, in_the_past))):
        verdicts[fails] = REASONS.index(reason)
    return verdicts


def is_current(verdicts: Verdicts) -> Mask:
    """Whether a note holds at the time asked about, whatever the call's other filters say."""
    return verdicts > REASONS.index(Reason.EXPIRED)


def _failures(
    notes: NoteTable, filters: Filters, now: datetime, in_the_past: bool
) -> Iterator[tuple[Reason, Mask]]:
    moment = microseconds(filters.as_of or now)
    if filters.as_of:
        yield Reason.FUTURE, notes["occurred_at"] > moment
    if not filters.include_superseded:
        superseded = notes.superseded_then if filters.as_of or in_the_past else notes.superseded_now
        yield Reason.SUPERSEDED, superseded(filters.as_of or now)
    yield Reason.EXPIRED, notes["expires_at"] < moment
    if filters.kind:
        yield Reason.KIND, notes["kind"] != KINDS.index(filters.kind)
    if filters.note_class:
        yield Reason.CLASS, notes["class"] != CLASSES.index(filters.note_class)
    if filters.category:
        yield Reason.CATEGORY, notes["category"] != label_key(filters.category)
    for tag in filters.tags:
        lacks_tag = np.ones(len(notes), dtype=np.bool_)
        lacks_tag[notes.tags.rows_with(label_key(tag))] = False
        yield Reason.TAGS, lacks_tag
    if filters.max_age_days is not None:
        # Age counts whole days, so a note of 30 days and 23 hours is 30 days old.
        yield Reason.AGE, notes["occurred_at"] <= moment - (filters.max_age_days + 1) * DAY
