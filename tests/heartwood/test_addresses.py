"""Back and Reload repeat a search, and nobody else can read its words from the address."""

import secrets

import pytest

from tests.heartwood.test_frame import HTMX
from tests.support.people import Person


@pytest.mark.parametrize(
    ("path", "field"),
    [("notes/", "q"), ("notes/trash/", "q"), ("inspector/", "query")],
)
def test_an_address_repeats_the_words_for_that_sign_in_only(owner, agent, outsider, path, field):
    agent.delete_note(note_id=agent.create_note(body="Otter")["note_id"])
    Person(outsider.organization, "owner")
    console = owner.console()

    address = console.post(f"/console/{path}", {field: "walrus é"}, headers=HTMX)["HX-Replace-Url"]

    assert "walrus" not in address
    assert "walrus é" in console.get(address).text
    elsewhere = [owner.console().get(address), console.get(f"/console/{path}?sealed=é")]
    console.post("/console/switch/", {"organization": "globex"})
    for page in (*elsewhere, console.get(address)):
        assert (page.status_code, "walrus" in page.text) == (200, False)


def test_words_too_long_for_an_address_are_left_out(owner):
    words = "".join(chr(0x4E00 + secrets.randbelow(20_000)) for _ in range(3000))

    response = owner.console().post("/console/notes/", {"q": words}, headers=HTMX)

    assert response["HX-Replace-Url"] == "/console/notes/"
