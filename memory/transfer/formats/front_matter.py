"""A document and its front matter.

People type front matter by hand, so it is often not quite YAML, and YAML's own guesses do harm:
`no` is not False here, nor 1.10 a number. Each key is read by itself, from the parser's events.
"""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import yaml

from heartwood.errors import Invalid
from memory.transfer.formats.page_properties import split_logseq
from memory.transfer.formats.records import (
    MAX_DEPTH,
    Record,
    Value,
    number_or_text,
    plain_key,
    quoted,
    unfenced,
    with_plain_newlines,
)

MAX_CHARS = 512 * 1024

_LINE_END = r"[^\S\r\n]*(\r{1,2}\n|\r|\n|\Z)"
_OPENING = re.compile(rf"\s*---{_LINE_END}")
_CLOSING = re.compile(rf"(?<![^\r\n])(?:---|\.\.\.){_LINE_END}")
_ANY_KEY = re.compile(r"""(["']?)\w[\w .-]{0,60}\1:(?!//)|\{""")
_LABEL_KEY = re.compile(r"(?:title|tags|classification|personal.?data) ?:", re.IGNORECASE)
_BLOCK_START = re.compile(r"\n(?![\s#\]}]|[-:](?:\s|\Z)|\Z)")
_KEY_AND_TEXT = re.compile(r"([^\s:\"'][^:\n]*):[^\S\n]*([^\n]*)")
# YAML would take `- #ops` and `colour: #fff` for comments. A key with lines under it has one.
_HASH_VALUE = re.compile(
    r"^( *+- ++| *+[^\s:#\"'][^:\n]*+: ++(?=.*+(?!\n *+[ -])))(#[^\s#].*)", re.MULTILINE
)
_ISO_DAY = re.compile(r"20\d\d-\d\d-\d\d")
_BLOCK_TEXT = re.compile(r"[:-] +[|>][\d+-]* *$", re.MULTILINE)
_WORDS: dict[str, Value] = {"true": True, "false": False, "null": None, "~": None, "": None}
_Loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


def read_document(text: str) -> Record:
    opening = _OPENING.match(text)
    if not opening:
        fields, rest = split_logseq(body := _tidy(text))
        return Record(fields, rest, former=Record({}, body) if fields else None)
    closing = _CLOSING.search(text, opening.end())
    head = with_plain_newlines(text[opening.end() : closing.start() if closing else None])
    if not _is_front_matter(head[:MAX_CHARS]):
        return Record({}, _tidy(text))
    if not closing:
        raise Invalid("Its front matter does not end. Close it with a line of three dashes.")
    if len(head) > MAX_CHARS:
        raise Invalid("Its front matter is too long.")

    fields, body = _read_yaml(head), text[closing.end() :]
    is_as_exported = "note_id" in fields and opening[1] == "\n"
    record = Record(fields, body.removesuffix("\n") if is_as_exported else _tidy(body))
    if "#" in head and (with_hashes := _read_yaml(head, hashes=True)) != fields:
        return Record(with_hashes, record.body, former=None if is_as_exported else record)
    return record


def write_document(fields: Mapping[str, Value], body: str) -> str:
    """Strict YAML, which `read_document` and any other parser read back the same."""
    head = yaml.dump(dict(fields), Dumper=_Dumper, allow_unicode=True, sort_keys=False, width=10**6)
    return f"---\n{head}---\n{body}\n"


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_str(self, data: str) -> yaml.ScalarNode:
        # Only double quotes keep every kind of line break as it is.
        style = None if data.isprintable() and number_or_text(data) == data else '"'
        return self.represent_scalar("tag:yaml.org,2002:str", data, style)

    def represent_none(self, data: None) -> yaml.ScalarNode:
        return self.represent_scalar("tag:yaml.org,2002:null", "")

    def represent_list(self, data: Iterable[Any]) -> yaml.SequenceNode:
        """`[[Note]]` is written as it was typed, and so is a link with commas in its name."""
        match data:
            case [[*names]] if names and all(isinstance(name, str | int) for name in names):
                node = self.represent_sequence("tag:yaml.org,2002:seq", data, flow_style=True)
                for name in node.value[0].value:
                    if _ISO_DAY.fullmatch(name.value):
                        name.tag = "tag:yaml.org,2002:timestamp"
                return node
        return super().represent_list(data)


