"""The operations of `edit_note`. Each changes exactly one place, or refuses and says why."""

from dataclasses import dataclass
from enum import StrEnum

from heartwood.errors import Invalid
from memory.text.sections import find_section, sections_of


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


def _replace_section(body: str, name: str, content: str) -> str:
    """Replace what is under a heading, subsections included. The heading itself stays."""
    section = find_section(body, name, instead=Operation.FIND_REPLACE)
    for repeated in sections_of(content, instead=Operation.FIND_REPLACE)[:1]:
        if repeated.start == 0 and repeated.is_named(section.heading):
            content = content[repeated.content_start :]
    replaced, rest = _join(body[: section.content_start], content), body[section.end :]
    return replaced.rstrip("\r\n") + "\n\n" + rest if rest else replaced
