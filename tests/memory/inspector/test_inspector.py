import json
import re
import uuid

import pytest

from audit.models import Entry
from audit.models.retrieval import Capture, Line
from heartwood.classification import Level
from judge.models import JudgedRecall
from memory.models import Explanation, Token
from tests.judge.conftest import QUERY, jev, notes, opt_in  # noqa: F401
from tests.memory.inspector.notes import LOOK_ALIKE, QUESTION, RIGHT, days_ago, write
from tests.support.documents import NEAR_MISS, store_documents

URL = "/console/inspector/"


def inspect(person, **fields):
    return person.console().post(URL, {"query": QUESTION} | fields)


def board_of(response):
    return response.context["run"]["board"]


def remark_beside(response, control):
    return re.search(rf'id="remark-{control}".*?</div>', response.text, re.DOTALL)[0]


@pytest.mark.any_database
@pytest.mark.parametrize("headers", [{}, {"HX-Request": "true"}], ids=["page", "htmx"])
def test_a_bad_setting_gets_a_message_beside_its_control(owner, teammate, team, headers):
    client = owner.console()
    narrow = owner.agent(space_slugs=["team"]).token.id
    for control, value, message, others in [
        ("top_k", "0", "from 1 to 100", {}),
        ("top_k", "101", "from 1 to 100", {}),
        ("top_k", "", "from 1 to 100", {}),
        ("budget_words", "2.5", "from 1 to 15,000", {}),
        ("max_age_days", "-1", "from 0 to 1,000,000", {}),
        ("max_age_days", "9" * 5000, "from 0 to 1,000,000", {}),
        ("kind", "dream", "Choose one", {}),
        ("on_missing", "guess", "Choose one", {}),
        ("asker", teammate.agent().token.id, "Choose one", {}),
        ("space", "nowhere", "Choose one", {}),
        ("space", "personal", "may not read that space", {"asker": narrow}),
        ("as_of", "last week", "ISO 8601", {}),
        ("tags", '["open', "Give a list", {}),
        ("tags", "x" * 500, "no more than", {}),
        ("category", "x" * 500, "no more than", {}),
        ("query", "x" * 4001, "at most 4000", {}),
    ]:
        response = client.post(URL, {"query": QUESTION, control: value} | others, headers=headers)
        assert response.status_code == 200
        assert message in remark_beside(response, control), control


def test_it_never_shows_a_note_that_the_viewer_may_not_read(owner, teammate, org_admin, team):
    cleared = org_admin.agent(clearance=Level.RESTRICTED)
    hidden = [
        write(teammate.agent(), f"{RIGHT} zebra"),
        write(cleared, f"{RIGHT} zebra", space="team", classification="restricted"),
    ]

    response = inspect(owner, needed=[*hidden, uuid.uuid4(), "junk"], find="payments")

    assert (board_of(response).rows, response.context["matches"]) == ([], [])
    assert not any(text in response.text for text in ("zebra", *hidden))


def test_it_names_what_kept_a_needed_note_from_the_stages(owner, agent, team):
    personal, trashed = write(agent, RIGHT), write(agent, LOOK_ALIKE, space="team")
    expired = write(agent, RIGHT, space="team", age=9, expires_at=days_ago(2))
    agent.delete_note(note_id=trashed)
    needed = [personal, trashed, expired]

    def outcomes(**fields):
        entries = inspect(owner, needed=needed, **fields).context["run"]["to_fix"]
        return {str(e.row.note_id): (e.row.detail, e.control, e.fix_label) for e in entries}

    assert outcomes(space="team") == {
        personal: ("in another space", "space", "any space"),
        trashed: ("in the trash", "", ""),
        expired: ("expired", "", ""),
    }
    narrow = owner.agent(space_slugs=["team"]).token.id
    assert outcomes(asker=narrow)[personal] == ("outside the agent's rights", "asker", "")


