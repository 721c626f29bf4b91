"""Gives a record's keys their meaning: the note that a file or row describes."""

import hashlib
import json
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from difflib import get_close_matches
from typing import TypeVar
from uuid import UUID

from heartwood.errors import Invalid
from memory.models import NoteClass
from memory.notes.labels import Labels
from memory.notes.revisions import MAX_CHARS
from memory.text.properties import bare_link, in_words
from memory.tools.arguments import CLASSES, KINDS, LEVELS
from memory.transfer.formats.moments import DateOrder, NotADate, read_moment
from memory.transfer.formats.records import (
    BODY_KEYS,
    PROTECTING_KEYS,
    Record,
    Value,
    keyword,
    plain_key,
    quoted,
)
from memory.transfer.sources import Bundle

T = TypeVar("T")

NOTE_KEYS = ("note_id", "note_revision", "note_order", "title", "class", *Labels.__annotations__)
KEYS = {plain_key(name): name for name in NOTE_KEYS}
# What other programs call `occurred_at`, the likeliest first.
DATE_KEYS = ("date", "timestamp", "created", "createdat")
KNOWN_KEYS = {*KEYS, *DATE_KEYS, "id", "tag"}
# People use these keys for their own ends. A value that the label cannot take is a property, and an
# export then writes the label under a prefix.
SHARED_KEYS = ("class", "kind", "category", "subject", "thread", "source", "protected")
LABEL_PREFIX = "heartwood_"
_PREFIXED = {plain_key(LABEL_PREFIX + name): name for name in SHARED_KEYS}
_LATER_LABELS = ("source", "protected")

# Spreadsheets write these in the user's language.
_TRUE = "true yes y on 1 1.0 x wahr vrai verdadero verdadeiro vero waar ja oui"
_FALSE = "false no n off 0 0.0 falsch faux falso onwaar nein non"
# Far more than a note may have, so a longer list is refused without being split whole.
_MOST_ITEMS = 1000
BOOLEANS = dict.fromkeys(_TRUE.split(), True) | dict.fromkeys(_FALSE.split(), False)
_CHOICES: dict[str, Mapping[str, object]] = {"class": CLASSES, "kind": KINDS, "protected": BOOLEANS}
NO_DATE = ("never", "none", "null", "n/a", "na", "nan", "nat", "-")


@dataclass(eq=False, kw_only=True)
class ImportEntry:
    """A note as a file gives it. `labels` has only those that it states, without `supersedes`."""

    body: str
    title: str
    note_class: NoteClass | None = None
    labels: Labels
    supersedes: list[str] = field(default_factory=list)
    properties: dict[str, Value] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)

    # What an export wrote about the note, and the `id` and `user_id` that another program gave it.
    note_id: UUID | None = None
    note_revision: int = 0
    note_order: int = 0
    own_id: str = ""
    owner: str = ""
    # Its `source`, if that is only where the file lies now.
    path: str = ""

    # Set by whoever knows the file: its name, the name with a row's line, and a lasting key.
    file: str = ""
    where: str = ""
    place: str = field(default="", repr=False)
    # What it came in, and a key that lasts when that is renamed.
    bundle: Bundle = field(default=Bundle(), repr=False)
    inner_place: str = field(default="", repr=False)
    # Whether its place goes by an ID that no other file can give to something else.
    is_known_anywhere: bool = False
    # The same file or row as an earlier release read it, if that differs.
    former: "ImportEntry | None" = field(default=None, repr=False)

    @property
    def properties_json(self) -> str:
        return json.dumps(self.properties, ensure_ascii=False) if self.properties else ""

    @property
    def stated(self) -> list[str]:
        others = {"supersedes": self.supersedes, "properties": self.properties}
        return sorted([*self.labels, *(name for name, value in others.items() if value)])


