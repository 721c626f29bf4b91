"""Random notes and settings, from fixed seeds, through the real index and the real model."""

import json
import random
from collections import Counter
from dataclasses import replace
from uuid import UUID

import pytest

from memory.authentication import access_for_token
from memory.console.inspector.forms import values_of
from memory.inspector.inspection import inspect_question
from memory.recall.outcomes import Reason
from memory.recall.pipeline import examine
from memory.recall.question import Question
from memory.tools.arguments import filters_in
from memory.tools.recall import RecallArguments
from tests.memory.inspector.notes import UNRELATED, days_ago

SYSTEMS = ["payments", "orders", "billing", "search"]
PARTS = ["database", "queue", "cache"]
SETTINGS = ["retry limit", "timeout", "pool size"]
KINDS = ["semantic", "episodic", "procedural"]
QUESTIONS_A_SEED = 20


def random_topic(rng):
    return " ".join(map(rng.choice, (SYSTEMS, PARTS, SETTINGS)))


def random_note(rng):
    fact = f"The {random_topic(rng)} is {rng.randrange(9)}."
    filler = ". ".join(rng.choices(UNRELATED, k=rng.choice([0, 0, 0, 1, 2, 50])))
    return {
        "body": f"{fact} {filler}" if rng.random() < 0.85 else rng.choice(UNRELATED),
        "space": rng.choice(["personal", "team"]),
        "kind": rng.choice(KINDS),
        "category": rng.choice(["", "ops"]),
        "tags": rng.sample(["a", "b"], rng.randrange(3)),
        "thread": rng.choice(["", "chat"]),
        "occurred_at": days_ago(rng.randrange(100)),
        "expires_at": days_ago(-5 if rng.random() < 0.5 else 0) if rng.random() < 0.1 else None,
    }


def write_random_notes(agent, rng):
    old = [random_note(rng) for _ in range(34)]
    ids = [each["note_id"] for each in agent.create_notes(notes=old)["notes"]]
    new = [random_note(rng) | {"space": old[n]["space"], "supersedes": [ids[n]]} for n in range(6)]
    return ids + [each["note_id"] for each in agent.create_notes(notes=new)["notes"]]


def random_arguments(rng):
    optional = {
        "space": rng.choice(["personal", "team"]),
        "kind": rng.choice(KINDS),
        "category": "ops",
        "tags": rng.sample(["a", "b"], rng.randint(1, 2)),
        "max_age_days": rng.randrange(100),
        "include_superseded": True,
        "as_of": days_ago(rng.randrange(50)),
    }
    on_topic = f"What is the {random_topic(rng)}?"
    return {name: value for name, value in optional.items() if rng.random() < 0.25} | {
        "query": on_topic if rng.random() < 0.85 else "Who painted the harbour at dawn?",
        "top_k": rng.choice([1, 3, 8, 30]),
        "budget_words": rng.choice([5, 20, 60, 1500]),
        "on_missing": rng.choice(["report", "closest"]),
    }


def question_in(arguments):
    parsed = RecallArguments().parse(arguments)
    limits = {name: parsed[name] for name in ("query", "top_k", "budget_words", "on_missing")}
    return Question(filters=filters_in(parsed), **limits)


def arguments_of(question):
    """By way of the controls' values, as when a person presses the suggestion's button."""
    return {name: value for name, value in values_of(question).items() if value}


def recalled(agent, arguments):
    return [UUID(each["note_id"]) for each in agent.recall(**arguments)["results"]]


@pytest.mark.parametrize("seed", [pytest.param(4, marks=pytest.mark.any_database), 7])
def test_the_inspector_agrees_with_recall(owner, agent, team, run_background, seed):
    rng = random.Random(seed)
    note_ids = list(map(UUID, write_random_notes(agent, rng)))
    run_background()
    access, fixed = access_for_token(agent.token), Counter()

    for _ in range(QUESTIONS_A_SEED):
        arguments, needed = random_arguments(rng), rng.sample(note_ids, 4)
        question, why = question_in(arguments), json.dumps(arguments)
        board = inspect_question(
            membership=owner.membership, token=agent.token, question=question, needed_ids=needed
        ).board
        reply = agent.recall(**arguments)

        # Exactly one outcome each.
        assert len({row.note_id for row in board.rows}) == len(board.rows), why
        assert all((row.slot is None) != (row.cause is None) for row in board.rows), why
        assert {row.note_id for row in board.needed} == set(needed), why

        # The tray is the reply.
        tray = [(str(row.note_id), row.text) for row in board.tray]
        assert tray == [(each["note_id"], each["text"]) for each in reply["results"]], why
        assert (board.outcome.words, board.outcome.evidence) == (reply["words"], reply["evidence"])

        for row in board.missed:
            # The explanation tells the same story, also of a note that was no candidate.
            told = agent.explain_recall(recall_id=reply["recall_id"], note_id=str(row.note_id))
            assert (told["note"]["reason"], told["note"]["detail"]) == (row.cause, row.detail), why
            if row.fix:
                fixed[row.cause] += 1
                assert row.note_id in recalled(agent, arguments_of(row.fix)), why
                for nearer in one_step_nearer(question, row.fix):
                    results = examine(access=access, question=nearer).results
                    assert row.note_id not in [each.note_id for each in results], why

    assert {Reason.AGE, Reason.KIND, Reason.RANK, Reason.SUPERSEDED} <= set(fixed)


def one_step_nearer(question, fix):
    """The fix with each of its numbers one smaller, which must no longer be enough."""
    if fix.top_k != question.top_k:
        yield replace(fix, top_k=fix.top_k - 1)
    if fix.budget_words != question.budget_words:
        yield replace(fix, budget_words=fix.budget_words - 1)
    if (days := fix.filters.max_age_days) != question.filters.max_age_days:
        yield replace(fix, filters=replace(fix.filters, max_age_days=days - 1))
