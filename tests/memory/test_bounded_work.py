"""A call costs what it touches, whatever the size of its input or of the store."""

import json
import random
import sys
import unicodedata
from datetime import timedelta
from itertools import groupby

import pytest
from django.utils import timezone
from hypothesis import given
from hypothesis import strategies as st

from heartwood.actor import Actor
from heartwood.unicode import normalized
from memory.accounts.spaces import create_space
from memory.erasure.erase import erase
from memory.index import cache, passages, postings, segments, space_index, vectors
from memory.models import Note, Passage
from memory.pins.layout import pin_note
from memory.text.edits import BodyEdit, Operation
from memory.text.json_size import has_more_values
from tests.support.replies import ids, write
from tests.support.work import calls_to, peak_bytes, queries_of

MIB = 2**20


def paragraphs(count, start=0):
    lines = (
        f"Paragraph {n} says which queue worker takes the job {n * 7}."
        for n in range(start, start + count)
    )
    return "\n\n".join(lines)


@pytest.fixture
def unembedded(monkeypatch):
    """Long notes are found by keyword alone, which spares the tests the model's time."""
    monkeypatch.setattr(vectors, "embed_notes", lambda *_, **__: False)


@pytest.mark.any_database
@pytest.mark.parametrize("marks", ["\u0301\u0316", "\u0f73", "\uff9e\u0301", "\u0301\u200b\u0316"])
def test_no_long_run_of_marks_is_sorted(agent, monkeypatch, unembedded, marks):
    with calls_to(monkeypatch, unicodedata, "normalize") as calls:
        write(agent, "a" + marks * 2000)
        agent.recall(query="a" + marks * 1000)

    runs = [
        len(list(run))
        for _, text in calls
        for is_mark, run in groupby(
            unicodedata.normalize("NFKD", text), lambda c: bool(unicodedata.combining(c))
        )
        if is_mark
    ]
    assert 0 < max(runs) <= 60


@pytest.mark.any_database
def test_every_character_that_decomposes_into_a_mark_is_cut(monkeypatch):
    characters = map(chr, range(sys.maxunicode))
    marks = [c for c in characters if unicodedata.combining(unicodedata.normalize("NFKD", c)[0])]

    with calls_to(monkeypatch, unicodedata, "normalize") as calls:
        normalized("NFKC", "".join(marks))

    assert max(len(text) for _, text in calls) == 30


@given(st.text(max_size=29), st.sampled_from(["NFC", "NFD", "NFKC", "NFKD"]))
def test_ordinary_text_is_normalized_as_ever(text, form):
    assert normalized(form, text) == unicodedata.normalize(form, text)


def test_a_fact_that_keeps_changing_costs_the_same_each_time(agent):
    last = []

    def say(colour):
        last[:] = [
            agent.remember_about_user(fact=f"The build is {colour}.", supersedes=last)["note_id"]
        ]

    costs = [queries_of(lambda c=colour: say(c)) for colour in ["red", "green"] * 10]

    assert len(costs[-1]) == len(costs[5])
    assert not [
        sql for sql in costs[-1] if '"supersedes" LIKE' in sql or '"supersedes"::text) LIKE' in sql
    ]
    assert Note.objects.count() == 20
    assert ids(agent.recall(query="What colour is the build?")) == last


def test_a_long_chain_costs_no_query_a_link(agent):
    chain, costs = [write(agent, "Step 0")], []
    for _ in range(2):
        for _ in range(15):
            chain.append(write(agent, f"Step {len(chain)}", supersedes=chain[-1:]))
        newest = write(agent, "The newest step")
        costs.append(queries_of(lambda n=newest: agent.edit_note(note_id=n, supersedes=chain[-1:])))

    assert len(costs[0]) == len(costs[1])
    assert agent.refused("edit_note", note_id=chain[0], supersedes=[newest]).status == 400