def entry_from(
    record: Record, order: DateOrder | None, *, as_format_1: bool = False
) -> ImportEntry:
    known, properties = _sort_keys(record.fields, as_format_1=as_format_1)
    body = _take_body(properties) if record.body is None else record.body

    def read(name: str, convert: Callable[[str], T]) -> T | None:
        try:
            return convert(text) if (text := _text(known.get(name))) else None
        except Invalid as refusal:
            raise Invalid.about(name, refusal.message) from None

    note_id = read("note_id", _uuid)
    tags = _items(known.get("tags"), verbatim=note_id is not None)
    if note_id is None and (key := _key_among(properties, ["tag"])):
        tags += _items(properties.pop(key), verbatim=False)
    if note_id is None and not as_format_1:
        tags = [_without_links(tag) or tag for tag in tags]
    warnings: list[str] = []
    if "protected" not in known and _key_among(properties, ["protected"]):
        warnings.append("protected: It is neither true nor false, so the note is not protected.")
    labels = {
        "kind": read("kind", _choice(KINDS)),
        "category": read("category", str),
        "tags": tags or None,
        "classification": read("classification", _choice(LEVELS)),
        "personal_data": read("personal_data", _boolean),
        "subject": read("subject", str),
        "occurred_at": read("occurred_at", lambda text: _moment(text, order))
        or _date_among(properties, order, warnings, keep=record.body is not None),
        "expires_at": read("expires_at", lambda text: _moment(text, order)),
        "thread": read("thread", str),
        "source": read("source", str),
        "protected": read("protected", _boolean),
    }
    return ImportEntry(
        body=body,
        title=read("title", str) or "",
        note_class=read("class", _choice(CLASSES)),
        labels={name: value for name, value in labels.items() if value is not None},  # type: ignore[arg-type]
        supersedes=_items(known.get("supersedes"), verbatim=True),
        properties=properties,
        warnings=warnings,
        note_id=note_id,
        note_revision=read("note_revision", _count) or 0,
        note_order=read("note_order", _count) or 0,
        own_id=record.key or _own_id(properties),
    )


def format_1_entry(record: Record, order: DateOrder | None) -> ImportEntry | None:
    """What the first release made of a record, by which the notes that it stored are recognized."""
    try:
        return entry_from(record.former or record, order, as_format_1=True)
    except Invalid:
        return None


def key_of(*parts: object) -> str:
    """Import records hold these, so the encoding is fixed."""
    text = "\x00".join(" ".join(part) if isinstance(part, list) else str(part) for part in parts)
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()


def dates_in(record: Record) -> Iterator[str]:
    for key, value in record.fields.items():
        if isinstance(value, str) and plain_key(key) in ("occurredat", "expiresat", *DATE_KEYS):
            yield value


def _sort_keys(
    fields: Mapping[str, Value], *, as_format_1: bool
) -> tuple[dict[str, Value], dict[str, Value]]:
    prefixed = {} if as_format_1 else {key: _PREFIXED.get(plain_key(key)) for key in fields}
    known = {name: fields[key] for key, name in prefixed.items() if name}
    taken = _LATER_LABELS if as_format_1 else tuple(known)
    is_as_stored = as_format_1 or "note_id" in fields
    properties = {}
    for key, value in fields.items():
        if prefixed.get(key):
            continue
        name = _meaning(key)
        if name is None or name in taken or not _fits(name, value):
            properties[key] = value
        elif name in SHARED_KEYS and not is_as_stored and (words := _without_links(value)):
            # As a property, it still leads to its notes. A link is no source to cite.
            properties[key] = value
            known |= {} if name == "source" else {name: words}
        elif known.setdefault(name, value) != value:
            raise Invalid(f"It gives {name} twice, in different spellings.")
    return known, properties


def _fits(name: str, value: Value) -> bool:
    if name not in SHARED_KEYS:
        return True
    try:
        text = _text(value)
    except Invalid:
        return False
    choices = _CHOICES.get(name)
    return not text or (keyword(text) in choices if choices else len(text) <= MAX_CHARS[name])


def _without_links(value: Value) -> str:
    """Empty if it has none."""
    text = bare_link(value) or in_words(value)
    return re.sub(r"\[\[|\]\]", "", text) if "[[" in text else ""


