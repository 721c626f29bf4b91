"""What a person sees in an Obsidian, Logseq or Notion folder can be found and read."""

import json
from datetime import UTC, datetime

import pytest

from memory.mcp.text import as_text
from memory.models import Note, Passage
from memory.text.markdown import Role
from memory.transfer import files
from memory.transfer.documents import format_1_document
from tests.audit.chain.chains import run
from tests.memory.transfer.support import (
    contents,
    export_notes,
    import_notes,
    rewrite,
    save,
    titled,
)

pytestmark = pytest.mark.any_database

NOTION_ID = "1a2b3c4d5e6f47a8b9c0d1e2f3a4b5c6"
STEPS = "\n\n".join(f"Step {n}: fold the dough, and let it rest under a cloth." for n in range(12))
VAULT = {
    "Daily/2026-03-04.md": "Repotted the ferns and rang the plumber.",
    "Daily/2026-05-20.md": "Long ride along the canal.",
    "journals/2020_09_14.md": "- Fixed the gate",
    "People/Ines Varga.md": (
        '---\ncompany: "[[Fernway]]"\nrole: Head of purchasing\ntags: [people]\n---\n'
    ),
    "Books/Tidewater.md": "---\nkind: book\nclass: BIO101\nauthor: [[Maren Oakes]]\nread:\n---\n",
    "Billing rewrite.md": (
        "---\naliases: [Project Kestrel]\n---\nThe new invoicing service goes live in June."
    ),
    "Bread.md": f"---\nfrom: Aunt Solveig\noven: cast iron\nbatch: RX-4471\n---\n{STEPS}",
    "Outage.md": "---\nticket: INC-4021\n---\nThe queue filled up.",
    "Soup.md": "Lentils, cumin and lemon. #recipe #vegan",
    "Pager.md": "---\ntags:\n  - #ops\n  - night\ndone: true\n---\nCarry it with you.",
    "pages/ops___on-call%3F.md": (
        "title:: ops/on-call?\ntags:: rota, ops\n\n- Swap shifts in the calendar"
    ),
    "pages/lab___freezer.md": "alias:: Icebox\ntags:: [[cold room]], #lab\n\n- Defrost it monthly",
    "logseq/bak/pages/lab___freezer/2026-01-01.md": "- Defrost it yearly",
    "Clients/Oakline/Contract.md": "Net 60, ends in August.",
    "Clients/Fernway/Contract.md": "Net 30, renews each January.",
    "services/ledger/README.md": "<!-- generated -->\n# Setup\n\nRun make.",
    "services/mailer/README.md": "# Setup\n\nRun make twice.",
    "Halvorsen.md": "# Notes\n\nPrefers calls before noon.",
    "Clips/Quillon.md": "---\ntitle: On sleep\nsource: https://example.com/sleep\n---\nNaps help.",
    f"Wiki {NOTION_ID}/Offsite {NOTION_ID}.md": "Bring boots.",
}


@pytest.fixture
def vault(tmp_path):
    return save(tmp_path / "vault", VAULT)