@pytest.mark.parametrize(
    "edit",
    [
        {"operation": "append", "content": "\nOne more line."},
        {"operation": "prepend", "content": paragraphs(1, start=9000) + "\n\n"},
        {"operation": "find_replace", "find": "Paragraph 150 ", "content": "Section CL "},
        {"tags": ["queues"]},
    ],
)
def test_an_edit_redoes_only_the_passages_that_it_changes(agent, monkeypatch, unembedded, edit):
    note = write(agent, paragraphs(300))
    before = set(Passage.objects.values_list("id", flat=True))

    with calls_to(monkeypatch, passages, "note_terms") as tokenized:
        agent.edit_note(note_id=note, **edit)

    assert 1 <= len(tokenized) <= 3
    assert Passage.objects.filter(id__in=before).count() >= 297


@pytest.mark.parametrize("seed", range(3))
def test_edited_passages_equal_those_of_a_new_note(agent, seed):
    chance = random.Random(seed)
    pieces = [
        "\n\n",
        " " * 60,
        "Ask again? ",
        "é漢 ",
        "# Heading\n",
        "Same line. " * 9,
        paragraphs(2),
    ]

    def text(most):
        return "".join(chance.choices(pieces, k=chance.randrange(most)))

    def stored(note_id):
        rows = Passage.objects.filter(note_id=note_id).order_by("start")
        return [(p.start, p.end, bytes(p.terms), p.asks, bytes(p.vector)) for p in rows]

    body = text(20) + "end"
    note = write(agent, body)
    for _ in range(12):
        cut = chance.randrange(len(body))
        body = body[:cut] + text(5) + "x" + body[cut + chance.choice([0, 0, 30, 900]) :]
        agent.edit_note(note_id=note, operation="replace", content=body)
        assert stored(note) == stored(write(agent, body))


@pytest.mark.any_database
@pytest.mark.parametrize(
    ("tags", "status"),
    [
        pytest.param("[" + "[]," * MIB + "[]]", 413, id="lists"),
        pytest.param("[" + '"a",' * MIB + '"a"]', 413, id="strings"),
        pytest.param('"' + "ab," * MIB + '"', 400, id="commas"),
        pytest.param('"[' + "[]," * MIB + '[]]"', 400, id="lists in a string"),
    ],
)
def test_many_small_values_are_refused_before_they_are_made(agent, tags, status):
    body, replies = f'{{"body": "x", "tags": {tags}}}', []
    agent.whoami()

    peak = peak_bytes(lambda: replies.append(agent.post("create_note", body)))

    assert replies[0].status_code == status
    assert peak < 10 * len(body)


@given(st.lists(st.text(',[{"\\a', max_size=40), max_size=12))
def test_what_stands_inside_strings_is_not_counted_as_values(texts):
    assert not has_more_values(json.dumps(texts), 12)
    assert has_more_values(json.dumps([*texts, *[0] * 13]), 12)


def test_a_recall_reads_only_the_passages_of_a_long_note(agent, unembedded):
    filler = "é" * 300 + "\n\n"
    answer = "The lighthouse key hangs behind the kitchen door of the keeper's house."
    notes = [write(agent, f"{filler * 1500}{answer}\n\n{filler}{n}") for n in range(3)]
    reply = agent.recall(query="lighthouse key")

    peak = peak_bytes(lambda: agent.recall(query="lighthouse key"))

    assert sorted(ids(reply)) == sorted(notes)
    assert all(answer in result["text"] for result in reply["results"])
    assert peak < len(filler * 1500)


def test_pinned_notes_beyond_the_budget_are_not_held_together(
    agent, owner, unembedded, monkeypatch
):
    body = "A" * 100_000
    for number in range(40):
        pin_note(
            access=owner.access, note_id=write(agent, f"{number} b c {body}"), space="personal"
        )
    agent.load_context(budget_words=1)

    assert peak_bytes(lambda: agent.load_context(budget_words=1)) < 30 * len(body)


def test_each_space_is_searched_as_often_for_many_codes_as_for_one(acme, owner, monkeypatch):
    agent = owner.agent()
    for number in range(5):
        operator, slug = Actor.operator(acme.id), f"space-{number}"
        create_space(actor=operator, organization=acme, slug=slug, writers=[owner.membership])
        write(agent, f"Ticket INC-{4000 + number} is open.", space=slug)

    def searches(query):
        with (
            calls_to(monkeypatch, postings.Postings, "rows_with_each") as together,
            calls_to(monkeypatch, postings.Postings, "rows_with") as singly,
        ):
            assert agent.recall(query=query)["results"]
        return len(together) + len(singly)

    assert searches(" ".join(f"INC-{4000 + n}" for n in range(400))) == searches("INC-4001")


