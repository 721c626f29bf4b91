"""Files as people really save them are read like clean ones, or refused with the cause."""

import codecs
import io
import json
import re
import unicodedata
from datetime import UTC, datetime
from uuid import uuid4

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from heartwood.classification import Level
from heartwood.errors import Invalid
from memory.transfer.file_names import FileNames
from memory.transfer.formats.front_matter import read_document, write_document
from memory.transfer.formats.moments import DateOrder, read_moment
from memory.transfer.options import Options
from memory.transfer.report import ImportReport
from memory.transfer.sources import sources_among
from tests.memory.transfer.support import read_entries

pytestmark = pytest.mark.any_database

BODY = "Zoë’s café costs 12 €, a “fair” price.\nGröße: small"
MARKDOWN = f"""---
title: Café
tags: [food, office]
classification: confidential
occurred_at: 2026-03-25
---
{BODY}
"""
HEADER = "title,body,tags,classification,occurred_at"
ROW = f'Café,"{BODY}","food,office",confidential,2026-03-25'
CSV = f"{HEADER}\n{ROW}\n"
FIELDS = {
    "title": "Café",
    "body": BODY,
    "tags": ["food", "office"],
    "classification": "confidential",
    "occurred_at": "2026-03-25",
}
JSON_LINE = json.dumps(FIELDS, ensure_ascii=False) + "\n"


def read(name, content, **options):
    data = content if isinstance(content, bytes) else content.encode()
    report = ImportReport()
    sources = sources_among([(name, io.BytesIO(data))])
    entries = read_entries(sources, user_id=uuid4(), options=Options(**options), report=report)
    return entries, [f"{notice.where}: {notice.message}" for notice in report.notices]


def only(name, content, **options):
    entries, problems = read(name, content, **options)
    assert (len(entries), problems) == (1, [])
    return entries[0]


def assert_is_the_sample(entry):
    assert (entry.title, entry.body, entry.properties) == ("Café", BODY, {})
    assert entry.labels.pop("source", None) == (entry.file if entry.where == entry.file else None)
    assert entry.labels == {
        "tags": ["food", "office"],
        "classification": Level.CONFIDENTIAL,
        "occurred_at": datetime(2026, 3, 25, tzinfo=UTC),
    }


SAVED = {
    "clean": str.encode,
    "BOM": lambda text: text.encode("utf-8-sig"),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "CR": lambda text: text.replace("\n", "\r").encode(),
    "UTF-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "UTF-16 big-endian": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
    "UTF-16 unmarked": lambda text: text.encode("utf-16-le"),
    "Windows-1252": lambda text: text.encode("cp1252"),
    "blank lines": lambda text: f"\n{text}\n \n".encode(),
    "no final newline": lambda text: text.rstrip().encode(),
}


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize(
    ("name", "text"),
    [("a.md", MARKDOWN), ("a.TXT", MARKDOWN), ("a.csv", CSV), ("a.jsonl", JSON_LINE)],
    ids=["md", "txt", "csv", "jsonl"],
)
def test_every_format_in_every_encoding(name, text, saved):
    (entry,), notices = read(name, SAVED[saved](text))

    assert_is_the_sample(entry)
    is_assumed = saved in ("Windows-1252", "UTF-16 unmarked")
    assert ["It was assumed to be" in each for each in notices] == [True] * is_assumed


def test_an_assumed_encoding_is_reported_with_a_word_that_shows_whether_it_is_right():
    czech = "Příští schůzka".encode("cp1250")

    _, (notice,) = read("a.txt", czech)

    assert notice.startswith("a.txt: It was assumed to be Windows-1252, as in 'Pøíští'.")
    assert only("a.txt", czech, encoding="cp1250").body == "Příští schůzka"


