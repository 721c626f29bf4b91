"""Decides whether a recall may go to the judge, and prepares the words that would."""

import logging
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from uuid import UUID

from heartwood.classification import Level
from judge.egress import scanner
from judge.egress.scanner import SecretScanner
from judge.egress.text import normalize, trim, widen
from judge.values import Detail, JudgeCandidate, Reason

logger = logging.getLogger(__name__)

# Twenty notes and a query then stay under 32,000 tokens, even at a token for each byte.
QUERY_BYTES = 4000
MEMORY_BYTES = 1200
# Scrubbing reads this many times what can be sent, so that it sees whole values at the cut.
SCRUB_WINDOW = 3
LONGEST_VALUE_BYTES = 320
OPENING_CHARACTERS = 1000


@dataclass(frozen=True, kw_only=True)
class Decision:
    """Either the `reason` to hold a recall back, or the query and memories that may be sent."""

    reason: Reason | None = None
    detail: Detail | None = None
    findings: Counter[str] = field(default_factory=Counter)
    blocking_notes: Sequence[UUID] = ()
    query_blocks: bool = False
    query: str = field(default="", repr=False)
    memories: Sequence[str] = field(default=(), repr=False)


def refusal(detail: Detail) -> Decision:
    return Decision(reason=Reason.EGRESS_REFUSED, detail=detail)


def check(
    query: str, candidates: Sequence[JudgeCandidate], *, ceiling: Level, seconds: float
) -> Decision:
    """Never raises: a check that fails, or takes more than `seconds`, holds the recall back."""
    give_up_at = time.monotonic() + seconds
    if held_back := _check_labels(candidates, ceiling):
        return held_back
    loading = scanner.warm()
    try:
        return _check_words(query, candidates, loading.result(seconds), give_up_at)
    except TimeoutError:
        return refusal(Detail.CHECK_TOO_SLOW if loading.done() else Detail.SCANNER_NOT_READY)
    except Exception:
        logger.exception("The egress check failed, so the recall stays local.")
        return refusal(Detail.CHECK_FAILED)


def _check_labels(candidates: Sequence[JudgeCandidate], ceiling: Level) -> Decision | None:
    labelled = {
        Reason.OVER_CEILING: [each.note_id for each in candidates if each.classification > ceiling],
        Reason.PERSONAL_DATA: [each.note_id for each in candidates if each.personal_data],
    }
    findings = Counter(reason.value for reason, notes in labelled.items() for _ in notes)
    for reason, notes in labelled.items():
        if notes:
            return Decision(reason=reason, findings=findings, blocking_notes=notes)
    return None


def _check_words(
    query: str, candidates: Sequence[JudgeCandidate], secrets: SecretScanner, give_up_at: float
) -> Decision:
    # Imported late, like the scanner, so that an installation without a judge never loads it.
    from judge.egress.scrubber import scrub

    def scan(text: str) -> Counter[str]:
        if time.monotonic() > give_up_at:
            raise TimeoutError
        return secrets.scan(text)

    # Whole notes are scanned, because a passage or a trim can cut a secret in two.
    query = normalize(query)
    whole_notes = [normalize(_with_title(each.title, each.body)) for each in candidates]
    found = [scan(text) for text in [query, *whole_notes]]
    if any(found):
        return _hold_back(Reason.SECRET, candidates, found, Counter())

    replaced: Counter[str] = Counter()

    def scrub_and_trim(text: str, max_bytes: int) -> str:
        window = trim(text, max_bytes * SCRUB_WINDOW)
        scrubbed, kinds = scrub(window)
        replaced.update(kinds)
        if window != text:
            # The window's own end may hold half a value, which no pattern would know.
            max_bytes = min(max_bytes, max(len(scrubbed.encode()) - LONGEST_VALUE_BYTES, 0))
        return trim(scrubbed, max_bytes)

    query = scrub_and_trim(query, QUERY_BYTES)
    memories = [scrub_and_trim(normalize(_memory(each)), MEMORY_BYTES) for each in candidates]
    found = [scan(text) + scrub(text)[1] for text in [query, *memories]]
    if any(found):
        return _hold_back(Reason.STILL_SENSITIVE, candidates, found, replaced)
    return Decision(findings=replaced, query=query, memories=memories)


def _memory(candidate: JudgeCandidate) -> str:
    title, text = candidate.title, candidate.body
    if len(title.encode()) + len(text.encode()) >= MEMORY_BYTES and candidate.passage:
        text = widen(candidate.passage, within=text)
    # A title that was taken from the note's first line may end in half of a card number.
    if title.endswith("…"):
        return text
    opening = _opening(candidate.body)
    if title and opening.startswith(title):
        title = widen(title, within=opening)
    return _with_title(title, text)


def _with_title(title: str, text: str) -> str:
    return text if _opening(text).startswith(title.rstrip("…")) else f"{title}\n{text}"


def _opening(text: str) -> str:
    return " ".join(text[:OPENING_CHARACTERS].split()).lstrip("#>*- ")


def _hold_back(
    reason: Reason,
    candidates: Sequence[JudgeCandidate],
    found: Sequence[Counter[str]],
    replaced: Counter[str],
) -> Decision:
    """`found` has the query's findings first, and then each candidate's."""
    in_query, *in_notes = found
    return Decision(
        reason=reason,
        findings=sum(found, replaced),
        blocking_notes=[
            each.note_id for each, kinds in zip(candidates, in_notes, strict=True) if kinds
        ],
        query_blocks=bool(in_query),
    )
