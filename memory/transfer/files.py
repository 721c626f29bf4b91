"""Reads an import's files into entries. A bad file or row is reported, and stops no other."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from uuid import UUID

from heartwood.errors import Invalid, TooLarge
from memory.notes.revisions import check_size
from memory.text.json_size import MAX_VALUES
from memory.text.paths import DOCUMENTS
from memory.transfer.columns import Columns, same_column
from memory.transfer.documents import document_entry, format_1_document, is_backup
from memory.transfer.entries import (
    KNOWN_KEYS,
    ImportEntry,
    dates_in,
    entry_from,
    format_1_entry,
    key_of,
)
from memory.transfer.formats.encodings import check_encoding, decode
from memory.transfer.formats.front_matter import read_document
from memory.transfer.formats.json_lines import read_json_lines
from memory.transfer.formats.moments import DateOrder, order_shown_by
from memory.transfer.formats.records import BadRow, Record, count_values, quoted
from memory.transfer.formats.tables import Table, read_table
from memory.transfer.memories import Holds, as_notes, held_by, is_mem0_table
from memory.transfer.notion import without_told_rows
from memory.transfer.options import Options
from memory.transfer.report import ImportReport, Result
from memory.transfer.sources import MIB, Source
from memory.transfer.threads import Threads

JSON_LINES = (".jsonl", ".ndjson")
TABLES = (".csv", ".tsv")
SUFFIXES = (*DOCUMENTS, *JSON_LINES, *TABLES)

# Room for a note of the largest size in UTF-32, with its front matter.
MAX_DOCUMENT_BYTES = 5 * MIB
MAX_TABLE_BYTES = 1024 * MIB
VALUES_A_NOTE = 100
TURNS_A_PORTION = 2000
CHARS_A_PORTION = 4 * MIB

_WORD_BEYOND_ASCII = re.compile(r"(?<!\S)[!-~]*+[^\x00-\x7f\s]\S*")


class _Room:
    """An import is held in memory, where a small value takes far more than in its file."""

    def __init__(self, max_notes: int) -> None:
        self._max_notes = max_notes
        self.max_values = max(VALUES_A_NOTE * max_notes, MAX_VALUES)
        self._notes = self._values = 0

    def take(self, record: Record | BadRow) -> Record | BadRow:
        self.count(values=count_values(record.fields) if isinstance(record, Record) else 0)
        return record

    def count(self, *, notes: int = 1, values: int = 0) -> None:
        self._notes += notes
        self._values += values
        if self._notes > self._max_notes:
            raise TooLarge(
                f"Nothing was imported. Import at most {self._max_notes:,} notes at a time."
            )
        if self._values > self.max_values:
            raise TooLarge(
                f"Nothing was imported. Import at most {self.max_values:,} values at a time."
            )


def read_portions(
    sources: Iterable[Source], *, user_id: UUID, options: Options, report: ImportReport
) -> Iterator[list[ImportEntry]]:
    """An import stores or previews each portion, and lets go of it, before it asks for the next.

    Conversations come a few at a time. Documents and rows make one portion, the last, since any
    of them may repeat or supersede another.
    """
    if options.encoding:
        check_encoding(options.encoding)
    entries: list[ImportEntry] = []
    room = _Room(options.max_notes)
    threads = Threads(user_id, report, count=room.count)
    try:
        for source in sources:
            holds = held_by(source)
            if holds is Holds.CHATS:
                yield from _in_portions(threads.entries_in(source))
            elif source.suffix not in SUFFIXES and not (source.chosen or holds):
                report.other_files.append(source.name)
            elif is_backup(source.name):
                report.add(Result.SKIPPED, source.name, "It is Logseq's backup of a page.")
            else:
                entries += _read_file(source, room, user_id, options, report)
        _check_chosen_columns(options, report)
    except (Invalid, TooLarge) as refusal:
        if not report.written:
            raise
        cause = refusal.message.removeprefix("Nothing was imported. ")
        raise type(refusal)(f"It stopped after {report.written:,} notes. {cause}") from None

    entries = without_told_rows(list(_without_repeats(entries, report)), report)
    for entry in entries:
        report.other_keys.update(entry.properties.keys())
        report.undated += "occurred_at" not in entry.labels
    # An export's notes go back in the order written. Any that were added to it follow.
    yield sorted(entries, key=lambda entry: (not entry.note_order, entry.note_order))


def _in_portions(turns: Iterable[ImportEntry]) -> Iterator[list[ImportEntry]]:
    portion, chars = [], 0
    for turn in turns:
        portion.append(turn)
        chars += len(turn.body)
        if len(portion) >= TURNS_A_PORTION or chars >= CHARS_A_PORTION:
            yield portion
            portion, chars = [], 0
    if portion:
        yield portion


def _read_file(
    source: Source, room: _Room, user_id: UUID, options: Options, report: ImportReport
) -> Iterable[ImportEntry]:
    try:
        text = _text_of(source, options, report)
        table = _table_in(source, text, options, report)
        found = table.rows if table else _records_in(source, text, room)
        records = [room.take(each) for each in found]
    except Invalid as refusal:
        report.add(Result.FAILED, source.name, refusal.message)
        return []
    except OSError as error:
        report.add(Result.FAILED, source.name, f"It cannot be read: {error.strerror}.")
        return []
    if table and not is_mem0_table(table):
        columns = _columns_of(table, records, options, report)
    else:
        columns, rows, records = None, records, []
        for record in as_notes(rows, source.name, report):
            records.append(record)
            room.count(notes=len(records) > len(rows))  # A row may hold many.
    if not records:
        report.add(Result.SKIPPED, source.name, "It holds no note.")
    return _entries_in(source, records, columns, user_id, options, report)


def _text_of(source: Source, options: Options, report: ImportReport) -> str:
    if source.suffix not in (*SUFFIXES, ".json"):
        source.read(0)  # A bad archive or a closed folder has a better cause to give.
        raise Invalid(f"Its type is not one that holds notes. Use {', '.join(SUFFIXES)} or .zip.")
    most = MAX_DOCUMENT_BYTES if source.suffix in DOCUMENTS else MAX_TABLE_BYTES
    data = source.read(most + 1)
    if len(data) > most:
        raise Invalid("It is too large. A note may hold 1 MiB, and a file of rows 1 GiB.")
    text, assumed = decode(data, options.encoding)
    if assumed:
        report.assumed_encodings[assumed] += 1
        word = _WORD_BEYOND_ASCII.search(text)
        sample = f", as in {quoted(word[0])}" if word else ""
        advice = "If that is wrong, name its encoding or save it as UTF-8."
        report.warn(source.name, f"It was assumed to be {assumed}{sample}. {advice}")
    return text


def _table_in(source: Source, text: str, options: Options, report: ImportReport) -> Table | None:
    if source.suffix not in TABLES or not text.strip():
        return None
    table = read_table(
        text, KNOWN_KEYS, is_tsv=source.suffix == ".tsv", first_row=options.first_row
    )
    if table.doubt:
        report.warn(source.name, table.doubt)
    if table.caption:
        report.warn(
            source.name, f"What stands above its header is left out: {quoted(table.caption)}."
        )
    return table


def _columns_of(
    table: Table, records: list[Record | BadRow], options: Options, report: ImportReport
) -> Columns:
    rows = [each for each in records if isinstance(each, Record)]
    columns = Columns(table, rows, text=options.text_columns, title=options.title_column)
    report.columns.update(columns.names)
    return columns


def _check_chosen_columns(options: Options, report: ImportReport) -> None:
    if report.counts[Result.FAILED] and not report.columns:
        return  # Why no table could be read matters more.
    for name in filter(None, [*options.text_columns, options.title_column]):
        if not any(same_column(name, each) for each in report.columns):
            known = ", ".join(map(quoted, list(report.columns)[:30])) or "none"
            raise Invalid(
                f"Nothing was imported. No table has a column {quoted(name)}. There are: {known}."
            )


def _records_in(source: Source, text: str, room: _Room) -> Iterator[Record | BadRow]:
    if not text.strip():
        return
    if source.suffix not in DOCUMENTS:
        yield from read_json_lines(text, room.max_values)
    elif (document := read_document(text)).fields or (document.body or "").strip():
        yield document


def _entries_in(
    source: Source,
    records: list[Record | BadRow],
    columns: Columns | None,
    user_id: UUID,
    options: Options,
    report: ImportReport,
) -> Iterator[ImportEntry]:
    order = options.date_order or order_shown_by(
        text for record in records if isinstance(record, Record) for text in dates_in(record)
    )
    alike: Counter[str] = Counter()
    inner_name = source.name.removeprefix(source.wrapper)
    for record in records:
        part = record.name or f"line {record.line}"
        where = f"{source.name}, {part}" if record.line else source.name
        if isinstance(record, BadRow):
            report.add(Result.SKIPPED if record.is_skipped else Result.FAILED, where, record.cause)
            continue
        try:
            entry, former = _readings(source, record, columns, order, options)
            check_size(entry.body)
        except (Invalid, TooLarge) as refusal:
            report.add(Result.FAILED, where, refusal.message)
            continue

        row = former_row = _row_key(former or entry) if record.line else ""
        if columns and not (entry.note_id or entry.own_id) and (key := columns.key(record)):
            row = key_of("cells", key, *_context(former or entry))
        elif columns:
            # A column of whole numbers comes back from pandas as 1.0, 2.0 and so on.
            row = re.sub(r"^(id [0-9]+)\.0$", r"\1", row)
        alike.update({row, former_row})
        entry.file, entry.where, entry.bundle = source.name, where, source.bundle
        entry.owner = record.owner
        entry.place = key_of(user_id, source.address, entry.note_id, row, alike[row])
        entry.inner_place = key_of(user_id, inner_name, entry.note_id, row, alike[row])
        if record.lasting_key:
            entry.place = entry.inner_place = key_of(user_id, record.lasting_key)
            entry.is_known_anywhere = True
        if former and (former_row, _says(former)) != (row, _says(entry)):
            parts = (entry.note_id, former_row, alike[former_row])
            former.place, entry.former = key_of(user_id, source.address, *parts), former
        yield entry


def _readings(
    source: Source,
    record: Record,
    columns: Columns | None,
    order: DateOrder | None,
    options: Options,
) -> tuple[ImportEntry, ImportEntry | None]:
    """Today's, and the first release's."""
    if columns:
        return columns.entry(record, order), columns.text_only_entry(record, order)
    if record.line:
        return entry_from(record, order), format_1_entry(record, order)
    entry = document_entry(record, source.name, order, options.zone)
    return entry, format_1_document(record, source.name, order)


def _row_key(entry: ImportEntry) -> str:
    """Rows move, so one is known by its ID, or else by what it says."""
    if entry.note_id or entry.own_id:
        return f"id {entry.note_id or entry.own_id}"
    return key_of(entry.title, entry.body.split(), *_context(entry))


def _context(entry: ImportEntry) -> list[object]:
    return [entry.labels.get(name) for name in ("thread", "subject", "occurred_at")]


def _without_repeats(entries: list[ImportEntry], report: ImportReport) -> Iterator[ImportEntry]:
    """If files that claim one note differ, none is taken: either might be the copy."""
    claims: dict[object, list[ImportEntry]] = defaultdict(list)
    for entry in entries:
        claims[entry.note_id or entry.place].append(entry)
    for first, *others in claims.values():
        rival = next((each for each in others if _says(each) != _says(first)), None)
        if rival is None:
            yield first
            for copy in others:
                report.add(Result.SKIPPED, copy.where, f"It is a copy of {first.where}.")
            continue
        for entry in (first, *others):
            other = rival if entry is first else first
            cause = "Another file has the same name. Rename one."
            if entry.note_id:
                cause = (
                    f"It has the same note_id as {other.where}. Remove that key from the new one."
                )
            elif entry.is_known_anywhere:
                cause = f"It has the same id as {other.where}. Import only the newer one."
            report.add(Result.FAILED, entry.where, cause)


def _says(entry: ImportEntry) -> tuple[object, ...]:
    return (
        entry.title,
        entry.body,
        entry.note_class,
        entry.labels,
        entry.supersedes,
        entry.properties,
    )
