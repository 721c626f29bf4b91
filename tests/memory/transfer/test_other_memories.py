"""What mem0 and MCP's reference memory server hold keeps its meaning, and its owner."""

import json
from datetime import UTC, datetime
from uuid import UUID

import pytest

from heartwood.classification import Level
from memory.models import Note
from memory.transfer import files
from tests.memory.transfer.support import contents, export_notes, import_notes, save, titled
from tests.memory.transfer.test_formats import only, read
from tests.support.uploads import upload

pytestmark = pytest.mark.any_database

ALICE = {
    "id": str(UUID(int=1)),
    "memory": "Is allergic to walnuts",
    "user_id": "alice",
    "metadata": {"channel": "kiosk"},
    "categories": ["health", "food"],
    "created_at": "2025-11-01T02:00:00-07:00",
    "expiration_date": None,
    "structured_attributes": {"day_of_week": "saturday"},
}
BOB = {
    "id": str(UUID(int=2)),
    "memory": "Is allergic to shellfish",
    "hash": "9e107d9d372bb6826bd81d3542a419d6",
    "user_id": "bob",
    "agent_id": "concierge",
    "created_at": "2025-11-02T09:00:00Z",
    "expiration_date": "2099-01-01",
}
GRAPH = [
    {"type": "entity", "name": "Ines", "entityType": "person", "observations": ["Speaks Basque"]},
    {"type": "entity", "name": "Fernway", "entityType": "organization", "observations": []},
    {"type": "relation", "from": "Ines", "to": "Fernway", "relationType": "works_at"},
    {"type": "relation", "from": "Ghost", "to": "Ines", "relationType": "haunts"},
]


def lines(rows):
    return "\n".join(map(json.dumps, rows))


def test_mem0s_users_are_subjects(owner, outsider, agent, tmp_path):
    page = {"count": 3, "next": "https://example.com/?page=2", "results": [ALICE, BOB]}
    folder = save(tmp_path / "in", {"1.json": json.dumps(page), "app.json": '{"memory": "1G"}'})

    done = import_notes(owner, folder)

    assert done.counts == {"created": 2}
    assert "one page of a longer list" in done.err
    alice, bob = contents(owner)
    assert (alice["subject"], alice["personal_data"], alice["class"]) == ("alice", True, "memory")
    assert alice["tags"] == ["health", "food"]
    assert alice["occurred_at"] == datetime(2025, 11, 1, 9, tzinfo=UTC)
    assert json.loads(alice["properties"]).keys() == {"id", "metadata"}
    assert (bob["subject"], bob["expires_at"].year) == ("bob", 2099)
    best = agent.recall(query="What is Bob allergic to?")["results"][0]
    assert (best["title"], best["text"]) == ("bob: Is allergic to shellfish", BOB["memory"])
    assert "walnuts" in agent.recall(query="kiosk")["results"][0]["text"]
    import_notes(outsider, export_notes(owner, tmp_path / "out"))
    assert contents(outsider) == contents(owner)

    later = json.dumps([BOB | {"memory": "Eats anything now"}, ALICE]).encode()
    counts = upload(owner, {"another name.json": later}).context["counts"]
    assert (counts["created"], counts["updated"], counts["unchanged"]) == (0, 1, 1)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.json", json.dumps([ALICE])),
        ("a.jsonl", json.dumps({"results": [ALICE], "total": 1})),
        ("a.json", json.dumps([{"results": []}, {"results": [ALICE]}], indent=1)),
        ("a.json", '{"results": [{"memory": "Is allergic to walnuts", "userId": "alice"}]}'),
        ("a.json", '{"user_id": "alice", "memories": ["Is allergic to walnuts"]}'),
        ("a.json", '{"memories": [{"content": "Is allergic to walnuts", "user_id": "alice"}]}'),
        ("a.csv", "id,memory,user_id\n1,Is allergic to walnuts,alice"),
    ],
    ids=["list", "page", "pages", "javascript", "texts", "export", "table"],
)
def test_mem0s_shapes(name, text):
    entry = only(name, text)

    assert (entry.body, entry.labels["subject"]) == ("Is allergic to walnuts", "alice")
    assert entry.labels["personal_data"]


def test_a_structured_export_reads_as_its_fields():
    entry = only("a.json", '{"user_id": 7, "full_name": "Al Ode", "skills": ["Go", "SQL"]}')
    guarded = only("a.json", '{"user_id": 7, "salary": 1, "classification": "restricted"}')

    assert (entry.body, entry.labels["subject"]) == ("full_name: Al Ode\nskills: Go, SQL", "7")
    assert (guarded.body, guarded.labels["classification"]) == ("salary: 1", Level.RESTRICTED)
    assert "no text" in read("a.json", '{"user_id": 7, "categories": ["food"]}')[1][0]


