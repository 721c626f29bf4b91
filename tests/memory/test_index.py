"""The derived index: it always agrees with the database, whatever the model does."""

import random

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from memory.index import cache, embedder, vectors
from memory.index.backlog import embed_backlog
from memory.index.profiles import Profile
from memory.models import Passage
from tests.support.replies import ids, write

WORDS = "payments orders database retry limit deploy friday backup nightly lunch".split()  # noqa: SIM905


@pytest.mark.parametrize("seed", range(2))
def test_an_index_that_caught_up_equals_one_built_afresh(agent, monkeypatch, run_background, seed):
    rng = random.Random(seed)
    monkeypatch.setattr("memory.index.segments.MAX_PASSAGES", 12)

    def text():
        return ". ".join(
            " ".join(rng.choices(WORDS, k=6)) for _ in range(rng.choice([1, 1, 1, 14]))
        )

    def note():
        return {"body": text(), "thread": rng.choice(["t", None]), "tags": rng.sample("ab", 1)}

    def answer(**arguments):
        return agent.search(limit=100, **arguments) | {"retrieval_id": None}

    live = []
    for _ in range(30):
        action = rng.choice(["write", "bulk", "edit", "delete", "embed"]) if live else "write"
        if action == "write":
            live.append(agent.create_note(**note(), supersedes=live[:1])["note_id"])
        elif action == "bulk":
            live += ids(agent.create_notes(notes=[note() for _ in range(4)]), "notes")
        elif action == "edit":
            agent.edit_note(note_id=rng.choice(live), operation="replace", content=text())
        elif action == "delete":
            agent.delete_note(note_id=live.pop(rng.randrange(len(live))))
        else:
            run_background()
        question = {"query": " ".join(rng.sample(WORDS, 2)), "tags": rng.choice([[], ["a"]])}
        caught_up = answer(**question)
        with monkeypatch.context() as patch:
            patch.setattr(cache, "_cache", cache.IndexCache())
            assert answer(**question) == caught_up


def test_the_cache_keeps_to_its_memory_limit(agent, teammate, settings, monkeypatch):
    monkeypatch.setattr(cache, "_cache", cache.IndexCache())
    settings.INDEX_MEMORY_MB = 0
    agents = [agent, teammate.agent()]
    notes = [write(each, "Backups run nightly") for each in agents]

    sizes = set()
    for _ in range(2):
        for each, note in zip(agents, notes, strict=True):
            assert ids(each.search(query="backups")) == [note]
            sizes.add(cache._cache.nbytes)
    assert len(sizes) == 1


def test_vectors_of_two_models_never_mix_and_embedding_resumes(
    agent, settings, other_model, monkeypatch, run_background
):
    notes = [write(agent, f"Vegetarian, and allergic to peanuts{'!' * n}") for n in range(3)]
    assert len(ids(agent.recall(query="food restrictions"))) == 3

    settings.EMBEDDING_MODEL = other_model
    assert ids(agent.recall(query="food restrictions")) == []
    assert set(ids(agent.recall(query="peanuts"))) == set(notes)

    monkeypatch.setattr(vectors, "BATCH", 1)
    next(embed_backlog(embedder.current_embedder()))
    assert agent.whoami()["pending_embeddings"] == 2
    assert len(ids(agent.recall(query="food restrictions"))) == 1

    run_background()
    assert set(ids(agent.recall(query="food restrictions"))) == set(notes)
    assert Passage.objects.values("model").distinct().count() == 1


def test_without_a_model_search_uses_keywords_and_says_so(agent, settings, tmp_path, client):
    earlier = write(agent, "The user is allergic to peanuts.")
    settings.EMBEDDING_MODEL = str(tmp_path)

    written = agent.create_note(body="Backups run nightly")
    reply = agent.recall(query="when do backups run?")
    health = client.get("/healthz")

    assert ids(reply) == [written["note_id"]]
    assert ids(agent.recall(query="peanuts")) == [earlier]
    assert reply["warnings"] == written["warnings"] == [embedder.KEYWORDS_ONLY]
    assert (health.status_code, health.json()["status"]) == (200, "degraded")
    assert embedder.KEYWORDS_ONLY in health.json()["warnings"]


def test_an_edit_embeds_only_the_passages_that_changed(agent, monkeypatch):
    note = write(agent, "\n\n".join(f"Paragraph {n} " + "word " * 30 for n in range(8)))
    embedded, embed = [], embedder.OnnxEmbedder.embed_passage
    monkeypatch.setattr(
        embedder.OnnxEmbedder,
        "embed_passage",
        lambda m, text: embedded.append(text) or embed(m, text),
    )

    agent.edit_note(note_id=note, operation="append", content="\n\nA new last line.")

    assert embedded == ["A new last line."]


def test_a_write_survives_a_model_that_fails_on_it(agent, monkeypatch, run_background):
    with monkeypatch.context() as patch:
        patch.setattr(embedder.OnnxEmbedder, "embed_passage", lambda *_: 1 / 0)
        note = write(agent, "The user is allergic to peanuts.")

    run_background()
    assert ids(agent.recall(query="food restrictions")) == [note]


@pytest.mark.parametrize(
    ("tool", "argument"),
    [("create_note", "body"), ("remember_about_user", "fact"), ("edit_note", "title")],
)
def test_a_short_write_is_stored_with_its_vectors_under_one_lock(agent, tool, argument):
    arguments = {argument: "The user is allergic to peanuts."}
    if tool == "edit_note":
        arguments |= {"note_id": write(agent, "Keep them out of the canteen."), "supersedes": []}

    with CaptureQueriesContext(connection) as queries:
        written = agent.call(tool, **arguments)

    updated = [each["sql"].split()[1] for each in queries if each["sql"].startswith("UPDATE")]
    assert updated.count('"memory_space"') == 1
    assert '"memory_passage"' not in updated
    assert ids(agent.recall(query="food restrictions")) == [written["note_id"]]


def test_a_profile_decides_how_its_model_is_used(other_model, monkeypatch):
    def loaded(**profile):
        monkeypatch.setitem(embedder.PROFILES, other_model, Profile(**profile))
        return embedder.load_embedder(other_model)

    plain, first = loaded(), loaded(pooling="first")
    prefixed = loaded(query_prefix="query: ", passage_prefix="passage: ")

    assert (prefixed.embed_query("tea") == plain.embed_query("query: tea")).all()
    assert (prefixed.embed_passage("tea") == plain.embed_passage("passage: tea")).all()
    assert (first.embed_passage("tea") != plain.embed_passage("tea")).any()
    assert len({plain.id, first.id, prefixed.id}) == 3
