"""Adds to a document's entry what its path and its text say: title, date, tags and source."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, time, tzinfo
from pathlib import PurePosixPath

from heartwood.errors import Invalid
from memory.notes.labels import MAX_TAG_CHARS, MAX_TAGS
from memory.notes.revisions import MAX_CHARS
from memory.text.keywords import label_key
from memory.text.paths import MARKDOWN, is_from_notion, plain_name
from memory.text.properties import PATH_KEY
from memory.transfer.entries import DATE_KEYS, ImportEntry, entry_from, format_1_entry
from memory.transfer.formats.inline_tags import tags_in
from memory.transfer.formats.moments import DateOrder, day_in_path, is_a_day, read_moment
from memory.transfer.formats.page_properties import notion_properties
from memory.transfer.formats.records import Record, plain_key

_LOGSEQ_BACKUP = re.compile(r"(?:^|/)logseq/(?:bak|version-files)/")
# Comments, badges, logos and anchors often come before a README's heading.
_PREAMBLE = re.compile(
    r"(?:\s++|<!--(?s:.*?)-->|%%(?s:.*?)%%|\[?!\[.*\]\(.*\)$|<(?!h1)[^<>]*+>|\(\S+\)=$"
    # MDX's imports, and reStructuredText's anchors and the line above its title.
    r"|import .* from .*$|\.\. _.*:$|={3,}$)*+",
    re.M,
)
_HEADING = re.compile(r"#[ \t]+(\S.*)|(\S.*)\n={3,}[ \t]*$|<h1\b[^<>]*>([^<>]+)</h1>", re.M)
_HEADING_END = re.compile(r" (?:#+|\{ ?#[\w-]+ ?\}|<!--.*-->)$")
_FIRST_HEADING = re.compile(r"# +(\S[^\r\n]{0,299})(?![^\r\n])")
OPENING_CHARS = 4000


def is_backup(path: str) -> bool:
    """Logseq keeps a page's earlier versions in the graph's own folder."""
    return bool(_LOGSEQ_BACKUP.search(path))


def document_entry(record: Record, path: str, order: DateOrder | None, zone: tzinfo) -> ImportEntry:
    """An export states all there is to say of its note, so nothing is added to one."""
    entry = entry_from(record, order)
    name = plain_name(PurePosixPath(path).name).strip()[: MAX_CHARS["title"]]
    entry.title = entry.title or _heading_of(entry.body) or name
    # A note cannot be empty, and a file with only properties is still a note.
    entry.body = entry.body if entry.body.strip() else entry.title
    if entry.note_id is None:
        _add_source(entry, path)
        _add_date(entry, record, path, order, zone)
        if is_from_notion(path):
            _add_notion_labels(entry, order)
        if path.lower().endswith(MARKDOWN):
            _add_tags(entry, tags_in(entry.body))
    return entry


def format_1_document(record: Record, path: str, order: DateOrder | None) -> ImportEntry | None:
    if (entry := format_1_entry(record, order)) and not entry.title:
        heading = _FIRST_HEADING.match(entry.body)
        entry.title = heading[1].strip() if heading else PurePosixPath(path).stem
    return entry


def _heading_of(body: str) -> str:
    opening = body[:OPENING_CHARS]
    preamble = _PREAMBLE.match(opening)
    heading = _HEADING.match(opening, preamble.end() if preamble else 0)
    title = next(filter(None, heading.groups())).strip() if heading else ""
    return _HEADING_END.sub("", title).strip() if len(title) <= MAX_CHARS["title"] else ""


def _add_source(entry: ImportEntry, path: str) -> None:
    """A clipping's own source is the better one to cite. Its path must still be found."""
    path = path[-MAX_CHARS["source"] :]
    if "source" not in entry.labels:
        entry.labels["source"] = entry.path = path
    elif "/" in path or plain_name(path) != entry.title:
        entry.properties.setdefault(PATH_KEY, path)


def _add_date(
    entry: ImportEntry, record: Record, path: str, order: DateOrder | None, zone: tzinfo
) -> None:
    """A daily note is about its day, whenever its file was created."""
    stated = {plain_key(key) for key, value in record.fields.items() if value}
    is_daily = is_a_day(plain_name(PurePosixPath(path).name))
    if "occurred_at" in entry.labels and (stated & {"occurredat", "date"} or not is_daily):
        return
    try:
        day = day_in_path(path, order)
    except Invalid as refusal:
        entry.warnings.append(f"Its name was not taken as its date. {refusal.message}")
        return
    if day:
        entry.labels["occurred_at"] = _start_of(day, zone)
        entry.warnings = [each for each in entry.warnings if "dated by its import" not in each]


def _start_of(day: date, zone: tzinfo) -> datetime:
    """In the member's zone, where their questions about that day are read too."""
    return datetime.combine(day, time(), zone).astimezone(UTC)


def _add_notion_labels(entry: ImportEntry, order: DateOrder | None) -> None:
    said = {plain_key(key): text for key, text in notion_properties(entry.body).items()}
    _add_tags(entry, [tag.strip() for tag in said.get("tags", "").split(",") if tag.strip()])
    for key in (*DATE_KEYS, "createdtime"):
        with suppress(Invalid):
            # A range starts before its arrow.
            moment = read_moment(said.get(key, "").partition("→")[0], order)
            entry.labels.setdefault("occurred_at", moment)


def _add_tags(entry: ImportEntry, found: list[str]) -> None:
    """Those that do not fit are still found as words, so they are no reason to refuse the note."""
    stated = list(entry.labels.get("tags", []))
    known = set(map(label_key, stated))
    spellings = {label_key(tag): tag for tag in reversed(found) if len(tag) <= MAX_TAG_CHARS}
    new = [tag for tag in found if spellings.get(key := label_key(tag)) == tag and key not in known]
    room = max(MAX_TAGS - len(stated), 0)
    if len(new) > room:
        entry.warnings.append(f"A note has at most {MAX_TAGS} tags. The others are only text.")
    if new:
        entry.labels["tags"] = stated + new[:room]