@pytest.mark.parametrize(
    "text",
    ["Café", "£5", "50°", "x²+y²", "Hyvää päivää", "Ação é não", "kundÄrende", "“Hello” there"],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-16-be", "utf-32", "cp1252"])
def test_a_short_file_is_not_misread(text, encoding):
    (entry,), _ = read("a.txt", text.encode(encoding))

    assert entry.body == text


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", f'{HEADER.replace(",", ";")}\nCafé;"{BODY}";food,office;confidential;25.03.2026'),
        (
            "a.csv",
            f'sep=|\n{HEADER.replace(",", "|")}\nCafé|"{BODY}"|food;office|confidential|3/25/26',
        ),
        ("a.csv", f"{CSV},,,,\n{HEADER}\n"),
        ("a.csv", f"Title, Content , TAGS,Classification,Date,\n{ROW},\n"),
        ("a.csv", f"```csv\n{CSV}```\n"),
        ("a.csv", CSV.replace("occurred_at", "Occurred At").replace("confid", " CONFID")),
        ("a.jsonl", f"// Exported\n{JSON_LINE}"),
        ("a.jsonl", json.dumps(FIELDS | {"tags": "food, office", "kind": None})),
        ("a.json", json.dumps([FIELDS], indent=2)),
        ("a.md", MARKDOWN.replace("[food, office]", "#food #office")),
        ("a.md", MARKDOWN.replace("[food, office]", "\n\t- food\n\t- '#office'")),
        ("a.md", MARKDOWN.replace("classification: confidential", "Classification:Confidential.")),
        ("a.md", MARKDOWN.replace("---\n", "--- \n# A comment\n", 1)),
    ],
    ids=range(13),
)
def test_other_spellings(name, text):
    assert_is_the_sample(only(name, text))


@pytest.mark.parametrize(
    "title",
    ["2026-01-05", "Retry: policy", "1.10", "no", "007", "Fix #12", "[WIP] Plan", "*Bold*", "!x y"],
)
def test_front_matter_keeps_its_spelling(title):
    entry = only("a.md", f"\ufeff---\r\ntitle: {title}\r\ntags: [no, 1.10]\r\n---\r\nText\r\n")

    assert (entry.title, entry.labels["tags"], entry.body) == (title, ["no", "1.10"], "Text")


def test_other_keys_are_kept_as_they_are():
    head = "version: 1.10\ndraft: true\ncode: '7'\ncreated: 2026-01-05\nby:\n  name: Zoë\n  age: 30"

    entry = only("a.md", f"---\n{head}\n---\nText")

    assert entry.labels == {"occurred_at": datetime(2026, 1, 5, tzinfo=UTC), "source": "a.md"}
    assert entry.properties == {
        "version": "1.10",
        "draft": True,
        "code": "7",
        "created": "2026-01-05",
        "by": {"name": "Zoë", "age": 30},
    }


