"""Blind spots across an app's end users."""

from types import SimpleNamespace
from uuid import UUID

import pytest

from audit.models.retrieval import BlindSpot, Line, NoteTally, Variant
from audit.retrieval.erasure import forget
from benchmarks.stores import DATA, read
from memory.accounts.tokens import revoke_token
from memory.erasure.end_users import erase_end_user
from memory.retrieval_audit import reviews
from memory.retrieval_audit.about_the_asker import is_about_the_asker
from memory.retrieval_audit.second_look import Look
from tests.memory.retrieval_audit.support import AUDIT, tables_holding
from tests.support.end_users import end_user_of
from tests.support.pages import words

RETURNS = "How long is the return period?"
ANSWER = {"title": "Return period", "body": "The return period is 30 days long."}
PLAN = "what plan am I on?"


@pytest.fixture
def ask(shop, team, run_background):
    def ask_for_each(names, query=RETURNS, **arguments):
        replies = [shop.serving(name).recall(query=query, **arguments) for name in names]
        run_background()
        return replies

    return ask_for_each


def spots():
    return list(BlindSpot.objects.values_list("status", "misses", "end_users"))


def shown(person):
    [row] = person.console().get(AUDIT).context["open_spots"]
    return row


def test_many_customers_make_one_spot_which_only_a_project_note_resolves(
    owner, agent, shop, ask, run_background
):
    ask("abcda")
    ask("be")
    assert spots() == [("open", 7, 5)]
    assert Variant.objects.count() == 1
    assert "5 end users" in words(owner.console().get(AUDIT))
    assert dict(shown(owner).draft)["space"] == "team"

    agent.create_note(**ANSWER)
    assert agent.recall(query=RETURNS)["support"] == "strong"
    shop.serving("e").create_note(**ANSWER)
    assert ask("e")[0]["support"] == "strong"
    assert spots() == [("open", 7, 5)]

    note_id = agent.create_note(**ANSWER, space="team")["note_id"]
    run_background()
    spot = BlindSpot.objects.get()
    assert (spot.status, spot.lead["note_id"]) == ("resolved", note_id)


def test_a_few_customers_own_memories_resolve_it_only_together(owner, shop, ask):
    ask("ab")
    for name, status in [("b", "open"), ("a", "resolved")]:
        shop.serving(name).create_note(**ANSWER)
        ask(name)
        assert spots() == [(status, 2, 2)]
    page = owner.console().get(AUDIT)
    assert "the answer in their own memory" in words(page)


def test_the_apps_next_token_goes_on_asking(owner, agent, shop, ask, run_background):
    ask("ab")
    revoke_token(actor=owner.actor, token=shop.token)
    owner.agent("next-bot", app_name="shop")
    agent.create_note(**ANSWER, space="team")
    run_background()
    assert spots() == [("resolved", 2, 2)]


def test_a_newcomers_miss_makes_no_spot_if_only_their_memory_could_answer(
    owner, shop, ask, run_background
):
    ask("ab", PLAN)
    ask("ab", "user preferences")
    ask("ab", space="personal")
    loner = owner.agent("loner", app_name="diary", space_slugs=["personal"])
    for name in "ab":
        loner.serving(name).recall(query=RETURNS)
    run_background()
    assert (Line.objects.count(), spots()) == (8, [])
    assert (
        words(owner.console().get(AUDIT)).count("They had no memory yet. It is no blind spot") == 8
    )

    # In one batch with a newcomer, someone who has a memory still counts.
    shop.serving("old").create_note(body="Lives in Oslo.")
    ask(["a", "old", "old"], PLAN, space="personal")
    assert spots() == [("open", 2, 1)]
    row = shown(owner)
    assert not row.draft
    assert "own space" in row.obstacle


@pytest.mark.parametrize(("query", "made"), [(PLAN, []), (RETURNS, [("open", 2, 2)])])
def test_a_second_look_follows_the_same_rule(agent, ask, monkeypatch, query, made):
    agent.create_note(title=query, body=query, space="team")
    ask("ab", query)
    monkeypatch.setattr(reviews, "_look_at", lambda line: Look(False, line.hits[0]))
    monkeypatch.setattr(reviews, "ALLOWANCE", SimpleNamespace(ration=iter))
    assert Line.objects.filter(verdict="answered").update(review_due=True) == 2
    reviews.review_due()
    assert (Line.objects.filter(verdict="weak").count(), spots()) == (2, made)


def test_an_own_note_that_the_call_dropped_is_the_cause(owner, shop, ask, rows):
    note_id = shop.serving("a").create_note(**ANSWER, occurred_at="2020-01-01")["note_id"]
    ask("aa", max_age_days=30)
    row = shown(owner)
    assert (row.cause, row.note.id) == ("dropped", UUID(note_id))

    owner.console().get(f"{AUDIT}blind-spots/")
    assert [each["data"]["note_ids"] for each in rows("read.titles")] == [[note_id]] * 2


def test_own_notes_are_not_offered_for_pinning(shop, agent, ask):
    shop.serving("a").create_note(**ANSWER)
    shared = agent.create_note(**ANSWER, space="team")["note_id"]
    ask("aa", space="personal")
    ask("bb")
    assert list(NoteTally.objects.values_list("note_id", "calls")) == [(UUID(shared), 2)]


def test_erasing_one_keeps_the_others_misses_and_none_of_their_words(
    transactional_db, owner, shop, ask
):
    ask(["gone"], RETURNS.upper())
    ask("ab")
    ask(["gone"], f"{RETURNS} Quokka")
    ask(["gone"], tags=["quokka"])
    erased = end_user_of(shop, "gone")
    assert spots() == [("open", 5, 3)]

    erase_end_user(actor=owner.actor, end_user=erased)

    assert spots() == [("open", 2, 2)]
    assert tables_holding("quokka") == set()
    page = owner.console().get(AUDIT)
    assert RETURNS.upper() not in page.text
    variant = Variant.objects.get()
    assert Line.objects.get(id=variant.line_id).end_user_id == variant.end_user_id != erased.id


def test_erasing_one_of_their_notes_keeps_the_others_spot(owner, shop, ask):
    note_id = shop.serving("a").create_note(**ANSWER, occurred_at="2020-01-01")["note_id"]
    ask("bca", max_age_days=30)
    assert BlindSpot.objects.get().lead["note_id"] == note_id

    forget(organization_id=owner.organization.id, note_ids=[UUID(note_id)])

    assert spots() == [("open", 2, 2)]
    assert BlindSpot.objects.get().lead is None


@pytest.mark.any_database
@pytest.mark.parametrize(("model", "least"), [("real", (44, 45)), ("absent", (30, 48))])
def test_questions_that_nothing_was_fitted_on(settings, model, least):
    if model == "absent":
        settings.EMBEDDING_MODEL = "/no/such/model"
    asked = read(DATA / "about-the-asker-held-out.json")
    own = sum(map(is_about_the_asker, asked["own"]))
    shared = sum(not is_about_the_asker(query) for query in asked["shared"])
    print(f"Right: {own} of 50 about the asker, and {shared} of 50 others")  # noqa: T201
    assert own >= least[0]
    assert shared >= least[1]
