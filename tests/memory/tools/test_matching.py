"""What counts as a match: syntax, scripts, identifiers and long notes."""

import random
import unicodedata

import pytest

from tests.support.replies import ids, write

FILLER = [
    "The committee reviewed the quarterly figures and asked for a breakdown by region.",
    "Several vendors presented their proposals, and procurement took notes.",
    "Attendance was lower than usual because of the conference.",
    "The roadmap discussion was postponed until the designers return.",
    "Marketing would like more case studies before the spring campaign.",
]


def filler(words, separator=" "):
    choose = random.Random(words).choice
    return separator.join(choose(FILLER) for _ in range(words // 10))


def test_query_syntax_is_plain_text(agent):
    bodies = {
        "don't": "Don't deploy on Fridays",
        "payments-db": "The payments-db host is in Dublin",
        "C++": "The engine is written in C++",
        "a/b": "We run an a/b experiment",
        "NOT": "This is NOT approved",
        '"open': 'The flag is called "open house"',
        "title:x": "Type title:x in the box",
    }
    notes = {query: write(agent, body) for query, body in bodies.items()}
    write(agent, "The driver is written in C")

    for query, note in notes.items():
        assert ids(agent.search(query=query))[0] == note, query
    for query in ["*", "%", "\\", "' OR 1=1 --", "((", "\u200b", "🙂"]:
        assert agent.search(query=query)["evidence"] in ("found", "missing")


def test_scripts_without_spaces_are_found_and_counted(agent):
    agent.create_notes(
        notes=[{"body": "支付数据库重试三次"}, {"body": "午餐在中午"}, {"body": "東京の天気"}]
    )

    reply = agent.recall(query="重试")

    assert [each["text"] for each in reply["results"]] == ["支付数据库重试三次"]
    assert reply["words"] == 5
    assert agent.recall(query="重试", budget_words=4)["evidence"] == "filtered"


def test_accents_and_case_do_not_matter(agent):
    # A bulk write has no vector yet, so only keywords can find it.
    note = agent.create_notes(notes=[{"body": "Größe café"}])["notes"][0]["note_id"]

    for query in ["GRÖSSE", "cafe", unicodedata.normalize("NFD", "café"), "ｃａｆｅ"]:
        assert ids(agent.search(query=query)) == [note], query


def test_the_exact_identifier_comes_first(agent):
    notes = {
        "INC-4012": write(agent, "INC-4012: a bad flag took search down."),
        "INC-4021": write(agent, "INC-4021: an expired key stopped logins."),
        "v2.3.1": write(agent, "Release v2.3.1 fixed the cache."),
        "v2.3.10": write(agent, "Release v2.3.10 fixed the cache."),
    }
    target = notes["INC-4012"]
    write(agent, f"See {target}")

    for query, note in (notes | {target: target, "2.3.1": notes["v2.3.1"]}).items():
        assert ids(agent.search(query=query))[0] == note, query
        assert ids(agent.search(query=f"tell me about {query}."))[0] == note, query


def test_an_identifier_that_is_not_stored_is_missing(agent):
    note = write(agent, "ERR_CONN_42 means that the connection pool is exhausted.")

    for query in ["ERR_CONN_420", "ERR_CONN_4", "what does ERR_CONN_420 mean?", "ERR_CONN_RESET"]:
        assert agent.recall(query=query)["evidence"] == "missing", query
    assert ids(agent.recall(query="err conn 42")) == [note]
    assert ids(agent.recall(query="connection_pool")) == [note]


@pytest.mark.parametrize("separator", [" ", "\n"])
def test_a_fact_at_the_end_of_a_long_note_is_found_in_other_words(agent, separator):
    fact = "The spare key to the server room is kept in the blue cabinet."
    note = write(agent, f"{filler(5000, separator)}\n{fact}", title="Minutes")
    query = "where can I get something to unlock the data centre door?"

    (hit,) = agent.search(query=query)["results"]
    (result,) = agent.recall(query=query)["results"]

    assert hit["note_id"] == note
    assert fact in hit["snippet"]
    assert fact in result["text"]
    assert result["partial"] is True


def test_huge_notes_come_back_as_passages_within_the_budget(agent):
    body = filler(7500) + "\n\nThe zeppelin hangar code is {}.\n\n" + filler(7500)
    agent.create_notes(notes=[{"body": body.format(n)} for n in range(20)])

    for budget in (1500, 100):
        reply = agent.recall(query="zeppelin hangar code", top_k=20, budget_words=budget)
        assert reply["evidence"] == "found"
        assert 0 < sum(len(each["text"].split()) for each in reply["results"]) <= budget
        assert all(each["partial"] and "zeppelin" in each["text"] for each in reply["results"])


def test_a_title_or_a_tag_finds_its_note(agent):
    note = write(agent, "Restart it twice.", title="Zanzibar runbook", tags=["kubernetes"])

    assert ids(agent.search(query="zanzibar")) == ids(agent.search(query="kubernetes")) == [note]


def test_an_identifier_is_found_inside_a_longer_name_and_in_other_spellings(agent):
    notes = {
        "db-prod-01": "Promote db-prod-02 when db-prod-01.eu.example.com is down.",
        "PAY-123": "Branch feature/PAY-123-fix-refunds fixes refunds. It depends on PAY-120.",
        "sha256": "Downloads are checked with SHA-256.",
        "oauth2": "Partners sign in with OAuth 2.0.",
        "python3.12": "The workers run Python 3.12.",
        "3f9a2c1": "The regression came in 3f9a2c1d8e7b6a5f4e3d2c1b0a9f8e7d6c5b4a39.",
    }
    written = {query: write(agent, body) for query, body in notes.items()}

    for query, note in written.items():
        assert ids(agent.search(query=query))[:1] == [note], query


def test_a_serial_number_must_match_and_a_quantity_need_not(agent):
    invoice = write(agent, "Invoice 88231 was paid by Acme.")
    write(agent, "Ticket #4521 was closed.")
    timeout = write(agent, "The gateway timeout is 3000 ms.")

    assert agent.recall(query="Was invoice 88232 paid?")["evidence"] == "missing"
    assert agent.recall(query="is #4512 closed?")["evidence"] == "missing"
    assert ids(agent.recall(query="Was invoice 88231 paid?"))[0] == invoice
    assert ids(agent.recall(query="Is the gateway timeout 5000 ms?")) == [timeout]


def test_sharing_a_language_is_not_evidence(agent):
    cases = [
        ("支付数据库重试三次", "支付数据库会重试几次", "今天天气怎么样"),
        (
            "Резервные копии хранятся месяц",
            "Сколько хранится резервная копия?",
            "Как приготовить борщ?",
        ),
        (
            "Die Sicherung läuft jede Nacht",
            "Wann läuft die Sicherung?",
            "Wie ist das Wetter heute?",
        ),
        (
            "Las copias se guardan un mes",
            "¿Dónde se guardan las copias?",
            "¿Cuál es el mejor vino?",
        ),
    ]
    notes = [write(agent, body) for body, _, _ in cases]

    for note, (_, related, unrelated) in zip(notes, cases, strict=True):
        assert ids(agent.recall(query=related)) == [note], related
        assert agent.recall(query=unrelated)["evidence"] == "missing", unrelated


def test_white_space_cannot_swell_a_reply(agent):
    write(agent, "Zebra crossing." + " " * 500_000 + "Zebra end.")

    (result,) = agent.recall(query="zebra", budget_words=20)["results"]

    assert len(result["text"]) < 200
