"""What a document's path and text say about its note."""

from uuid import uuid4

import pytest

from memory.transfer.formats.moments import DateOrder
from memory.transfer.options import Options
from memory.transfer.report import ImportReport
from memory.transfer.sources import Source
from tests.memory.transfer.support import read_entries

pytestmark = pytest.mark.any_database

NOTION_ID = "0123456789abcdef0123456789abcdef"


def entry_of(text, path="Page.md", **options):
    source = Source(path, path, lambda most: text.encode())
    (entry,) = read_entries(
        [source], user_id=uuid4(), options=Options(**options), report=ImportReport()
    )
    return entry


@pytest.mark.parametrize(
    ("path", "text", "title"),
    [
        ("README.md", "<!-- markdownlint-disable\n# no -->\n\n# Ledger\nText", "Ledger"),
        (
            "README.md",
            '[![CI](a.svg)](b)\n<p align="center"><img src="a"></p>\n# Ledger #',
            "Ledger",
        ),
        ("README.md", "Ledger\n======\n\nText", "Ledger"),
        ("README.md", '<div>\n<h1 align="center">Ledger</h1>\n</div>', "Ledger"),
        ("a.md", "%% draft %%\n# C# {#intro}", "C#"),
        ("a.md", "Text first.\n\n# Later", "a"),
        ("a.md", "<!-- never closed\n# Heading", "a"),
        ("pages/ops___on-call%3F.md", "- Text", "ops/on-call?"),
        ("20%ad 100%.md", "Text", "20%ad 100%"),
        ("a%00b.md", "Text", "a%00b"),
        (f"Offsite {NOTION_ID}.md", "Text", "Offsite"),
        ("a.md", "- title:: Rota\n  type:: list\n- Text", "Rota"),
    ],
)
def test_titles(path, text, title):
    assert entry_of(text, path).title == title


@pytest.mark.parametrize(
    ("path", "head", "day"),
    [
        *(
            (f"{name}.md", "", "2026-03-04")
            for name in (
                *("2026-03-04", "2026_03_04", "2026.3.4", "20260304", "202603041530 Idea"),
                *("04.03.2026", "Mar 4th, 2026", "4 March 2026", "2026年3月4日", "2026/03/04"),
                *("2026/03-March/04", "Standup 2026-03-04", "_posts/2026-03-04-hello"),
            )
        ),
        ("25-03-2026.md", "", "2026-03-25"),
        ("2026-03-04 Wednesday.md", "created: 2026-09-09", "2026-03-04"),
        ("2026-03-04.md", "date: {{date}}", "2026-03-04"),
        ("2026-03-04.md", "date: 2026-09-09", "2026-09-09"),
        ("Plan for 2026-03-04.md", "created: 2026-02-01", "2026-02-01"),
        *(
            (f"{name}.md", "", None)
            for name in ("2026-03", "2026-W10", "2026-13-45", "Order 20260304", "v2026.3.4")
        ),
        ("CVE-2026-1234.md", "", None),
    ],
)
def test_dates_in_names(path, head, day):
    entry = entry_of(f"---\n{head}\n---\nText", path)

    moment = entry.labels.get("occurred_at")
    assert (moment and moment.date().isoformat(), entry.warnings) == (day, [])


def test_an_unclear_date_in_a_name_is_not_guessed():
    entry = entry_of("Text", "04-03-2026.md")

    assert "occurred_at" not in entry.labels
    assert "choose a date order" in entry.warnings[0]
    chosen = entry_of("Text", "04-03-2026.md", date_order=DateOrder.MONTH_FIRST)
    assert chosen.labels["occurred_at"].month == 4


@pytest.mark.parametrize(
    ("text", "tags"),
    [
        (
            "#ops, #db/postgres. #Ops #日本語 #café #0🌲",
            ["ops", "db/postgres", "日本語", "café", "0🌲"],
        ),
        ("- #ops\n\t- deep #[[on call]]\n\n\t\t- #db", ["ops", "on call", "db"]),
        ("# Title\n## Part\nFix #12, our #1st, in C# at a.com/#top, colour #ff0000 [a](#b)", []),
        ("`a #no` <!-- #no\n--> [[Page #no]] <a href='x #no'> \\#no #yes", ["yes"]),
        ("```c\n#include\n```\n- ```\n  #no\n  ```\n\nText\n\n    #define\n\n#yes", ["yes"]),
        ("---\ntags:\n- #ops\n- db\n---\n#OPS #new", ["ops", "db", "new"]),
        ("---\ntags: [#ops, #db]\n---\nText", ["ops", "db"]),
        ("---\ntags: ['[[On call]]']\n---\nText", ["On call"]),
        ("tags:: [[a b]], c, [[d]]\n\n- Text", ["a b", "c", "d"]),
        (f"---\nnote_id: {uuid4()}\n---\nAn export's #text", []),
    ],
    ids=range(10),
)
def test_tags(text, tags):
    assert entry_of(text).labels.get("tags", []) == tags


def test_too_many_tags_do_not_cost_the_note():
    entry = entry_of(" ".join(f"#tag{number}" for number in range(60)) + " #" + "x" * 200)

    assert (len(entry.labels["tags"]), len(entry.warnings)) == (50, 1)


@pytest.mark.parametrize(
    ("text", "properties", "body"),
    [
        ("type:: [[Tool]]\ndone:: true\n\n- a:: b", {"type": "[[Tool]]", "done": True}, "- a:: b"),
        ("rating:: 7", {"rating": 7}, "Page"),
        ("a:: 1\na:: 2\n\nText", {}, "a:: 1\na:: 2\n\nText"),
        ("std::vector grows", {}, "std::vector grows"),
        (
            "---\nchannel: #ops\nlist: #a remark\n- b\n---\nA",
            {"channel": "#ops", "list": ["b"]},
            "A",
        ),
        ("---\ntext: |\n  - #kept\n---\nA", {"text": "- #kept\n"}, "A"),
        ("---\nsubject: {to: me}\nsource: [1]\n---\nA", {"subject": {"to": "me"}}, "A"),
        ("---\ntags: [people]\n---\n", {}, "Page"),
    ],
    ids=range(8),
)
def test_properties(text, properties, body):
    entry = entry_of(text)

    assert (entry.properties, entry.body) == (properties, body)


def test_a_notion_page_gives_its_tags_and_date():
    text = "# Offsite\n\nTags: Travel, Team\nCreated: March 4, 2026 10:00 AM\n\nBring boots."

    entry = entry_of(text, f"Offsite {NOTION_ID}.md")

    assert (entry.labels["tags"], entry.labels["occurred_at"].hour) == (["Travel", "Team"], 10)
    assert entry.body == text


def test_a_doubtful_protected_is_mentioned():
    entry = entry_of("---\nprotected: by law\n---\nText")

    assert entry.properties == {"protected": "by law"}
    assert "not protected" in entry.warnings[0]