def test_inspecting_calls_no_judge_and_adds_no_line(owner, agent, notes, opt_in, jev):  # noqa: F811
    opt_in("on")

    board = board_of(inspect(owner, query=QUERY, asker=agent.token.id))

    assert [str(row.note_id) for row in board.tray] == notes.local_order
    assert not any(model.objects.exists() for model in (JudgedRecall, Capture, Line, Explanation))
    assert not jev.received
    (row,) = Entry.objects.filter(event="read.inspection")
    assert notes.local_best in row.row
    assert "payments" not in row.row

    # The same question from the agent is judged, and its explanation has the record.
    reply = agent.recall(query=QUERY)
    explanation = agent.explain_recall(recall_id=reply["recall_id"])
    assert explanation["judge"]["decision_id"] == reply["results"][0]["decision_id"]
    assert explanation["ranker"] == "jev"
    assert [each["position"] for each in explanation["candidates"][:2]] == [2, 1]


def test_a_line_of_the_audit_opens_with_its_settings(owner, teammate, agent, run_background):
    write(agent, RIGHT, age=40, category="Ops", tags=["a,b"])
    settings = {"category": "Ops", "tags": ["a,b"], "max_age_days": 30, "kind": "semantic"}
    recall_id = agent.recall(query=QUESTION, top_k=3, as_of=days_ago(0), **settings)["recall_id"]
    url = f"{URL}lines/{recall_id}/"

    waiting = owner.console().get(url)
    run_background()
    filed = owner.console().get(url)

    for response in (waiting, filed):
        question = board_of(response).outcome.question
        assert (question.query, question.top_k, question.filters.tags) == (QUESTION, 3, ("a,b",))
        assert response.context["form"].token == agent.token
        (entry,) = response.context["run"]["to_fix"]
        assert json.loads(entry.fix_values) == {"max_age_days": "40"}
    assert teammate.console().get(url).status_code == 404

    Token.objects.update(revoked_at=agent.token.created_at)
    assert "asked as you" in owner.console().get(url).text


def test_search_and_get_note_lines_open_too(owner, agent):
    note_id = write(agent, RIGHT)
    agent.search(query=QUESTION, limit=2)
    agent.refused("get_note", title="Payments database retry limit")
    agent.get_note(note_id=note_id)

    lines = Capture.objects.order_by("time")
    boards = [board_of(owner.console().get(f"{URL}lines/{line.id}/")) for line in lines]

    assert [len(board.tray) for board in boards] == [1, 1, 1]
    assert (boards[2].outcome.question.query, boards[2].needed_in_context) == (RIGHT, "1/1")
    assert (boards[0].outcome.question.top_k, boards[0].outcome.question.budget_words) == (2, None)


def test_a_get_note_that_opened_nothing_is_not_shown_as_a_success(owner, agent):
    for title in ("Retry policy", "Twin", "Twin"):
        write(agent, RIGHT, title=title)
    for title in ("retry POLICY", "Twin", "Payments retries"):
        agent.refused("get_note", title=title)

    pages = [owner.console().get(f"{URL}lines/{c.id}/") for c in Capture.objects.order_by("time")]

    causes = ["“Retry policy” differs in letter case", "2 notes had this title", "the exact title"]
    for page, cause in zip(pages, causes, strict=True):
        headline = page.context["run"]["headline"]
        assert (headline.title, cause in headline.text) == ("get_note opened no note", True)
        assert "The agent gets" not in page.text


def test_a_mark_made_before_the_question_is_kept(owner, agent):
    note_id = write(agent, RIGHT)

    response = owner.console().post(URL, {"needed": note_id})

    assert f'value="{note_id}" id="needed-{note_id}" checked' in response.text


def test_too_many_marks_are_refused(owner):
    response = inspect(owner, needed=[uuid.uuid4() for _ in range(21)])

    assert (response.status_code, "at most 20" in response.text) == (400, True)


def test_it_shows_weak_support_and_what_the_reader_read(owner, agent):
    store_documents(agent)
    reply = agent.recall(query=NEAR_MISS, effort="careful")

    page = inspect(owner, query=NEAR_MISS, effort="careful", top_k=8, budget_words=1500)

    for text in ("on the topic, but may not answer", "No note has: pays", ">Reader</th>"):
        assert text in page.text
    assert [str(row.note_id) for row in board_of(page).read] == [
        each["note_id"] for each in reply["results"]
    ]
