"""The Notes pages, checked against what an agent then gets from the API."""

from urllib.parse import urlencode

import pytest

from heartwood.classification import Level
from memory.accounts.spaces import set_grant
from memory.models import Note, Revision, Scope
from tests.support.forms import OpenForm

NOTE = {"space": "personal", "kind": "semantic", "classification": 1, "body": "Retry three times."}


def path_of(written, rest=""):
    return f"/console/notes/{written['note_id']}/{rest}"


def editor(console, written):
    return OpenForm(console, path_of(written, "edit/"))


def edit_form(console, written):
    """The fields as a browser would send them back untouched."""
    return editor(console, written).fields


def titles(response):
    return [row.note.current.title for row in response.context["rows"]]


def test_a_note_written_in_the_console_is_recalled_by_an_agent(owner, agent, team, rows):
    fields = NOTE | {"space": "team", "body": "# Retries\r\nTry three times.", "tags": "ops, db,"}

    page = owner.console().post("/console/notes/new/", fields, follow=True)

    [hit] = agent.recall(query="how many retries")["results"]
    note = agent.get_note(note_id=hit["note_id"])
    assert (note["title"], note["space"], note["tags"]) == ("Retries", "team", ["ops", "db"])
    assert note["body"] == "# Retries\nTry three times."
    assert page.request["PATH_INFO"] == path_of(hit)
    for event in ("note.created", "read.note"):
        assert rows(event)[0]["actor"]["kind"] == "person"


@pytest.mark.parametrize(
    "mistake",
    [
        {"body": "  "},
        {"body": "é" * 600_000},
        {"title": "x" * 301},
        {"classification": Level.RESTRICTED},
        {"space": "absent"},
        {"occurred_at": "last spring"},
        {"occurred_at": "0001-01-01T00:00+05:00"},
        {"supersedes": "not-an-id"},
        {"supersedes": "00000000-0000-0000-0000-000000000000"},
    ],
    ids=lambda mistake: next(iter(mistake)),
)
def test_a_mistake_is_shown_beside_its_field_and_loses_nothing(owner, mistake):
    page = owner.console().post("/console/notes/new/", NOTE | {"category": "kept"} | mistake)

    assert page.context["form"].errors.keys() == mistake.keys()
    assert 'value="kept"' in page.text
    assert not Note.objects.exists()


@pytest.mark.parametrize(
    ("back_to", "followed"), [("/console/agents/audit/", True), ("//elsewhere.example/", False)]
)
def test_another_page_prefills_the_form_without_saving(owner, team, back_to, followed):
    console = owner.console()
    given = {"prefill": 1, "title": "Who is on call?", "space": "team", "next": back_to}

    form = console.post("/console/notes/new/", given).context["form"]

    assert (form["title"].value(), form["space"].value()) == ("Who is on call?", "team")
    assert not form.errors
    assert not Note.objects.exists()
    saved = console.post("/console/notes/new/", NOTE | {"next": back_to})
    assert (saved.url == back_to) is followed


def test_only_a_save_tells_the_blind_spot_that_it_was_fixed(owner, agent):
    written, fixed = agent.create_note(body="Old."), "/console/agents/audit/?fixed=7"
    form = OpenForm(owner.console(), path_of(written, f"edit/?{urlencode({'next': fixed})}"))

    assert 'href="/console/agents/audit/">Cancel' in form.page.text
    assert form.send().redirect_chain == [("/console/agents/audit/", 302)]
    assert form.send(body="New.").redirect_chain == [(fixed, 302)]


def test_a_secret_is_stored_with_a_warning(owner):
    def page_after(body):
        return owner.console().post("/console/notes/new/", NOTE | {"body": body}, follow=True).text

    assert "seems to hold a secret" in page_after("The database password is hunter2-Xk39.")
    assert "seems to hold a secret" not in page_after("The database is in Frankfurt.")
    assert Note.objects.count() == 2


def test_an_edit_changes_only_what_was_touched(owner, agent):
    written = agent.create_note(
        body="  First line\r\nSecond line\n",
        tags=["a, b", "c"],
        personal_data=True,
        occurred_at="2026-03-01T23:30:15.5-08:00",
        expires_at="2999-01-01T00:00:30Z",
    )
    before, console = agent.get_note(note_id=written["note_id"]), owner.console()

    console.post(path_of(written, "edit/"), edit_form(console, written))
    assert Revision.objects.count() == 1
    console.post(path_of(written, "edit/"), edit_form(console, written) | {"category": "ops"})

    after = agent.get_note(note_id=written["note_id"])
    assert (after["revision"], after["category"]) == (2, "ops")
    for label in ("title", "body", "tags", "personal_data", "occurred_at", "expires_at"):
        assert after[label] == before[label]


