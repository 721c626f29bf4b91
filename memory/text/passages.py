"""Splits a long note into passages, so that one fact is not drowned by the text around it.

A passage never runs across a heading, or into or out of a list, a table or a code block.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from memory.text.markdown import Mark, Role, marks_in

# A token is at least one character, so this much fits the model.
WHOLE_NOTE_CHARS = 480
PASSAGE_CHARS = 320
# A shorter paragraph or item joins the one after it.
PARAGRAPH_CHARS = 50
ROWS_CHARS = 120
CONTEXT_HEADINGS = 3
HEADING_CHARS = 80
HEADER_CHARS = 200
DEEPEST_INDENT = 100
# A note of nothing but tiny blocks is split as plain text, or it would cost many times its size.
LEAST_MEAN_CHARS = 25
ALWAYS_ALLOWED_PASSAGES = 200
# So is one of more lines, because every edit parses it. Five cells of a table count as a line.
MOST_PARSED_LINES = 15_000

SENTENCE = re.compile(r"\S.*?(?:[.!?](?=\s)|[。！？]|$)", re.MULTILINE)
_LINE = re.compile(r"\S.*")
_INDENT = re.compile(r"\n([ \t]*+)\Z")
# A blank line, or a line break after a full stop. Other line breaks may only wrap a sentence.
_PARAGRAPH_BREAK = re.compile(r"\n[^\S\n]*\n|(?<=[.!?。！？])[^\S\n]{0,3}\n")
# What may join a passage that began with which role, while that is shorter than this.
_JOINS = {
    (Role.TEXT, Role.TEXT): PARAGRAPH_CHARS,
    (Role.LIST, Role.ITEM): PARAGRAPH_CHARS,
    (Role.ITEM, Role.ITEM): PARAGRAPH_CHARS,
    (Role.ROW, Role.ROW): ROWS_CHARS,
}

Span = tuple[int, int]


class Piece(NamedTuple):
    """`context` has the headings above it, and for a table's rows their header, a line each.

    In a list or in code, no line of it is indented less than `indent`, which is its first line's.
    """

    start: int
    end: int
    role: Role = Role.TEXT
    context: str = ""
    indent: int = 0


def split(body: str) -> list[Piece]:
    """Pieces in order that cover all but white space. The first always starts at 0."""
    if len(body) <= WHOLE_NOTE_CHARS:
        return [Piece(0, len(body))]
    pieces = _pieces(body, [] if _is_slow_to_parse(body) else marks_in(body))
    if len(pieces) > max(len(body) // LEAST_MEAN_CHARS, ALWAYS_ALLOWED_PASSAGES):
        pieces = _pieces(body, [])
    if not pieces or pieces[0].start > PARAGRAPH_CHARS:
        return [Piece(0, 0), *pieces]
    return [pieces[0]._replace(start=0), *pieces[1:]]


def _is_slow_to_parse(body: str) -> bool:
    return max(map(body.count, "\r\n")) + body.count("|") // 5 > MOST_PARSED_LINES


def _pieces(body: str, marks: Sequence[Mark]) -> list[Piece]:
    pieces: list[Piece] = []
    for block in _blocks(body, marks):
        role, reached, indent = block.role, block.start, 0
        is_nesting = role in (Role.CODE, Role.LIST, Role.ITEM)
        for start, end in _sentences(body, block):
            if is_nesting and role is Role.MORE and (line := _INDENT.search(body, reached, start)):
                indent = min(len(line[1].expandtabs(4)), DEEPEST_INDENT)
            sentence, reached = Piece(start, end, role, block.context, indent), end
            if pieces and _continues(body, pieces[-1], sentence):
                pieces[-1] = pieces[-1]._replace(end=end)
            else:
                pieces.append(sentence)
            role = Role.MORE
    return pieces


def _blocks(body: str, marks: Sequence[Mark]) -> Iterator[Piece]:
    """Each runs up to the next, so that what the parser passes over is kept too."""
    headings: list[Mark] = []
    header = ""
    ends = [*(mark.start for mark in marks), len(body)]
    for mark, end in zip([Mark(Role.TEXT, 0), *marks], ends, strict=True):
        if mark.role.is_heading:
            headings = [each for each in headings if each.role < mark.role]
        lines = [each.heading[:HEADING_CHARS] for each in headings[-CONTEXT_HEADINGS:]]
        lines += [header] if mark.role is Role.ROW else []
        yield Piece(mark.start, end, mark.role, "\n".join(lines))
        if mark.role.is_heading:
            headings.append(mark)
        elif mark.role is Role.TABLE:
            header = " ".join(body[mark.start : end].splitlines()[0].split())[:HEADER_CHARS]


def _continues(body: str, passage: Piece, sentence: Piece) -> bool:
    length = passage.end - passage.start
    if sentence.end - passage.start > PASSAGE_CHARS or sentence.indent < passage.indent:
        return False
    if sentence.role is not Role.MORE:
        return length < _JOINS.get((passage.role, sentence.role), 0)
    return length < PARAGRAPH_CHARS or not _PARAGRAPH_BREAK.search(
        body, passage.end, sentence.start
    )


def _sentences(body: str, block: Piece) -> Iterator[Span]:
    """Or lines. One that is too long is cut at a space, or anywhere if it has none."""
    pattern = _LINE if block.role in (Role.CODE, Role.TABLE, Role.ROW) else SENTENCE
    for match in pattern.finditer(body, block.start, block.end):
        start, end = match.span()
        while end - start > PASSAGE_CHARS:
            space = body.rfind(" ", start + 1, start + PASSAGE_CHARS)
            cut = space if space > 0 else start + PASSAGE_CHARS
            yield start, cut
            start = cut + 1 if space > 0 else cut
        yield start, end
