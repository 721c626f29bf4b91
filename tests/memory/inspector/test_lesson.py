import json
from pathlib import Path

import pytest

from audit.models import Entry
from memory.console.inspector.lesson import TOUR
from memory.inspector.lesson import Grade, answer_from, inspect_lesson, the_lesson
from memory.models import Note

pytestmark = pytest.mark.any_database

URL = "/console/inspector/lesson/"
CASES = json.loads(Path(__file__).with_name("lesson-cases.json").read_text())


def run(client, **changes):
    settings = the_lesson().opening_settings | changes
    sent = {name: value for name, value in settings.items() if value not in (None, False)}
    return client.post(URL, sent | {"asker": settings["tenant"]})


@pytest.mark.parametrize("case", CASES, ids=lambda case: json.dumps(case["settings"]))
def test_each_case(owner, case):
    response = run(owner.console(), **case["settings"])

    board = response.context["run"]["board"]
    answer = answer_from(board)
    details = {row.title: row.detail for row in board.rows}
    assert [row.title for row in board.tray] == case["context"]
    assert (board.outcome.words, board.needed_in_context) == (case["words"], case["support"])
    assert (answer.limit, answer.grade) == (case["answer"], case["verdict"])
    assert {name: details[name] for name in case["dropped"]} == case["dropped"]
    assert len(details) == len(board.rows) == 8
    for text in (f"<h2>{case['verdict'].capitalize()}</h2>", *case["dropped"].values()):
        assert text in response.text

    tenant = response.context["form"].cleaned_data["asker"]
    for row in board.missed:
        assert row.title in [r.title for r in inspect_lesson(tenant=tenant, question=row.fix).tray]


@pytest.mark.parametrize(
    ("changes", "fixes"),
    [
        ({}, {"M8": "maximum age 50", "M1": "maximum age 40"}),
        ({"max_age_days": 50, "top_k": 1}, {"M1": "top-k 2"}),
        ({"max_age_days": 50, "budget_words": 10}, {"M8": "word budget 14"}),
        ({"max_age_days": 50, "budget_words": 15}, {"M1": "word budget 22"}),
        ({"max_age_days": 50, "budget_words": 2}, {"M8": "word budget 14", "M1": "word budget 8"}),
        (
            {"kind": "episodic", "max_age_days": 50, "top_k": 1},
            {"M1": "any kind, top-k 2"},
        ),
    ],
)
def test_the_smallest_change_is_offered(owner, changes, fixes):
    offered = run(owner.console(), **changes).context["run"]["to_fix"]

    assert {entry.row.title: entry.fix_label for entry in offered} == fixes


def test_the_tour_reaches_all_four_verdicts_and_stores_nothing(owner):
    client, rows_before = owner.console(), Entry.objects.count()

    for number, step in enumerate(TOUR, start=1):
        context = client.get(URL, {"step": number}).context
        assert (context["step"], answer_from(context["run"]["board"]).grade) == (
            step,
            step.grade,
        )

    assert {step.grade for step in TOUR} == set(Grade)
    assert "</b>Unsupported guess</a>" in client.get(URL).text
    assert "no relevance floor" in client.get(URL, {"step": "none"}).text
    assert (Note.objects.count(), Entry.objects.count()) == (0, rows_before)
