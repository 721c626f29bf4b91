"""Two facts that may be about one matter, as recall and the list of conflicts both judge them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from uuid import UUID

from heartwood.db import sql
from heartwood.db.batches import batches
from memory.index.table import NoteTable
from memory.models import Kind
from memory.recall.replacement import Nearness, odds_of
from memory.text.bodies import title_from
from memory.text.statements import COMPARED_CHARS, Statement, pair_key, say_the_same

_KEPT = "SELECT key, older_id, newer_id FROM memory_keptpair WHERE key IN ({})"


@dataclass
class Fact:
    note_id: UUID
    space_key: int
    kind: str
    subject: str
    title: str
    body: str

    @cached_property
    def text(self) -> str:
        """A title of its own may be all that says what the fact is about."""
        return self.body if self.title == title_from(self.body) else f"{self.title}: {self.body}"

    @cached_property
    def statement(self) -> Statement:
        return Statement(self.text)


@dataclass(frozen=True)
class Pair:
    """`odds` are those that the newer replaces the older. A duplicate replaces nothing."""

    older: Fact
    newer: Fact
    odds: float
    is_duplicate: bool

    @cached_property
    def key(self) -> int:
        return key_of(self.older, self.newer)


def key_of(*facts: Fact) -> int:
    texts = (f"{each.subject.casefold()}: {each.text}" for each in facts)
    return pair_key(facts[0].space_key, *texts)


def pair_of(older: Fact, newer: Fact, near: Nearness) -> Pair | None:
    """None where the labels rule it out: what happened stays true, and people differ."""
    subjects = {older.subject.casefold(), newer.subject.casefold()} - {""}
    if older.kind == Kind.EPISODIC or len(subjects) > 1:
        return None
    if max(len(older.body), len(newer.body)) > COMPARED_CHARS:
        return None
    statements = older.statement, newer.statement
    return Pair(older, newer, odds_of(*statements, near), say_the_same(*statements))


def unsettled(pairs: Sequence[Pair], notes: NoteTable) -> list[Pair]:
    """Without those of which a person kept both."""
    kept = kept_among([pair.key for pair in pairs], notes)
    return [pair for pair in pairs if pair.key not in kept]


def kept_among(keys: Sequence[int], notes: NoteTable) -> set[int]:
    """A choice counts for any two facts in those words, unless it was made about hidden notes."""
    return {
        key
        for batch in batches(keys)
        for key, *ids in sql.run(_KEPT.format(", ".join(["%s"] * len(batch))), list(batch))
        if all(notes.row_of(sql.as_uuid(each)) is not None for each in ids)
    }
