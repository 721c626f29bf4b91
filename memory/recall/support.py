"""The weigh stage: whether the results answer the question, or are only on its topic.

It is a logistic regression over a few signs, with weights for each genre of best result, with and
without the reader. `benchmarks.fit_support` writes them.
"""

import json
from dataclasses import replace
from pathlib import Path

from memory.recall.languages import is_translation, margin_across, unmatched_across
from memory.recall.mismatches import is_about_something_else
from memory.recall.outcomes import Evidence, Outcome, Support
from memory.recall.question import Effort
from memory.recall.reading import Reading
from memory.recall.signs import Genre, Signs, genre_of, reader_sign, relevant_results, signs_of
from memory.recall.topic import Topic

WEIGHTS_FILE = Path(__file__).with_name("support_weights.json")
WEIGHTS: dict[str, dict[str, Signs]] = json.loads(WEIGHTS_FILE.read_text())
CAREFUL_READING = {"notes": 3, "passages": 2}
BRIEF_READING = {"notes": 2, "passages": 1}
# A normal recall asks the reader within this margin. On a conversation the reader adds too little.
DOUBT = {Genre.FACT: 0.5, Genre.DOCUMENT: 1.0, Genre.TURN: 0.0}
# Above this, the reader all but never disagrees.
SURE = 2.0
# A prompt such as "run the tests" has so few words that some note holds them all by chance.
FEW_WORDS = 2
CLOSE_IN_MEANING = 0.35

WEAK_SUPPORT = (
    "These results are on the topic, but may not answer the question. Check them, and say so if "
    "they do not."
)
CORRECTED = 'No note holds "{}", so it was read as "{}".'
NOT_CORRECTED = (
    'No note holds "{}". One has "{}", which may be another name, and was not looked for.'
)
SMALL_TALK = "This message asks for nothing, so nothing was looked for. Put it in quotes to search."


def weigh(outcome: Outcome, topic: Topic, reading: Reading | None) -> Outcome:
    if outcome.evidence is Evidence.MISSING and outcome.question.is_small_talk:
        return replace(outcome, warnings=(*outcome.warnings, SMALL_TALK))
    outcome = _as_understood(outcome, topic)
    if not relevant_results(outcome):
        return outcome
    if is_translation(relevant_results(outcome)[0], topic):
        outcome = replace(outcome, unmatched=unmatched_across(topic))
    if outcome.evidence is Evidence.FILTERED:
        # A better note was left out, so these may be its look-alikes.
        return replace(outcome, support=Support.WEAK)
    if topic.is_a_guess:
        return replace(outcome, support=Support.WEAK, warnings=(*outcome.warnings, WEAK_SUPPORT))
    if topic.is_look_up:
        return replace(outcome, support=Support.STRONG)
    outcome, margin = _with_margin(outcome, topic, reading)
    best = relevant_results(outcome)[0]
    is_chance = len(topic.words) <= FEW_WORDS and (best.vector or 0) < CLOSE_IN_MEANING
    if is_about_something_else(best, topic) or (outcome.question.automatic and is_chance):
        margin = min(margin, 0)
    if margin > 0:
        return replace(outcome, support=Support.STRONG, margin=margin)
    warnings = (*outcome.warnings, WEAK_SUPPORT)
    return replace(outcome, support=Support.WEAK, margin=margin, warnings=warnings)


def _as_understood(outcome: Outcome, topic: Topic) -> Outcome:
    said = [
        (CORRECTED if each.is_applied else NOT_CORRECTED).format(each.asked, each.read_as)
        for each in topic.corrections
    ]
    return replace(
        outcome,
        unmatched=topic.unmatched_spellings,
        periods=topic.periods,
        corrections=[each for each in topic.corrections if each.is_applied],
        warnings=(*outcome.warnings, *said),
    )


def is_doubtful(outcome: Outcome) -> bool:
    """Whether a careful look could find that nothing answers, or find a better note."""
    is_quick = outcome.question.effort is Effort.NORMAL
    return is_quick and outcome.margin is not None and outcome.margin < SURE


def _with_margin(outcome: Outcome, topic: Topic, reading: Reading | None) -> tuple[Outcome, float]:
    """The outcome comes back with the reader's scores, if it was asked."""
    best = relevant_results(outcome)[0]
    if is_translation(best, topic):
        return outcome, margin_across(best)
    genre, signs = genre_of(best), signs_of(outcome, topic)
    margin = _weighted(signs, WEIGHTS[genre]["unread"])
    is_careful = outcome.question.effort is Effort.CAREFUL
    if not (reading and (is_careful or abs(margin) < DOUBT[genre]) and reading.can_read(best)):
        return outcome, margin
    signs |= reader_sign(outcome, reading, **CAREFUL_READING if is_careful else BRIEF_READING)
    read = replace(
        outcome,
        candidates=list(map(reading.marked, outcome.candidates)),
        results=list(map(reading.marked, outcome.results)),
        best_match=outcome.best_match and reading.marked(outcome.best_match),
    )
    return read, _weighted(signs, WEIGHTS[genre]["read"])


def _weighted(signs: Signs, weights: Signs) -> float:
    return weights["bias"] + sum(weights[name] * value for name, value in signs.items())
