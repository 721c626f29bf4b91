"""Links, properties, tasks and attachments on a note's page."""

import re

import pytest
from django.urls import reverse

from heartwood.classification import Level
from memory.console.notes.markdown import render_markdown
from tests.memory.console.test_note_text import tags_in
from tests.memory.transfer.support import import_notes, save, titled

LINKS = {
    "[[halvorsen]]": "Notes",
    "[[Halvorsen#Opening hours|when]]": "Notes",
    "![[Project Kestrel]]": "Billing",
    "[[ops/on-call?]]": "ops/on-call?",
    "[[Mar 4th, 2026]]": "2026_03_04",
    "[[Contract]]": "Oakline's",
    "[[Fernway/Contract]]": "Fernway's",
    "[theirs](../Fernway/Contract.md)": "Fernway's",
    "[folder](../../docs/)": "Docs",
    "[café](/Caf%C3%A9%20menu.md#prices)": "Café menu",
    "[[Clip]]": "On sleep",
    "[[école notes]]": "école Notes",
}
FILES = {
    "Clients/Oakline/Index.md": "\n\n".join(LINKS),
    "Clients/Oakline/Contract.md": "# Oakline's",
    "Clients/Fernway/Contract.md": "# Fernway's",
    "People/Halvorsen.md": "# Notes\n\n## Opening hours\n\nBefore noon. [[#Opening Hours]]",
    "Billing.md": "---\naliases: [Project Kestrel]\nowner: [[Halvorsen]]\n<b>: <i>*x*\n---\n",
    "pages/ops___on-call%3F.md": "- Swap [[Contract]] [gone](../Other/Contract.md)",
    "journals/2026_03_04.md": "- Ferns",
    "docs/README.md": "# Docs",
    "Café menu.md": "Soup",
    "Clip.md": "---\ntitle: On sleep\nsource: https://example.com\n---\nNaps",
}


def address_of(title):
    return reverse("admin:note", args=[titled(title).note_id])


def article(person, title):
    page = person.console().get(address_of(title)).text
    return re.search(r"<article.*</article>", page, re.DOTALL)[0]


def addresses_in(html):
    return [attributes["href"] for tag, attributes in tags_in(html) if tag == "a"]


def test_links_lead_to_their_notes(owner, agent, tmp_path):
    import_notes(owner, save(tmp_path, FILES))
    agent.create_note(title="école Notes", body="Written here.")

    led = addresses_in(article(owner, "Index"))

    assert [each.partition("#")[0] for each in led] == list(map(address_of, LINKS.values()))
    fragment, target = led[1].partition("#")[2], article(owner, "Notes")
    assert f'<h2 id="{fragment}">Opening hours' in target
    assert addresses_in(target) == [f"#{fragment}"]

    properties = article(owner, "Billing")
    assert addresses_in(properties) == [address_of("Notes")]
    assert "<dt>&lt;b&gt;</dt><dd>&lt;i&gt;*x*</dd>" in properties

    (of_several,) = addresses_in(article(owner, "ops/on-call?"))
    assert "Contract" not in of_several
    choices = owner.console().get(of_several).text
    assert {address_of("Oakline's"), address_of("Fernway's")} <= set(addresses_in(choices))
    assert "Clients/Fernway/Contract.md" in choices


@pytest.mark.any_database
def test_a_link_to_a_hidden_note_is_like_one_to_no_note(owner, org_admin, team, tmp_path):
    owner.agent().create_note(
        space="team",
        title="Index",
        body="[[Pay]] [[Wages]] [x](Pay.md) [[Merger]] [[Diary]] [[Old]]",
    )
    before = article(owner, "Index")
    pay = "---\nclassification: restricted\nalias: Wages\n---\nHigh."
    import_notes(org_admin, save(tmp_path, {"Pay.md": pay}), "--space", "team")
    admin = org_admin.agent(clearance=Level.RESTRICTED)
    admin.create_note(space="team", title="Merger", body="Soon.", classification="restricted")
    admin.create_note(title="Diary", body="Private.")
    admin.delete_note(note_id=admin.create_note(space="team", body="Old")["note_id"])

    assert (article(owner, "Index"), addresses_in(before)) == (before, [])
    assert len(addresses_in(article(org_admin, "Index"))) == 4


@pytest.mark.any_database
def test_a_thread_is_read_from_note_to_note_past_hidden_ones(owner, org_admin, team):
    writer = org_admin.agent(clearance=Level.RESTRICTED)
    for title, thread, level in [
        ("One", "t", "internal"),
        ("Secret", "t", "restricted"),
        ("Aside", "u", "internal"),
        ("Two", "t", "internal"),
    ]:
        writer.create_note(space="team", body=title, thread=thread, classification=level)

    def steps(title):
        links = (each for _, each in tags_in(owner.console().get(address_of(title)).text))
        return {each["rel"]: each["href"] for each in links if each.get("rel") in ("prev", "next")}

    assert (steps("One"), steps("Two")) == (
        {"next": address_of("Two")},
        {"prev": address_of("One")},
    )


@pytest.mark.any_database
def test_tasks_are_boxes_that_cannot_be_ticked():
    html = render_markdown("- [ ] Order\n- [x] Pay\n- [link](https://example.com)")

    boxes = [attributes for tag, attributes in tags_in(html) if tag == "input"]
    assert [("checked" in each, "disabled" in each) for each in boxes] == [
        (False, True),
        (True, True),
    ]


@pytest.mark.parametrize(
    ("body", "name"),
    [
        ("![[floor plan.png|300]]", "floor plan.png"),
        ("![](../assets/floor%20plan.png)", "floor plan.png"),
        ("![The plan](plan.PNG)", "The plan"),
        ("[Terms](files/terms.pdf)", "Terms"),
    ],
)
@pytest.mark.any_database
def test_an_attachment_says_that_it_was_not_imported(body, name):
    assert render_markdown(body).strip() == (
        f'<p><span class="attachment">{name} <small>attachment not imported</small></span></p>'
    )


@pytest.mark.any_database
def test_brackets_in_code_stay_text():
    assert [tag for tag, _ in tags_in(render_markdown("`[[a]]` \\[[b]]"))] == ["p", "code"]