def test_a_clock_that_steps_back_revives_no_fact(agent, monkeypatch):
    now = timezone.now()
    old = agent.remember_about_user(fact="The user lives in Oslo.")["note_id"]
    new = agent.remember_about_user(fact="The user lives in Lima.", supersedes=[old])["note_id"]
    planned = (now + timedelta(days=9)).isoformat()
    write(agent, "Removal booked.", supersedes=[new], occurred_at=planned)

    monkeypatch.setattr(timezone, "now", lambda: now - timedelta(hours=1))
    assert ids(agent.recall(query="Where does the user live?")) == [new]
    agent.edit_note(note_id=new, tags=["home"])
    assert ids(agent.recall(query="Where does the user live?")) == [new]
    assert agent.remember_about_user(fact="The user lives in Oslo.")["note_id"] != old


def test_an_erasure_loads_no_other_note_again(agent, owner, monkeypatch):
    kept, gone = write(agent, "The key is under the mat."), write(agent, "The key is in the car.")
    agent.recall(query="key")

    erase(actor=owner.actor, selector="note", value=gone)
    with calls_to(monkeypatch, space_index, "_segment_of") as loaded:
        assert ids(agent.recall(query="Where is the key?")) == [kept]

    assert not loaded
    (space,) = owner.access.spaces
    assert sum(map(len, cache._cache._indexes[space.id].segments)) == 1


@pytest.mark.any_database
@pytest.mark.parametrize(
    "body",
    [
        pytest.param(
            "[a]: http://x.example/" + "a" * 9000 + "\n\n" + "[a] " * 2000, id="references"
        ),
        pytest.param(
            ("|a" * 200 + "|\n" + "|-" * 200 + "|\n" + "a\n" * 300 + "\n") * 3, id="tables"
        ),
    ],
)
def test_markdown_that_expands_is_shown_as_text(owner, agent, unembedded, body):
    page = owner.console().get(f"/console/notes/{write(agent, body)}/")

    assert page.status_code == 200
    assert 'class="plain-text"' in page.text
    assert len(page.text) < 100_000


@pytest.mark.any_database
def test_replacing_a_section_keeps_no_tokens_of_the_rest(agent, unembedded):
    body, edit = "# A\nx\n# B\n" + "- a\n" * 10_000, BodyEdit(Operation.REPLACE_SECTION, "y", "A")

    assert peak_bytes(lambda: edit.apply(body)) < 50 * len(body)
    note = write(agent, body + "\n" * 100_000 + "z")
    refusal = agent.refused(
        "edit_note", note_id=note, operation="replace_section", section="A", content="y"
    )
    assert "100,000 lines" in refusal.message


def test_a_deleted_note_hands_its_links_to_a_few_of_many_successors(agent):
    oldest = write(agent, "The office is in Oslo.")
    middle = write(agent, "The office is in Lima.", supersedes=[oldest])
    agent.create_notes(notes=[{"body": f"Move {n}", "supersedes": [middle]} for n in range(40)])

    agent.delete_note(note_id=middle)

    assert Note.objects.filter(current__number=2).count() == 10
    assert oldest not in ids(agent.recall(query="Is the office in Oslo?"))


@pytest.mark.any_database
def test_text_with_many_keywords_is_indexed_in_bounded_pieces(agent, owner, monkeypatch):
    monkeypatch.setattr(space_index, "TERM_BYTES_A_CHUNK", 8000)
    monkeypatch.setattr(segments, "MAX_TERMS", 3000)
    agent.create_notes(notes=[{"body": "漢字" * 200}] * 30)

    with calls_to(monkeypatch, postings.Postings, "sorted") as sorts:
        assert agent.recall(query="漢字")["results"]

    assert 800 <= max(len(keys) for keys, _ in sorts) <= 3000
