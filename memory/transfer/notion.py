"""Notion exports a database's row up to three times: in a view, in the whole table, as a page."""

import re
from collections import Counter, defaultdict

from memory.text.paths import is_from_notion, plain_path
from memory.text.properties import in_words
from memory.transfer.entries import ImportEntry
from memory.transfer.report import ImportReport, Result

_TABLE = re.compile(r"(.* [0-9a-f]{32})(_all)?\.csv")
# A relation's path starts from the file that it stands in.
_PATH = re.compile(r"\(\S+\.(?:md|csv)\)")
_WORD = re.compile(r"\w+")
# More rows of one name are all kept, so that comparing them stays cheap.
MOST_NAMESAKES = 20


def without_told_rows(entries: list[ImportEntry], report: ImportReport) -> list[ImportEntry]:
    """A row is left out only if its page, or its row of the whole table, says all that it does."""
    fuller = defaultdict(list)
    for entry in entries:
        if is_from_notion(entry.file):
            fuller[plain_path(entry.file.rpartition("/")[0]), entry.title].append(entry)
        elif (table := _TABLE.fullmatch(entry.file)) and table[2]:
            fuller[plain_path(table[1]), entry.title].append(entry)

    kept, told = [], Counter[str]()
    for entry in entries:
        table = _TABLE.fullmatch(entry.file)
        others = fuller[plain_path(table[1]), entry.title][:MOST_NAMESAKES] if table else []
        if any(each.file != entry.file and _tells(each, entry) for each in others):
            told[entry.file] += 1
            report.add(Result.SKIPPED)
        else:
            kept.append(entry)
    for name, count in told.items():
        report.warn(
            name, f"Rows skipped, since a page or the whole table says the same: {count:,}."
        )
    return kept


def _tells(other: ImportEntry, row: ImportEntry) -> bool:
    # A page has its name as a heading, and not after the name of its column.
    lines = (line for line in row.body.split("\n") if line.partition(": ")[2] != row.title)
    return _words("\n".join(lines), row) <= _words(other.body, other) and all(
        other.labels.get(name) == label for name, label in row.labels.items()
    )


def _words(text: str, entry: ImportEntry) -> set[str]:
    return set(_WORD.findall(_PATH.sub("", f"{text} {in_words(entry.properties)}")))