def test_a_person_may_lower_protection_once_they_confirm_that_very_lowering(owner, agent):
    written, console = agent.remember_about_user(fact="I like tea."), owner.console()
    form = editor(console, written)

    def protection():
        note = agent.get_note(note_id=written["note_id"])
        return note["classification"], note["personal_data"]

    one = form.send(personal_data=None).context["form"].lowering
    both = form.send(personal_data=None, classification=Level.PUBLIC, agrees_to=one)

    assert protection() == ("internal", True)
    assert "from internal to public, and no longer treat it as personal data" in both.text
    OpenForm(console, both).send(agrees_to=both.context["form"].lowering)
    assert protection() == ("public", False)


@pytest.mark.parametrize(
    ("typed", "tags"),
    [
        ({}, ["old", "kept", "theirs"]),
        ({"tags": "kept, mine", "classification": Level.CONFIDENTIAL}, ["kept", "theirs", "mine"]),
    ],
)
def test_saving_an_overtaken_edit_again_keeps_the_newer_labels(org_admin, typed, tags):
    agent, console = org_admin.agent(clearance=Level.RESTRICTED), org_admin.console()
    written = agent.create_note(title="Pay", body="Before.", tags=["old", "kept"])
    form = editor(console, written)
    newer = {"title": "Salaries", "classification": "restricted", "personal_data": True}
    newer |= {"expires_at": "2999-01-01T00:00:30Z", "subject": "Ada"}
    agent.edit_note(note_id=written["note_id"], tags=["old", "kept", "theirs"], **newer)

    conflict = form.send(body="After.", **typed)
    OpenForm(console, conflict).send()

    assert "A classification that they raised is never lowered" in conflict.text
    note = agent.get_note(note_id=written["note_id"])
    assert note == note | newer | {"body": "After.", "tags": tags}


def test_an_overtaken_edit_of_a_label_keeps_the_newer_text(owner, agent):
    written, console = agent.create_note(body="Before."), owner.console()
    form = editor(console, written)
    agent.edit_note(note_id=written["note_id"], operation="replace", content="After.")

    OpenForm(console, form.send(category="ops")).send()

    note = agent.get_note(note_id=written["note_id"])
    assert (note["title"], note["body"], note["category"]) == ("After.", "After.", "ops")


def test_an_overtaken_edit_keeps_both_texts_until_it_is_saved_again(owner, agent):
    written, console = agent.create_note(title="Limit", body="The limit is 3."), owner.console()
    mine = edit_form(console, written) | {"body": "The limit is 4."}
    agent.edit_note(note_id=written["note_id"], operation="replace", content="The limit is 5.")

    page = console.post(path_of(written, "edit/"), mine)

    assert "assistant changed this note meanwhile" in page.text
    assert "<ins>5</ins>" in page.text
    assert "The limit is 4.</textarea>" in page.text
    assert agent.get_note(title="Limit")["body"] == "The limit is 5."
    OpenForm(console, page).send()
    assert agent.get_note(title="Limit")["body"] == "The limit is 4."


def test_an_edit_to_a_note_trashed_meanwhile_keeps_the_text(owner, agent):
    written, console = agent.create_note(body="Old."), owner.console()
    mine = edit_form(console, written) | {"body": "Typed with care."}
    agent.delete_note(note_id=written["note_id"])

    page = console.post(path_of(written, "edit/"), mine).text

    assert "moved to the trash" in page
    assert "Typed with care." in page


def test_history_shows_authors_and_changes_and_a_revert_is_a_new_revision(owner, agent):
    written, console = agent.create_note(title="Limit", body="The limit is 3."), owner.console()
    changed = {"body": "The limit is 9.", "kind": "procedural"}
    console.post(path_of(written, "edit/"), edit_form(console, written) | changed)

    page = console.get(path_of(written, "revisions/2/"))

    history = console.get(path_of(written, "revisions/")).context["cl"].result_list
    assert [each.agent_name for each in history] == ["", "assistant"]
    for mark in ["<del>3</del>", "<ins>9</ins>", "<del>semantic</del>", "<ins>procedural</ins>"]:
        assert mark in page.text
    stale = console.post(path_of(written, "revert/"), {"number": 1, "seen": 1})
    assert stale.status_code == 409
    console.post(path_of(written, "revert/"), {"number": 1, "seen": 2})
    twice = console.post(path_of(written, "revert/"), {"number": 1, "seen": 2}, follow=True)
    assert "Revision 3 now says what revision 1 said." in twice.text
    note = agent.get_note(title="Limit")
    assert (note["revision"], note["body"], note["kind"]) == (3, "The limit is 3.", "semantic")
    for number in (0, 4, 10**30):
        assert console.get(path_of(written, f"revisions/{number}/")).status_code == 404


