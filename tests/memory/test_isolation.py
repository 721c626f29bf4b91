"""Nobody sees, or learns of, what they may not read."""

import json
import random
from uuid import UUID

import pytest

from heartwood.classification import Level
from memory.accounts.spaces import create_space
from memory.notes.trash import restore_note
from tests.support.agents import Refused
from tests.support.replies import days_ago, ids

WORDS = "payments orders database retry limit deploy friday backup nightly INC-4012 why?".split()  # noqa: SIM905
SPEAKERS = ["", "Ada: ", "Bo: "]
FRESH_EACH_CALL = ("recall_id", "retrieval_id")


def random_note(rng, **fixed):
    return {
        "body": rng.choice(SPEAKERS) + " ".join(rng.choices(WORDS, k=rng.randint(2, 6))),
        "title": rng.choice(["Policy", "Log", None]),
        "kind": rng.choice(["semantic", "episodic"]),
        "tags": rng.sample(["a", "b"], rng.randint(0, 2)),
        "thread": rng.choice(["one", "two", None]),
        "occurred_at": days_ago(rng.choice([1, 20, 60])),
    } | fixed


def random_calls(rng, note_ids):
    for _ in range(12):
        filters = rng.choice(
            [{}, {}, {"max_age_days": 30}, {"kind": "episodic"}, {"tags": ["a"]}, {"space": "team"}]
        )
        query = " ".join(rng.choices([*WORDS, "Ada", "marker"], k=rng.randint(1, 3)))
        filters = filters | {"effort": rng.choice(["normal", "careful"])}
        yield "search", {"query": query, "limit": 4, **filters}
        yield "recall", {"query": query, "budget_words": 12, "on_missing": "closest", **filters}
    yield "list_notes", {"limit": 5}
    yield "list_notes", {"include_superseded": True}
    yield "whoami", {}
    yield from (("get_note", {"title": title}) for title in ("Policy", "Log"))
    yield from (("get_note", {"note_id": note}) for note in note_ids)


def answers(agent, calls):
    replies = []
    for tool, arguments in calls:
        try:
            reply = agent.call(tool, **arguments)
        except Refused as error:
            reply = {"status": error.status, "message": error.message}
        replies.append({name: each for name, each in reply.items() if name not in FRESH_EACH_CALL})
    return replies


@pytest.mark.parametrize("seed", range(3))
def test_notes_that_may_not_be_read_change_no_reply(
    seed, owner, org_admin, outsider, team, run_background
):
    """Stronger than "never named": scores, order, counts and errors are the same without them."""
    rng = random.Random(seed)
    board = [org_admin.membership]
    create_space(
        actor=org_admin.actor, organization=owner.organization, slug="board", writers=board
    )
    level = rng.choice([Level.PUBLIC, Level.INTERNAL])
    reader = owner.agent(clearance=level, space_slugs=["team"])
    senior = org_admin.agent(clearance=Level.RESTRICTED)
    above = Level.labels[level + 1 :]

    # Notes that will be hidden later sit between the readable ones, in the same threads.
    drafts = [random_note(rng, space="team", classification=level.label) for _ in range(24)]
    written = ids(senior.create_notes(notes=drafts), "notes")
    interleaved, readable = written[::3], [note for note in written if note not in written[::3]]
    hidden = list(interleaved)
    for note in interleaved:
        senior.delete_note(note_id=note)
    run_background()
    calls = list(random_calls(rng, written))
    before = answers(reader, calls)
    assert sum(bool(reply.get("results")) for reply in before) > 12

    for note in interleaved:
        restore_note(access=org_admin.access, note_id=UUID(note))
        senior.edit_note(note_id=note, classification=rng.choice(above), title="marker")
    for writer, place in [
        (
            senior,
            {"space": "team", "classification": rng.choice(above), "supersedes": readable[:2]},
        ),
        (senior, {"space": "board"}),
        (senior, {}),
        (owner.agent(), {}),
        (outsider.agent(), {}),
    ]:
        drafts = [random_note(rng, category="marker", **place) for _ in range(5)]
        hidden += ids(writer.create_notes(notes=drafts), "notes")

    while_pending = answers(reader, calls)
    run_background()
    assert while_pending == answers(reader, calls) == before
    assert {"strong", "weak"} <= {reply.get("support") for reply in before}
    # Only hidden notes hold this word, so a reply may only echo it as one that no note holds.
    assert "marker" in [word for reply in before for word in reply.pop("unmatched", ())]
    assert not any(name in json.dumps(before) for name in [*hidden, "marker"])
