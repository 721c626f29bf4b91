"""Chooses the passages that stand for a long note. A block stays whole wherever it fits."""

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

    def less(self, words: int) -> "Room":
        return Room(self.usual - words, self.at_most - words)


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
        self.passages = {source.best[0], *source.context(source.best[0])}

    def add_best(self, best: int) -> None:
        layout = self.layout
        block, section = layout.block(best), layout.section(best)
        # A table's other rows are about other things, so they are worth no extra room.
        if not self._add(block, stretching=not self._is_row(best)):
            self._add(layout.item(best), stretching=True)
            goes_on = best + 1 in block and not self._is_row(best)
            if goes_on and not self._add(layout.item(best + 1)):
                self._add_one(best + 1)
            return
        # What follows a statement often holds its exception, or the steps that it announces.
        if block.stop in section:
            self._add(layout.block(block.stop), stretching=self.source.announces(block[-1]))
        if block.start > section.start and self.source.announces(block.start - 1):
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
                self._add_one(passage)

    def fill_around(self, best: int) -> None:
        """With the widest of its sections that fits, or else with more of its own block."""
        block, headings = self.layout.block(best), self.layout.headings(best)
        sections = [*map(self.layout.with_subsections, headings)]
        sections += [self.layout.section(best)] if headings else []
        if any(map(self._add, sections)) or self._is_row(best):
            return
        for run in (range(best + 1, block.stop), range(best - 1, block.start - 1, -1)):
            for each in run:
                if not self._add_one(each):
                    break

    def _add_one(self, passage: int) -> bool:
        return self._add(range(passage, passage + 1))

    def _add(self, passages: range, *, stretching: bool = False) -> bool:
        words = self.room.at_most if stretching else self.room.usual
        if len(passages) > words:
            return False
        wider = self.passages.union(passages, self.source.context(passages[0]))
        if not all(each in self.source.read for each in wider):
            return False
        fits = wider == self.passages or count_words(self.source.joined(wider)) <= words
        if fits:
            self.passages = wider
        return fits

    def _is_row(self, passage: int) -> bool:
        return self.layout.kind(passage) is Role.TABLE