def test_openmemorys_export_names_its_user_and_keeps_deleted_memories_out(owner, tmp_path):
    memory = {"user_id": "row-1", "app_id": "a", "state": "active", "category_ids": ["c"]}
    export = {
        "user": {"id": "row-1", "user_id": "carla"},
        "apps": [{"id": "a", "name": "cursor"}],
        "categories": [{"id": "c", "name": "work"}],
        "memories": [
            memory | {"content": "Uses tabs"},
            memory | {"content": "Uses spaces", "state": "deleted"},
        ],
        "access_controls": [{"effect": "deny"}],
    }

    done = import_notes(owner, save(tmp_path, {"memories.json": json.dumps(export)}))

    assert done.counts == {"created": 1, "skipped": 1}
    assert "memory 2: It is deleted in mem0." in done.err
    assert "not 'access_controls'" in done.err
    note = titled("carla: Uses tabs")
    assert (note.subject, note.tags) == ("carla", ["work"])
    assert json.loads(note.properties) == {"app": "cursor"}


def test_what_is_wrong_with_a_list_is_said():
    entries, problems = read("a.json", '{"results": [{"memory": "A"}, {"memory": ""}, null]}')

    assert [entry.body for entry in entries] == ["A"]
    assert [each.partition(":")[0] for each in problems[1:]] == [
        "a.json, memory 2",
        "a.json, memory 3",
    ]
    assert "without a subject" in problems[0]


def test_a_row_with_a_text_of_its_own_is_no_list():
    entry = only("a.jsonl", '{"body": "Run 4", "results": [{"memory": "2G"}], "user_id": "ci"}')

    assert (entry.body, entry.labels) == ("Run 4", {})


def test_a_long_list_is_no_row_that_is_too_large(owner):
    wide = [{"memory": "A", "user_id": "a", "metadata": [0] * 500}] * 600
    many = json.dumps({"results": ["A"] * 10_002}).encode()

    assert len(read("a.json", json.dumps({"results": wide}))[0]) == 600
    assert "at most 10,000 notes" in upload(owner, {"a.json": many}).text


def test_memories_that_the_first_release_mixed_get_their_subjects(owner, tmp_path, monkeypatch):
    of_an_agent = {"id": str(UUID(int=3)), "memory": "Be brief", "agent_id": "concierge"}
    path = save(tmp_path, {"all.json": json.dumps([ALICE, BOB, of_an_agent])}) / "all.json"
    with monkeypatch.context() as first_release:
        first_release.setattr(files, "as_notes", lambda rows, *_: rows)
        import_notes(owner, path)

    again = import_notes(owner, path)

    assert (again.counts, again.err) == ({"updated": 2, "unchanged": 1}, "")
    assert [(x["subject"], x["personal_data"]) for x in contents(owner)] == [
        ("alice", True),
        ("bob", True),
        ("", False),
    ]
    assert import_notes(owner, path).counts == {"unchanged": 3}


def test_an_entity_is_a_note_with_its_observations_and_relations(owner, agent, tmp_path):
    assert import_notes(owner, save(tmp_path, {"memory.jsonl": lines(GRAPH)})).counts == {
        "created": 3
    }

    assert [(x["title"], x["category"], x["subject"], x["body"]) for x in contents(owner)] == [
        ("Ines", "person", "Ines", "- Speaks Basque\n- Ines works at [[Fernway]]"),
        ("Fernway", "organization", "", "Fernway"),
        ("Ghost", "", "", "- Ghost haunts [[Ines]]"),
    ]
    assert agent.recall(query="Who speaks Basque?")["results"][0]["title"] == "Ines"
    grown = [GRAPH[0] | {"observations": ["Moved to Bilbao"]}, *GRAPH[1:]]
    again = import_notes(owner, save(tmp_path, {"memory.jsonl": lines(reversed(grown))}))
    assert (again.counts, Note.objects.count()) == ({"updated": 1, "unchanged": 2}, 3)


def test_what_a_fork_of_the_server_adds_is_kept():
    entry = only("a.jsonl", lines([GRAPH[0] | {"version": 2}, GRAPH[2] | {"since": 2020}]))

    assert entry.properties == {"version": 2}
    assert entry.body.endswith("[[Fernway]] (since: 2020)")


def test_a_graph_as_the_server_returns_it_or_under_its_old_name(owner, tmp_path):
    whole = {"entities": GRAPH[:2], "relations": GRAPH[2:]}

    entries, problems = read("graph.json", json.dumps(whole))

    assert ([entry.title for entry in entries], problems) == (["Ines", "Fernway", "Ghost"], [])
    done = import_notes(owner, save(tmp_path, {"memory.json": lines(GRAPH) + "\n{oops"}))
    assert done.counts == {"created": 3, "failed": 1}
