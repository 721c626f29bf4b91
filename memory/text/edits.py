"""The operations of `edit_note`. Each changes exactly one place, or refuses and says why."""

import re
from dataclasses import dataclass
from enum import StrEnum

from markdown_it import MarkdownIt
from markdown_it.token import Token

from heartwood.errors import Invalid, TooLarge

# Parsing takes a few seconds for this many.
MAX_LINES = 100_000
# Lines as Markdown counts them. str.splitlines also breaks at form feeds and the like.
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_MARKDOWN = MarkdownIt("commonmark")


class Operation(StrEnum):
    APPEND = "append"
    PREPEND = "prepend"
    REPLACE = "replace"
    REPLACE_SECTION = "replace_section"
    FIND_REPLACE = "find_replace"


@dataclass(frozen=True)
class BodyEdit:
    operation: Operation
    content: str
    section: str = ""
    find: str = ""

    def apply(self, body: str) -> str:
        match self.operation:
            case Operation.APPEND:
                return _join(body, self.content)
            case Operation.PREPEND:
                return _join(self.content, body)
            case Operation.REPLACE:
                return self.content
            case Operation.REPLACE_SECTION:
                return _replace_section(body, self.section, self.content)
            case Operation.FIND_REPLACE:
                return _replace_once(body, self.find, self.content)


def _join(first: str, second: str) -> str:
    if not first or not second or first.endswith("\n") or second.startswith(("\n", "\r\n")):
        return first + second
    return f"{first}\n{second}"


def _replace_once(body: str, find: str, content: str) -> str:
    count = body.count(find)
    if count == 0:
        raise Invalid.about("find", "This text is not in the note. Copy it exactly from get_note.")
    if count > 1:
        raise Invalid.about(
            "find",
            f"This text is in the note {count} times. Add the words around the one to change.",
        )
    return body.replace(find, content)


@dataclass(frozen=True)
class _Heading:
    level: int
    text: str
    first_line: int
    end_line: int

    def is_named(self, name: str) -> bool:
        hashes, text = name[: len(name) - len(name.lstrip("#"))], name.lstrip("#").strip()
        return self.text.casefold() == text.casefold() and len(hashes) in (0, self.level)


class _OnlyHeadings(list[Token]):
    """The tokens of a long list would take hundreds of times its size. A heading has three."""

    def append(self, token: Token) -> None:
        is_heading = token.type == "heading_open" and token.level == 0
        if is_heading or len(self) % 3:
            super().append(token)


def _headings(body: str) -> list[_Heading]:
    tokens = _OnlyHeadings()
    _MARKDOWN.block.parse(body.replace("\r\n", "\n").replace("\r", "\n"), _MARKDOWN, {}, tokens)
    return [
        _Heading(int(opening.tag[1]), text.content, *opening.map)
        for opening, text in zip(tokens[::3], tokens[1::3], strict=True)
        if opening.map
    ]


def _replace_section(body: str, name: str, content: str) -> str:
    """Replace what is under a heading, subsections included. The heading itself stays."""
    if max(text.count(end) for text in (body, content) for end in "\r\n") > MAX_LINES:
        raise TooLarge.about(
            "section", f"This works on up to {MAX_LINES:,} lines. Use find_replace."
        )
    headings = _headings(body)
    matches = [heading for heading in headings if heading.is_named(name.strip())]
    if not matches:
        known = ", ".join(repr(heading.text) for heading in headings[:20]) or "none"
        raise Invalid.about("section", f"The note has no such heading. Its headings: {known}.")
    if len(matches) > 1:
        raise Invalid.about("section", f"{len(matches)} headings match. Use find_replace instead.")

    (section,) = matches
    lines = _LINE.findall(body)
    later = headings[headings.index(section) + 1 :]
    end = next((each.first_line for each in later if each.level <= section.level), len(lines))
    for repeated in _headings(content)[:1]:
        if repeated.first_line == 0 and repeated.is_named(section.text):
            content = "".join(_LINE.findall(content)[repeated.end_line :])
    rest = "".join(lines[end:])
    replaced = _join("".join(lines[: section.end_line]), content)
    return replaced.rstrip("\r\n") + "\n\n" + rest if rest else replaced