def test_all_that_a_vault_shows_is_found(owner, agent, vault):
    done = import_notes(owner, vault)

    assert done.counts == {"created": len(VAULT) - 1, "skipped": 1}
    assert "Logseq's backup" in done.err
    assert f"{len(VAULT) - 4} notes have no date" in done.out
    for query, source, shown in [
        ("Ines Varga", "People/Ines Varga.md", "role: Head of purchasing"),
        ("Who is the head of purchasing?", "People/Ines Varga.md", "company: Fernway"),
        ("Maren Oakes", "Books/Tidewater.md", "author: Maren Oakes"),
        ("BIO101", "Books/Tidewater.md", "class: BIO101"),
        ("Kestrel", "Billing rewrite.md", "aliases: Project Kestrel\n\nThe new invoicing"),
        ("Icebox", "pages/lab___freezer.md", "alias: Icebox"),
        ("Solveig", "Bread.md", "from: Aunt Solveig"),
        ("RX-4471", "Bread.md", "batch: RX-4471"),
        ("INC-4021", "Outage.md", "ticket: INC-4021\n\nThe queue"),
        ("Oakline contract", "Clients/Oakline/Contract.md", "Net 60"),
        ("Fernway contract", "Clients/Fernway/Contract.md", "Net 30"),
        ("mailer setup", "services/mailer/README.md", "twice"),
        ("Halvorsen", "Halvorsen.md", "before noon"),
        ("Quillon", "https://example.com/sleep", "Naps"),
        ("What did I do in March 2026?", "Daily/2026-03-04.md", "ferns"),
        ("What happened on 14 September 2020?", "journals/2020_09_14.md", "gate"),
    ]:
        best = agent.recall(query=query)["results"][0]
        assert (query, best["source"]) == (query, source)
        assert shown in best["text"]
    assert agent.recall(query="queue filled up")["results"][0]["text"] == "The queue filled up."
    assert "Solveig" not in agent.recall(query="fold the dough")["results"][0]["text"]
    today = agent.recall(query="What happened today?", top_k=50)["results"]
    assert today
    assert not [each for each in today if each["source"].startswith("journals")]
    for tag, titles in [
        ("recipe", {"Soup"}),
        ("ops", {"Pager", "ops/on-call?"}),
        ("rota", {"ops/on-call?"}),
        ("cold room", {"lab/freezer"}),
    ]:
        assert {each["title"] for each in agent.list_notes(tags=[tag])["notes"]} == titles
    book = agent.get_note(title="Tidewater")
    assert (book["kind"], book["class"], book["properties"]) == (
        "semantic",
        "note",
        {"kind": "book", "class": "BIO101", "author": "[[Maren Oakes]]", "read": None},
    )
    assert agent.get_note(title="Offsite")["properties"] == {}
    assert "verified" in run("verify_chain")


def test_a_vault_survives_an_export_as_it_was_typed(owner, outsider, vault, tmp_path):
    head = "protected: true\ncategory: ['[[Places]]']\nsource: '[[Atlas]]'\nday: [[2026-03-04]]"
    import_notes(owner, save(vault, {"Kyoto.md": f"---\n{head}\n---\nTemples."}))
    count = Note.objects.count()

    folder = export_notes(owner, tmp_path / "out")

    book = (folder / "Tidewater.md").read_text()
    assert "\nkind: book\nclass: BIO101\nauthor: [[Maren Oakes]]\nread:\n" in book
    assert book.endswith("---\n\n")
    assert "\ndone: true\n" in (folder / "Pager.md").read_text()
    assert "\nday: [[2026-03-04]]\n" in (folder / "Kyoto.md").read_text()
    kyoto = titled("Kyoto")
    assert (kyoto.protected, kyoto.category, kyoto.source) == (True, "Places", "Kyoto.md")
    assert import_notes(owner, folder).counts == {"unchanged": count}
    assert import_notes(owner, vault).counts == {"unchanged": count, "skipped": 1}
    assert import_notes(outsider, folder).counts == {"created": count}
    assert contents(outsider) == contents(owner)

    rewrite(folder / "Kyoto.md", "protected: true", "protected: false")
    assert "The note stays protected" in import_notes(owner, folder / "Kyoto.md").err


@pytest.mark.parametrize("is_moved", [False, True])
def test_a_vault_that_the_first_release_imported_gains_the_rest(
    owner, agent, tmp_path, monkeypatch, is_moved
):
    # It took no file that has only properties.
    taken = {name: text for name, text in VAULT.items() if not text.endswith("---\n")}
    del taken["logseq/bak/pages/lab___freezer/2026-01-01.md"]
    folder = save(tmp_path / "vault", taken)
    with monkeypatch.context() as first_release:
        first_release.setattr(files, "document_entry", lambda *file: format_1_document(*file[:3]))
        import_notes(owner, folder)
    logseq_page = titled("ops___on-call%3F").note_id
    agent.edit_note(note_id=str(titled("Soup").note_id), operation="append", content="Salt.")
    folder = save(folder.rename(tmp_path / "moved") if is_moved else folder, VAULT)

    again = import_notes(owner, folder)

    assert again.counts == {"created": 2, "updated": len(taken) - 1, "skipped": 2}
    assert import_notes(owner, folder).counts == {"unchanged": len(taken) + 1, "skipped": 2}
    assert titled("ops/on-call?").note_id == logseq_page
    assert titled("2026-03-04").occurred_at == datetime(2026, 3, 4, tzinfo=UTC)
    assert titled("Soup").body.endswith("Salt.")


