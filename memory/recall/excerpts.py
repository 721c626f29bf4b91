"""Chooses the passages that stand for a long note. A block stays whole wherever it fits."""

from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

from memory.recall.sources import Source
from memory.text.markdown import Role
from memory.text.words import count_words

CHARS_A_WORD = 6


class Room(NamedTuple):
    """In words. An excerpt may grow to `at_most` if only that keeps its best block whole."""

    usual: int
    at_most: int

    def within(self, words: int) -> "Room":
        return Room(min(self.usual, words), min(self.at_most, words))


class Excerpt(NamedTuple):
    text: str
    partial: bool


def excerpt_of(source: Source, room: Room) -> Excerpt:
    """The best passage with its context always comes, even if that overfills the room."""
    if source.whole is not None and count_words(source.whole) <= room.usual:
        return Excerpt(source.whole, partial=False)
    choice = _Choice(source, room)
    best, *others = source.best
    choice.add_best(best)
    choice.make_room_for_others()
    for each in others:
        choice.add_other(each)
    choice.fill_around(best)
    if source.whole is not None and len(choice.passages) == len(source.spans):
        return Excerpt(source.whole, partial=False)
    return Excerpt(source.joined(choice.passages), partial=True)


class _Choice:
    """A growing set of passages, each with its context."""

    def __init__(self, source: Source, room: Room) -> None:
        self.source, self.layout, self.room = source, source.layout, room
        self.passages = {source.best[0], *self.layout.context(source.best[0])}

    def add_best(self, best: int) -> None:
        layout = self.layout
        block, section = layout.block(best), layout.section(best)
        # A table's other rows are about other things, so they are worth no extra room.
        if not self._add(block, stretching=layout.kind(best) is not Role.TABLE):
            self._add(layout.item(best), stretching=True)
            following = range(best + 1, min(best + 2, block.stop))
            if following and layout.kind(best) is not Role.TABLE:
                self._add(layout.item(best + 1)) or self._add(following)
            return
        # What follows a statement often holds its exception, or the steps that it announces.
        if block.stop in section:
            self._add(layout.block(block.stop), stretching=self._announces(block[-1]))
        if block.start > section.start and self._announces(block.start - 1):
            self._add(layout.block(block.start - 1))

    def make_room_for_others(self) -> None:
        """A long block must not take all the room, since the answer may stand elsewhere."""
        usual, at_most = self.room
        used = count_words(self.source.joined(self.passages))
        self.room = Room(min(max(usual, used + usual // 4), at_most), at_most)

    def add_other(self, passage: int) -> None:
        block = self.layout.block(passage)
        if self._is_row(passage):
            self._add(self.layout.item(passage))
        elif not self._add(block) and not self._add(self.layout.item(passage)):
            is_long = self.source.chars(block) > CHARS_A_WORD * self.room.usual
            if is_long or not self.passages.isdisjoint(block):
                self._add([passage])

    def fill_around(self, best: int) -> None:
        """With the rest of its section, or else as much of its own block as fits."""
        block, section = self.layout.block(best), self.layout.section(best)
        is_headed = self.layout.kind(section.start).is_heading
        if (is_headed and self._add(section)) or self._is_row(best):
            return
        for run in (range(best + 1, block.stop), range(best - 1, block.start - 1, -1)):
            list(takewhile(lambda each: self._add([each]), run))

    def _add(self, passages: Sequence[int], *, stretching: bool = False) -> bool:
        if not all(each in self.source.read for each in passages):
            return False
        wider = self.passages.union(passages, self.layout.context(passages[0]))
        words = self.room.at_most if stretching else self.room.usual
        fits = wider == self.passages or count_words(self.source.joined(wider)) <= words
        if fits:
            self.passages = wider
        return fits

    def _is_row(self, passage: int) -> bool:
        return self.layout.kind(passage) is Role.TABLE

    def _announces(self, passage: int) -> bool:
        return passage in self.source.read and self.source.text(passage).rstrip().endswith(":")