def _meaning(key: str) -> str | None:
    plain = plain_key(key)
    if plain in KEYS:
        return KEYS[plain]
    # Kept as a property, a misspelling of these two would leave the note unprotected.
    if near := get_close_matches(plain[:30], PROTECTING_KEYS, n=1, cutoff=0.88):
        raise Invalid(f"{quoted(key)} is not a label. Did you mean {KEYS[near[0]]}?")
    return None


def _key_among(properties: Mapping[str, Value], wanted: list[str]) -> str | None:
    filled = {plain_key(key): key for key, value in properties.items() if value not in (None, "")}
    return next((filled[each] for each in wanted if each in filled), None)


def _take_body(properties: dict[str, Value]) -> str:
    key = _key_among(properties, [*BODY_KEYS])
    if key is None:
        raise Invalid("It has no text under body, text or content.")
    if isinstance(body := properties.pop(key), list | dict):
        raise Invalid.about(key, "Give the note's text as one string.")
    return body if isinstance(body, str) else json.dumps(body)


def _own_id(properties: Mapping[str, Value]) -> str:
    value = properties.get(_key_among(properties, ["id"]) or "id")
    return _text(value) if isinstance(value, str | int | float) else ""


def _date_among(
    properties: dict[str, Value], order: DateOrder | None, warnings: list[str], *, keep: bool
) -> datetime | None:
    """A document keeps the key, which its own program may need when the note is exported."""
    key = _key_among(properties, [*DATE_KEYS])
    if key is None or isinstance(properties[key], dict):
        return None
    try:
        # Notion writes a range with an arrow. Its end is then kept in the property.
        start, arrow, _ = _text(properties[key]).partition("→")
        moment = _moment(start.strip(), order)
    except NotADate as refusal:
        warnings.append(f"{key}: {refusal.message} The note is dated by its import.")
        return None
    except Invalid as refusal:
        raise Invalid.about(key, refusal.message) from None
    if not (keep or arrow):
        del properties[key]
    return moment


def _text(value: Value) -> str:
    if isinstance(value, dict):
        raise Invalid("Give plain text here, and put quotes around it if it starts with {.")
    if isinstance(value, list):
        return ", ".join(filter(None, map(_text, value)))
    if value is None:
        return ""
    return value.strip() if isinstance(value, str) else json.dumps(value)


def _items(value: Value, *, verbatim: bool) -> list[str]:
    """A list, or text that holds one. Unless `verbatim`, a tag loses the # that marks it."""
    if isinstance(value, list):
        items = [_text(item) for item in value]
    elif re.fullmatch(r"(?:\[\[.*?\]\][,; ]*)++", text := _text(value)) and text.endswith("]]"):
        items = re.split(r"\]\][,; ]*\[\[", text[2:-2], maxsplit=_MOST_ITEMS)
    else:
        is_list = text.startswith("[") and text.endswith("]") and not text.startswith("[[")
        inner = text[1:-1] if is_list else text
        parts = re.split(r"[,;|\n]|\s(?=#)", inner, maxsplit=_MOST_ITEMS)
        items = [item.strip().strip("\"'") for item in parts]
    return list(filter(None, items if verbatim else (item.removeprefix("#") for item in items)))


def _choice(choices: Mapping[str, T]) -> Callable[[str], T]:
    def convert(text: str) -> T:
        if keyword(text) not in choices:
            raise Invalid(f"{quoted(text)} is not one of: {', '.join(choices)}.")
        return choices[keyword(text)]

    return convert


def _boolean(text: str) -> bool:
    if keyword(text) not in BOOLEANS:
        raise Invalid(f"{quoted(text)} is neither true nor false.")
    return BOOLEANS[keyword(text)]


def _moment(text: str, order: DateOrder | None) -> datetime | None:
    return None if text.lower() in NO_DATE else read_moment(text, order)


def _uuid(text: str) -> UUID:
    try:
        return UUID(text)
    except ValueError:
        raise Invalid(f"{quoted(text)} is not a note's ID. Call an ID of your own 'id'.") from None


def _count(text: str) -> int:
    if not re.fullmatch(r"[0-9]{1,9}", text):
        raise Invalid(f"{quoted(text)} is not a whole number.")
    return int(text)
