"""The read stage: the local reader goes through the best candidates, and re-orders them."""

from collections.abc import Sequence
from dataclasses import replace

from memory.index.reader import LOWEST_SCORE, Reader, current_reader
from memory.recall.languages import may_be_foreign
from memory.recall.outcomes import NOT_CURRENT, Candidate
from memory.recall.topic import Topic
from memory.text.languages import may_be_english

CANDIDATES_READ = 12
# Added to the local score. Ordering by the reader alone is worse.
READER_WEIGHT = 0.025
TITLE_CHARS = 100


class Reading:
    """The reader at work on one query. It reads no passage twice."""

    def __init__(self, reader: Reader, query: str) -> None:
        self._reader = reader
        self._query = query
        self._scores: dict[str, float] = {}
        self._best: dict[int, float] = {}

    def can_read(self, candidate: Candidate) -> bool:
        return not self._reader.reads_only_english or may_be_english(candidate.snippet)

    def score(self, candidate: Candidate, *, passages: int = 1) -> float:
        """That of the best of the note's first `passages`."""
        score = max(self._score(candidate.title, each) for each in candidate.passages[:passages])
        self._best[candidate.row] = max(score, self._best.get(candidate.row, score))
        return score

    def marked(self, candidate: Candidate) -> Candidate:
        """With the best score that it has had, if it was read."""
        score = self._best.get(candidate.row)
        return candidate if score is None else replace(candidate, reader=score)

    def _score(self, title: str, passage: str) -> float:
        title = title[:TITLE_CHARS].rstrip("…")
        text = passage if title in passage else f"{title}. {passage}"
        if text not in self._scores:
            self._scores[text] = round(self._reader.score(self._query, text), 3)
        return self._scores[text]


def _lift(reader: float) -> float:
    return round(READER_WEIGHT * max(reader - LOWEST_SCORE, 0), 6)


def reading_of(topic: Topic) -> Reading | None:
    """None without a reader, for a language that it does not know, and for a plain look-up."""
    reader = current_reader()
    if reader is None or topic.is_look_up:
        return None
    if reader.reads_only_english and may_be_foreign(topic):
        return None
    return Reading(reader, topic.text)


def reorder(
    candidates: Sequence[Candidate], reading: Reading, count: int = CANDIDATES_READ
) -> list[Candidate]:
    """Notes that a filter dropped are read too, so that the best match is found fairly.

    A reading only adds to a score, so the notes that were read stay above the others.
    """
    eligible = [
        each
        for each in candidates
        if each.relevant and each.reason not in NOT_CURRENT and not each.is_copy
    ]
    read, highest = {}, 0.0
    for each in reversed(eligible[:count]):
        reader = reading.score(each) if reading.can_read(each) else None
        # A note in a language that it does not know stays ahead of those that it led.
        lift = highest if reader is None else _lift(reader)
        highest = max(highest, lift)
        score = round(each.score + lift, 6)
        read[each.row] = replace(each, reader=reader, lift=each.lift + lift, score=score)
    return sorted((read.get(each.row, each) for each in candidates), key=lambda each: -each.score)
