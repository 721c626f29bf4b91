"""Splits a long note into passages, so that one fact is not drowned by the text around it."""

import re
from collections.abc import Iterator

# A token is at least one character, so with its title this much fits the model.
WHOLE_NOTE_CHARS = 480
PASSAGE_CHARS = 320
# A shorter paragraph, such as a heading, joins the one after it.
PARAGRAPH_CHARS = 50

_SENTENCE = re.compile(r"\S.*?(?:[.!?](?=\s)|[。！？]|$)", re.MULTILINE)
# A blank line, or a line break after a full stop. Other line breaks may only wrap a sentence.
_PARAGRAPH_BREAK = re.compile(r"\n[^\S\n]*\n|(?<=[.!?。！？])[^\S\n]{0,3}\n")

Span = tuple[int, int]


def split(body: str) -> list[Span]:
    """Spans in order that cover all but white space. The first always starts at 0."""
    if len(body) <= WHOLE_NOTE_CHARS:
        return [(0, len(body))]
    spans: list[Span] = []
    for start, end in _sentences(body):
        if spans and _continues(body, spans[-1], start, end):
            spans[-1] = (spans[-1][0], end)
        else:
            spans.append((start, end))
    if not spans or spans[0][0] > PARAGRAPH_CHARS:
        return [(0, 0), *spans]
    return [(0, spans[0][1]), *spans[1:]]


def _continues(body: str, passage: Span, start: int, end: int) -> bool:
    opened, closed = passage
    if end - opened > PASSAGE_CHARS:
        return False
    return closed - opened < PARAGRAPH_CHARS or not _PARAGRAPH_BREAK.search(body, closed, start)


def _sentences(body: str) -> Iterator[Span]:
    """Sentences and lines. One that is too long is cut at a space, or anywhere if it has none."""
    for match in _SENTENCE.finditer(body):
        start, end = match.span()
        while end - start > PASSAGE_CHARS:
            space = body.rfind(" ", start + 1, start + PASSAGE_CHARS)
            cut = space if space > 0 else start + PASSAGE_CHARS
            yield start, cut
            start = cut + 1 if space > 0 else cut
        yield start, end
