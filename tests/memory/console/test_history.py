import re

from django.urls import reverse

from tests.support.pages import words


def test_the_history_is_named_and_says_which_revision_is_current(owner, agent):
    note_id = agent.create_note(title="Release calendar", body="Thursdays.")["note_id"]
    agent.edit_note(note_id=note_id, title="Salary bands")
    console = owner.console()

    listed = console.get(reverse("admin:note_revisions", args=[note_id]))
    old, new = (
        words(console.get(reverse("admin:note_revision", args=[note_id, n]))) for n in (1, 2)
    )

    assert re.search(r"<title>\s*History", listed.text)
    assert re.findall(r"Revision \d(?: Current)?", words(listed)) == [
        "Revision 2 Current",
        "Revision 1",
    ]
    assert "Revision 1: Release calendar The first text" in old
    assert "Revision 2 Current" in new
