"""The signs that a recall's results answer its question. `support.py` weighs them."""

import math
from enum import StrEnum

from memory.recall.outcomes import Candidate, Outcome
from memory.recall.reading import Reading
from memory.recall.topic import Topic
from memory.text.answer_kinds import lacks_number, lacks_person
from memory.text.passages import WHOLE_NOTE_CHARS

Signs = dict[str, float]

# A sentence or two.
FACT_CHARS = 240
LARGEST_LEAD = 0.4
USUAL_WORDS = 30
MANY_WORDS = 160
LONG_NOTE_CHARS = 8000


class Genre(StrEnum):
    """The same score means more for a short fact than for a document's best passage."""

    FACT = "fact"
    DOCUMENT = "document"
    TURN = "turn"


def relevant_results(outcome: Outcome) -> list[Candidate]:
    """Best score first, whatever order a judge gave them."""
    return sorted((each for each in outcome.results if each.relevant), key=lambda each: -each.score)


def genre_of(candidate: Candidate) -> Genre:
    if candidate.is_turn:
        return Genre.TURN
    return Genre.FACT if len(candidate.opening) <= FACT_CHARS else Genre.DOCUMENT


def signs_of(outcome: Outcome, topic: Topic) -> Signs:
    """It needs a relevant result. All but the scores are read off the best one."""
    results, query = relevant_results(outcome), topic.text
    best, score = results[0], max(each.score - each.lift for each in results)
    distinct = [each for each in outcome.candidates if not each.is_copy]
    rivals = sorted((each.score - each.lift for each in distinct), reverse=True)
    lacking = topic.lacking_in(best.row)
    lacked = topic.share(lacking)
    return {
        "score": min(score, 1),
        "lead": min(max(score - rivals[1], 0), LARGEST_LEAD) if rivals[1:] else LARGEST_LEAD,
        # Until a note has a vector, its words are all there is to go by.
        "cosine": min(best.keyword, 1) if best.vector is None else best.vector,
        "lacks_words": lacked,
        # To have some of the words is to share the subject. To have none may be a rewording.
        "lacks_half": 4 * lacked * (1 - lacked),
        # Other languages capitalize more than names.
        "lacks_name": topic.is_english and any(word.is_name for word in lacking),
        # Shared names lift every score, but show only that the subject is the same.
        "shares_names": topic.share([w for w in topic.words if w.is_name and w not in lacking]),
        "lacks_number": lacks_number(query, best.snippet),
        "lacks_person": lacks_person(query, best.snippet),
        # More text has more chances to look right.
        "length": math.log(min(max(best.words, 5), MANY_WORDS) / USUAL_WORDS),
        # A passage of a long note leans on the rest, so alone it scores lower.
        "note_length": math.log(
            min(max(len(best.opening), WHOLE_NOTE_CHARS), LONG_NOTE_CHARS) / 1000
        ),
    }


def reader_sign(outcome: Outcome, reading: Reading, *, notes: int, passages: int) -> Signs:
    read = relevant_results(outcome)[:notes]
    return {"reader": max(reading.score(each, passages=passages) for each in read) / 10}
