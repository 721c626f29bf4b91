"""Finds a section of a Markdown note by its heading, or refuses and says which there are."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from heartwood.errors import Invalid, TooLarge
from heartwood.unicode import normalized
from memory.text.markdown import HEADINGS, marks_in

# Parsing takes a few seconds for this many.
MAX_LINES = 100_000
HEADINGS_SHOWN = 30
HEADING_CHARS_SHOWN = 100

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


def sections_of(body: str, *, instead: str) -> list[Section]:
    """`instead` names what to use where this does not work."""
    if max(map(body.count, "\r\n")) > MAX_LINES:
        raise TooLarge.about("section", f"This works on up to {MAX_LINES:,} lines. Use {instead}.")
    sections: list[Section] = []
    for mark in marks_in(body, HEADINGS):
        parent = sections[-1] if sections else None
        while parent and parent.level >= mark.role:
            parent.end, parent = mark.start, parent.parent
        sections.append(
            Section(mark.role, mark.heading, parent, mark.start, mark.heading_end, len(body))
        )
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
