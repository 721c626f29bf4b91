"""Finds a section of a Markdown note by its heading, or refuses and says which there are."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

from markdown_it import MarkdownIt
from markdown_it.token import Token

from heartwood.errors import Invalid, TooLarge
from heartwood.unicode import normalized

# Parsing takes a few seconds for this many.
MAX_LINES = 100_000
HEADINGS_SHOWN = 30
HEADING_CHARS_SHOWN = 100

# Lines as Markdown counts them. str.splitlines also breaks at form feeds and the like.
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_MARKDOWN = MarkdownIt("commonmark")
_MARKUP = re.compile(r"\]\([^()\s]*\)|[*_`\[\]]")


@dataclass
class Section:
    """Offsets in the note. It starts with its heading, and holds its subsections."""

    level: int
    heading: str
    parent: "Section | None"
    start: int
    content_start: int
    end: int

    @cached_property
    def _step(self) -> str:
        return f" > {_plain(self.heading)}"

    @property
    def path(self) -> str:
        own = self.heading[:HEADING_CHARS_SHOWN]
        return f"{self.parent.path} > {own}" if self.parent else own

    def is_named(self, name: str) -> bool:
        hashes, text = name[: len(name) - len(name.lstrip("#"))], name.lstrip("#").strip()
        return self.heading.casefold() == text.casefold() and len(hashes) in (0, self.level)

    def is_reached_by(self, path: str) -> bool:
        """The path ends with its own heading, and may skip some of the headings above that."""
        rest = f" > {path}"
        if not rest.endswith(self._step):
            return False
        section: Section | None = self
        while section:
            rest, section = rest.removesuffix(section._step), section.parent
        return not rest


class _OnlyHeadings(list[Token]):
    """The tokens of a long list would take hundreds of times its size. A heading has three."""

    def append(self, token: Token) -> None:
        is_heading = token.type == "heading_open" and token.level == 0
        if is_heading or len(self) % 3:
            super().append(token)


def sections_of(body: str, *, instead: str) -> list[Section]:
    """`instead` names what to use where this does not work."""
    if max(map(body.count, "\r\n")) > MAX_LINES:
        raise TooLarge.about("section", f"This works on up to {MAX_LINES:,} lines. Use {instead}.")
    tokens = _OnlyHeadings()
    # A byte order mark would hide the first heading.
    source = body.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    _MARKDOWN.block.parse(source, _MARKDOWN, {}, tokens)
    offsets = [0, *accumulate(len(line[0]) for line in _LINE.finditer(body))]
    sections: list[Section] = []
    for opening, text in zip(tokens[::3], tokens[1::3], strict=True):
        level, (start, content_start) = int(opening.tag[1]), (offsets[n] for n in opening.map or ())
        parent = sections[-1] if sections else None
        while parent and parent.level >= level:
            parent.end, parent = start, parent.parent
        sections.append(Section(level, text.content, parent, start, content_start, len(body)))
    return sections


def find_section(body: str, name: str, *, instead: str) -> Section:
    """By its heading, as in "Steps" or "## Steps", or by a path such as "Deploy > Steps"."""
    sections, name = sections_of(body, instead=instead), name.strip()
    matches = [each for each in sections if each.is_named(name)]
    if not matches:
        path = _plain(name.lstrip("#"))
        matches = [each for each in sections if each.is_reached_by(path)]
    if not matches:
        raise Invalid.about("section", _no_such_heading(sections, name, instead))
    if len(matches) > 1:
        raise Invalid.about("section", _several_headings(matches, instead))
    return matches[0]


def _plain(heading: str) -> str:
    text = _MARKUP.sub("", normalized("NFC", heading)).replace("›", ">")
    return " ".join(text.casefold().split())


def _no_such_heading(sections: list[Section], name: str, instead: str) -> str:
    if not sections:
        return f"The note has no headings. Use {instead}."
    headings = list(dict.fromkeys(each.heading[:HEADING_CHARS_SHOWN] for each in sections))
    if len(headings) > HEADINGS_SHOWN:
        wanted = set(_plain(name).split())
        headings.sort(key=lambda heading: -len(wanted.intersection(_plain(heading).split())))
    shown = [repr(heading) for heading in headings[:HEADINGS_SHOWN]]
    return f"The note has no such heading. Its headings: {_listed(shown, len(headings))}."


def _several_headings(matches: list[Section], instead: str) -> str:
    shown = [f"{each.path!r} at offset {each.start}" for each in matches[: HEADINGS_SHOWN // 3]]
    has_own_path = 1 in Counter(each.path for each in matches).values()
    advice = f"Give one of these paths, or use {instead}" if has_own_path else f"Use {instead}"
    return f"{len(matches)} headings match: {_listed(shown, len(matches))}. {advice}."


def _listed(shown: list[str], count: int) -> str:
    return ", ".join(shown) + (f" and {count - len(shown)} more" if count > len(shown) else "")