def test_declassifying_a_note_does_not_open_its_history(owner, org_admin, team):
    written = org_admin.agent(clearance=Level.RESTRICTED).create_note(
        space="team", title="Deal", body="The price is hush-hush.", classification="restricted"
    )
    theirs = org_admin.console()
    relaxed = {"body": "There is a deal.", "classification": Level.INTERNAL}
    relaxed["agrees_to"] = "lower the classification from restricted to internal"
    theirs.post(path_of(written, "edit/"), edit_form(theirs, written) | relaxed)
    console = owner.console()

    pages = [
        console.get(path_of(written, "revisions/2/")),
        console.get(path_of(written, "revisions/1/")),
        console.post(path_of(written, "revert/"), {"number": 1, "seen": 2}),
        console.post(path_of(written, "edit/"), NOTE | {"seen": 1}),
    ]

    assert [page.status_code for page in pages] == [200, 404, 404, 200]
    assert not any("hush" in page.text for page in pages)


def test_trash_and_restore(owner, agent):
    written, console = agent.create_note(title="Keys", body="In the blue box."), owner.console()

    console.post(path_of(written, "trash/"))

    assert agent.search(query="blue box")["results"] == []
    assert titles(console.get("/console/notes/")) == []
    assert titles(console.get("/console/notes/trash/")) == ["Keys"]
    console.post(path_of(written, "restore/"))
    assert agent.search(query="blue box")["evidence"] == "found"
    assert titles(console.get("/console/notes/trash/")) == []


def test_a_reader_changes_nothing(owner, agent, teammate, org_admin, team):
    written = agent.create_note(space="team", body="Ours.")
    set_grant(actor=org_admin.actor, space=team, membership=teammate.membership, scope=Scope.READ)
    console = teammate.console()

    assert path_of(written, "edit/") not in console.get(path_of(written)).text
    assert console.get(path_of(written, "edit/")).status_code == 403
    assert console.post(path_of(written, "trash/")).status_code == 403
    edited = console.post(path_of(written, "edit/"), NOTE | {"seen": 1})
    assert "but not write to it" in edited.text
    assert Revision.objects.count() == 1


def test_search_finds_by_meaning_and_includes_what_agents_no_longer_get(owner, agent, rows):
    old = agent.create_note(title="Old", body="Our dog is a poodle.")
    agent.create_note(title="New", body="Our dog is a beagle.", supersedes=[old["note_id"]])
    agent.create_note(
        title="Gone",
        body="The dog is at the vet.",
        occurred_at="2020-01-01",
        expires_at="2021-01-01",
    )
    agent.create_note(title="Tax", body="Invoices are due monthly.")

    page = owner.console().post(
        "/console/notes/", {"q": "puppy dog"}, headers={"HX-Request": "true"}
    )

    assert sorted(titles(page)) == ["Gone", "New", "Old"]
    assert (page.text.count("Superseded"), page.text.count("Expired")) == (1, 1)
    assert "puppy" not in page["HX-Replace-Url"] + str(rows("read.search"))


def test_browsing_filters_and_pages_in_a_fixed_number_of_queries(
    owner, agent, team, django_assert_max_num_queries
):
    agent.create_notes(notes=[{"body": f"Note {number}"} for number in range(33)])
    agent.remember_about_project(space="team", fact="A fact", kind="episodic")
    console = owner.console()
    console.get("/console/notes/")

    with django_assert_max_num_queries(10):
        first = titles(console.get("/console/notes/"))

    assert (len(first), first[:2]) == (30, ["A fact", "Note 32"])
    assert titles(console.get("/console/notes/?page=2")) == [f"Note {n}" for n in (3, 2, 1, 0)]
    for chosen in ("space=team", "kind=episodic", "note_class=memory"):
        assert titles(console.get(f"/console/notes/?{chosen}")) == ["A fact"]
    assert console.get("/console/notes/?space=absent").status_code == 404
    assert console.get("/console/notes/?kind=odd").status_code == 400