_Dumper.add_representer(str, _Dumper.represent_str)
_Dumper.add_representer(list, _Dumper.represent_list)
_Dumper.add_representer(type(None), _Dumper.represent_none)


def _is_front_matter(head: str) -> bool:
    """A document may also open with a horizontal rule."""
    lines = [line.strip() for line in head.split("\n") if line.strip()]
    first = next((line for line in lines if line[0] != "#"), "")
    return not lines or bool(_ANY_KEY.match(first)) or any(map(_LABEL_KEY.match, lines))


def _tidy(body: str) -> str:
    body = with_plain_newlines(body).rstrip()
    blank = len(body) - len(body.lstrip())
    return body[body.rfind("\n", 0, blank) + 1 :]


def _read_yaml(head: str, *, hashes: bool = False) -> dict[str, Value]:
    # YAML allows no tabs in indentation, and editors put them there.
    head = re.sub(r"(?m)^\t+", lambda tabs: "  " * len(tabs[0]), unfenced(head))
    fields: dict[str, Value] = {}
    for block in _BLOCK_START.split(head):
        for key, value in _read_block(_with_hashes_quoted(block) if hashes else block).items():
            if fields.setdefault(key, value) != value:
                raise Invalid(f"Its front matter gives {quoted(key)} twice.")
    return fields


def _with_hashes_quoted(block: str) -> str:
    if _BLOCK_TEXT.search(block):
        return block
    return _HASH_VALUE.sub(
        lambda line: line[1] + json.dumps(line[2].rstrip(), ensure_ascii=False), block
    )


def _read_block(block: str) -> dict[str, Value]:
    """One top-level key and its value. A single line that is not YAML is taken as it stands."""
    lines = [line for line in block.split("\n") if line.strip() and line.lstrip()[0] != "#"]
    if not lines:
        return {}
    typed = _KEY_AND_TEXT.fullmatch(lines[0].strip()) if len(lines) == 1 else None
    # YAML would take the end of `title: Fix #12`, and all of `tags: #ops`, for a comment.
    if typed and plain_key(typed[1]) in ("title", "tags") and _has_hash_word(typed[2]):
        return {typed[1].strip(): typed[2]}
    try:
        events = yaml.parse(f"{block}\n", _Loader)
        first = next(each for each in events if isinstance(each, yaml.NodeEvent))
        value = _value(first, events, depth=0)
        if isinstance(value, dict) and not any(isinstance(e, yaml.NodeEvent) for e in events):
            return value
    except (yaml.YAMLError, StopIteration):
        pass
    if typed and _is_complete(typed[2]):
        return {typed[1].strip(): typed[2]}
    raise Invalid(
        f"Its front matter cannot be read at {quoted(lines[0])}. "
        "Write 'key: value', and close every quote and bracket."
    )


def _has_hash_word(text: str) -> bool:
    return not text.startswith(("[", '"', "'")) and bool(re.search(r"(?:^|\s)#\S", text))


def _is_complete(text: str) -> bool:
    closer = {"[": "]", "{": "}", '"': '"', "'": "'"}.get(text[:1], "")
    return closer in text[1:]


def _value(event: yaml.Event, events: Iterator[yaml.Event], *, depth: int) -> Value:
    """Anchors and tags are refused, so a small file cannot expand into a huge value."""
    if getattr(event, "anchor", None) or getattr(event, "tag", None) or depth > MAX_DEPTH:
        raise yaml.YAMLError
    if isinstance(event, yaml.ScalarEvent):
        text: str = event.value
        return text if event.style else _WORDS.get(text, number_or_text(text))
    if isinstance(event, yaml.SequenceStartEvent):
        return [_value(item, events, depth=depth + 1) for item in _children(events)]
    mapping: dict[str, Value] = {}
    for key in _children(events):
        if not isinstance(key, yaml.ScalarEvent) or key.value in mapping:
            raise yaml.YAMLError
        mapping[key.value] = _value(next(events), events, depth=depth + 1)
    return mapping


def _children(events: Iterator[yaml.Event]) -> Iterator[yaml.Event]:
    while not isinstance(event := next(events), yaml.CollectionEndEvent):
        yield event