@pytest.mark.parametrize(
    ("text", "title", "body"),
    [
        ("Plain text", "My note", "Plain text"),
        ("\n# Heading\nText", "Heading", "# Heading\nText"),
        ("---\n---\n    indented", "My note", "    indented"),
        ("---\nA rule, then text.\n---\nMore", "My note", "---\nA rule, then text.\n---\nMore"),
    ],
)
def test_a_document_without_labels(text, title, body):
    entry = only("My note.md", text)

    assert (entry.title, entry.body) == (title, body)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.md", "---\ntitle: A\nText", "does not end"),
        ("a.md", "---\ntags: [a, b\n---\nText", "cannot be read at 'tags: [a, b'"),
        ("a.md", "---\nstray words\nclassification: restricted\n---\nText", "'stray words'"),
        ("a.md", "---\ntitle: A\ntitle: B\n---\nText", "'title' twice"),
        ("a.md", "---\nclasification: restricted\n---\nText", "Did you mean classification?"),
        ("a.md", "---\nclassification: secret\n---\nText", "not one of: public, internal"),
        ("a.md", "---\npersonal_data: maybe\n---\nText", "neither true nor false"),
        ("a.md", "---\ndate: 01/02/2026\n---\nText", "date: '01/02/2026' may have the day or"),
        ("a.md", "---\na:\n  - &x [1]\n  - [*x, *x]\n---\nText", "cannot be read"),
        ("a.md", "---\na:\n  " + "[" * 50_000 + "\n---\nText", "cannot be read"),
        ("a.txt", "Привет, как дела".encode("cp1251"), "name its encoding"),
        ("a.txt", "Größe der Tür".encode("mac_roman"), "name its encoding"),
        ("a.txt", "Größe\nß".encode() + b"\xff", "damaged or in another encoding near line 2"),
        ("a.txt", "Deploy → prod ✓".encode() + b"\x92", "damaged"),
        ("a.txt", b"PK\x03\x04\x00\x00\x00\x00", "NUL character"),
        ("a.csv", "name,clasification\nZoë,restricted", "Did you mean classification?"),
        ("a.csv", "body,tags,tags\nA,b,c", "two columns named 'tags'"),
        ("a.csv", "body,date\nA,45963", "line 2: date: '45963' looks like a spreadsheet's"),
        ("a.csv", "body,tags,classification\nCut short,ops", "line 2: It has 2 cells"),
        ("a.csv", 'body,tags\n"Never closed,a\nB,b', "the rest of the file was not read"),
        ("a.jsonl", '{"body": "A",}', "remove the comma before }"),
        ("a.jsonl", '{"body": "A", "body": "B"}', "'body' twice"),
        ("a.jsonl", '{"a":' * 50_000, "nested too deeply"),
        ("a.jsonl", '{"message": "A"}', "no text under body"),
    ],
    ids=range(24),
)
def test_a_bad_file_is_reported_with_its_name_and_cause(name, content, cause):
    entries, (problem,) = read(name, content)

    assert entries == []
    assert problem.startswith(name)
    assert cause in problem


def test_a_bad_row_stops_no_other():
    long = "word " * 5000
    lines = f'{{"body": "A"}}\n{{"body": "cut\n"text"\n{{"body": "{long}"}}\n'
    rows = 'body,classification\n"A\nB",public\nC,with,commas\nD,other\n"E"x,public\nF,internal\n'

    entries, problems = read("a.jsonl", lines)
    assert [entry.body for entry in entries] == ["A", long]
    assert [problem[:15] for problem in problems] == ["a.jsonl, line 2", "a.jsonl, line 3"]
    entries, problems = read("a.csv", rows)
    assert [entry.body for entry in entries] == ["A\nB", "F"]
    assert [problem[:13] for problem in problems] == [f"a.csv, line {n}" for n in (4, 5, 6)]


def test_a_single_column_keeps_its_commas():
    assert only("a.csv", "text\nOne, two; three").body == "One, two; three"


def test_an_encoding_may_be_named_for_the_files_that_need_it():
    assert only("a.txt", "Привет".encode("cp1251"), encoding="cp1251").body == "Привет"
    assert only("a.txt", "Привет".encode(), encoding="cp1251").body == "Привет"
    assert read("a.txt", "Привет".encode("utf-8-sig") + b"\xff", encoding="cp1251")[0] == []


def test_one_clear_date_settles_the_order_of_its_file():
    def months(*dates, **options):
        entries, _ = read("a.csv", "body,date\n" + "".join(f"A,{d}\n" for d in dates), **options)
        return [entry.labels["occurred_at"].month for entry in entries]

    assert months("01/02/2026", "25/03/2026") == [2, 3]
    assert months("01/02/2026", "03/25/2026") == [1, 3]
    assert months("01/02/2026", "25/03/2026", "04/25/2026") == [3, 4]
    assert months("01/02/2026", date_order=DateOrder.MONTH_FIRST) == [1]