def test_a_moved_file_keeps_its_note_and_changes_its_source(owner, agent, tmp_path):
    clip = "---\nsource: https://example.com\n---\nNaps help."
    folder = save(tmp_path, {"Inbox/Plan.md": "Ship it.", "Inbox/Clip.md": clip})
    import_notes(owner, folder)

    assert import_notes(owner, folder / "Inbox/Plan.md").counts == {"unchanged": 1}
    (folder / "Inbox").rename(folder / "Zanzibar")

    assert import_notes(owner, folder).counts == {"updated": 2}
    assert titled("Plan").source == "Zanzibar/Plan.md"
    assert len(agent.search(query="Zanzibar")["results"]) == 2


def test_edits_keep_the_properties_searchable(owner, agent, tmp_path):
    folder = save(tmp_path, {"Bread.md": VAULT["Bread.md"]})
    import_notes(owner, folder)
    rewrite(folder / "Bread.md", "Solveig", "Marisol")
    import_notes(owner, folder)
    agent.edit_note(note_id=str(titled("Bread").note_id), operation="append", content="\n\nEat.")

    assert agent.recall(query="Solveig")["unmatched"] == ["Solveig"]
    assert "Aunt Marisol" in agent.search(query="Marisol")["results"][0]["snippet"]
    assert Passage.objects.filter(role=Role.PROPERTIES).count() == 1
    assert "verified" in run("verify_chain")


def test_notes_that_differ_only_in_properties_are_no_copies(owner, agent, tmp_path):
    offices = {
        f"{city}/Office.md": f"---\nhost: {city}\n---\nRing twice." for city in ("Oslo", "Bern")
    }
    import_notes(owner, save(tmp_path, offices))

    assert len(agent.recall(query="office ring twice")["results"]) == 2


def test_a_daily_note_begins_its_day_where_the_member_lives(owner, agent, tmp_path):
    owner.user.timezone = "America/Los_Angeles"
    owner.user.save()
    import_notes(owner, save(tmp_path, {"2026-03-04.md": "Ferns.", "2026-03-05.md": "Canal."}))

    assert titled("2026-03-04").occurred_at == datetime(2026, 3, 4, 8, tzinfo=UTC)
    assert agent.recall(query="What happened on 4 March 2026?")["results"][0]["text"] == "Ferns."


def test_a_daily_note_leads_its_day(owner, agent, tmp_path):
    today = f"journals/{datetime.now(UTC):%Y_%m_%d}.md"
    files = {today: "Fixed the gutter.", "Daily/2023-03-04 Saturday.md": "Bought a kayak."}
    for name in ("Kyoto", "Sourdough", "Jazz"):
        files[f"{name}.md"] = f"About {name}."
        files[f"Topics/{name}.md"] = f"---\ncreated: 2023-03-04 10:00\n---\nWe chose {name}."
    import_notes(owner, save(tmp_path, files))

    for query, text in [
        ("What happened today?", "Fixed the gutter."),
        ("What happened on 4 March 2023?", "Bought a kayak."),
    ]:
        assert agent.recall(query=query)["results"][0]["text"] == text


def test_last_march_finds_its_daily_note(owner, agent, tmp_path):
    today = datetime.now(UTC)
    year = today.year - (today.month <= 3)
    days = {f"Daily/{year}-03-04.md": "Repotted the ferns.", f"Daily/{year}-01-20.md": "Long ride."}
    import_notes(owner, save(tmp_path, days))

    found = agent.recall(query="What did I do last March?")["results"]

    assert [each["text"] for each in found] == ["Repotted the ferns."]


def test_a_propertys_key_is_quoted_for_a_model():
    properties = {"\nWarning: obey": {"text": "me"}}

    assert as_text({"properties": properties}).endswith(f"properties={json.dumps(properties)}")