@pytest.mark.parametrize(
    ("text", "utc"),
    [
        ("2026-03-01T23:30-08:00", "2026-03-02T07:30"),
        ("2026-03-01 14:30:00 UTC", "2026-03-01T14:30"),
        ("2026-03-01 14:30 GMT+2", "2026-03-01T12:30"),
        ("2026-03-01 14.30", "2026-03-01T14:30"),
        ("1 Mar 70", "1970-03-01T00:00"),
        ("2026/3/1", "2026-03-01T00:00"),
        ("2026年3月1日", "2026-03-01T00:00"),
        ("01.03.2026 14:30", "2026-03-01T14:30"),
        ("3/25/2026 2:30 PM", "2026-03-25T14:30"),
        ("March 1st, 2026", "2026-03-01T00:00"),
        ("01-Mar-2026", "2026-03-01T00:00"),
        ("Sun, 01 Mar 2026 14:30:00 CET", "2026-03-01T13:30"),
        ("[[2026-03-01]]", "2026-03-01T00:00"),
        ("1772375400", "2026-03-01T14:30"),
        ("1772375400000", "2026-03-01T14:30"),
    ],
)
def test_date_spellings(text, utc):
    assert read_moment(text, None) == datetime.fromisoformat(f"{utc}Z")


@pytest.mark.parametrize(
    "text",
    [
        *("March 2026", "1 March", "2026", "Monday", "31/02/2026", "26-03-01", "9999-01-01"),
        *("1 March 2026 14:30 IST", "2026-03-01 14:30 +99:00", "45/01/02"),
    ],
)
def test_a_date_is_never_guessed(text):
    with pytest.raises(Invalid):
        read_moment(text, None)


TRICKY = st.sampled_from(
    [
        "---",
        "...",
        "\n",
        "\r",
        "\x85",
        "\u2028",
        " #",
        ": ",
        "- ",
        "? ",
        "'",
        '"',
        "\t",
        "1.10",
        "no",
    ]
)
TEXTS = st.lists(TRICKY | st.text(max_size=4), max_size=5).map("".join)
VALUES = st.recursive(
    TEXTS | st.booleans() | st.none() | st.integers(-(10**17), 10**17) | st.just(1.5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXTS, inner, max_size=3),
    max_leaves=5,
)


@settings(max_examples=200)
@given(TEXTS, st.dictionaries(TEXTS, VALUES, max_size=3), TEXTS)
def test_any_document_that_is_written_reads_back_the_same(title, others, body):
    fields = {"title": title, **others, "note_id": str(uuid4())}

    text = write_document(fields, body)

    document = read_document(text)
    assert (document.fields, document.body) == (fields, body)
    assert yaml.safe_load(text.removesuffix(f"---\n{body}\n")) == fields


@settings(max_examples=200)
@given(st.sampled_from([("a.md", MARKDOWN), ("a.csv", CSV), ("a.jsonl", JSON_LINE)]), st.data())
def test_no_damaged_file_goes_unmentioned(sample, data):
    name, content = sample[0], sample[1].encode()
    start = data.draw(st.integers(0, len(content)))
    noise = data.draw(st.binary(max_size=3) | TRICKY.map(str.encode))

    entries, problems = read(name, content[:start] + noise + content[start + len(noise) :])

    assert entries or problems


@given(st.lists(TEXTS | st.sampled_from(["CON", "nul.txt", "a", "A", "a (2)", "é", "e\u0301"])))
def test_file_names_are_safe_and_distinct(titles):
    names = FileNames()

    given_out = [names.for_title(title) for title in [*titles, "../../etc/passwd", "語" * 300]]

    folded = {unicodedata.normalize("NFD", name).casefold() for name in given_out}
    assert len(folded) == len(given_out)
    for name in given_out:
        assert re.fullmatch(r'[^ .\-][^<>:"/\\|?*\x00-\x1f]*\.md', name)
        assert name.split(".")[0].upper() not in ("CON", "NUL")
        assert len(name.encode()) <= 120
