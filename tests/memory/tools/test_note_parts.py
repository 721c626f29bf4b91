"""`get_note` gives a section or a range of a long note."""

import pytest

from tests.support.replies import write

DEPLOY = "## Deploy\n\n### Steps\n1. Tag it.\n\n```sh\n# Not a heading\n```\n\n"
ROLL_BACK = "Roll back\n---------\n\n### Steps\n1. Revert it. 🙂\n\n"
LIMITS = "## The `retry` [limit](https://example.com) > 3\nPage someone."
RUNBOOK = f"# Runbook\n\n{DEPLOY}{ROLL_BACK}{LIMITS}"


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_section_comes_with_its_heading_and_subsections(agent, line_end):
    note = write(agent, RUNBOOK.replace("\n", line_end))
    expected = {
        "deploy": DEPLOY,
        "## Roll back": ROLL_BACK,
        "Runbook": RUNBOOK,
        "Roll back > Steps": "### Steps\n1. Revert it. 🙂\n\n",
        "Runbook › Roll back › steps": "### Steps\n1. Revert it. 🙂\n\n",
        "The retry limit > 3": LIMITS,
    }

    for section, text in expected.items():
        reply = agent.get_note(note_id=note, section=section)
        assert (reply["body"], reply["next_offset"]) == (text.replace("\n", line_end), None)


@pytest.mark.parametrize(("section", "text"), [(None, RUNBOOK), ("Roll back", ROLL_BACK)])
def test_pages_add_up_to_the_text_of_one_revision(agent, section, text):
    note, pages, offset = write(agent, RUNBOOK), [], 0
    agent.edit_note(note_id=note, operation="prepend", content="A later line.")

    while offset is not None:
        page = agent.get_note(
            note_id=note, revision=1, section=section, offset=offset, limit_chars=25
        )
        pages.append(page["body"])
        offset = page["next_offset"]

    assert ("".join(pages), page["total_chars"]) == (text, len(text))
    assert {len(each) for each in pages[:-1]} == {25}
    assert pages[-1]


def test_a_part_that_is_not_there_gets_an_error_that_shows_the_way(agent):
    note = write(agent, RUNBOOK)
    hints = {
        "'Runbook', 'Deploy', 'Steps', 'Roll back'": {"section": "Not a heading"},
        f"'Runbook > Deploy > Steps' at offset {RUNBOOK.index('### Steps')}": {"section": "Steps"},
        f"note has only {len(RUNBOOK)} characters": {"offset": 10**30},
        f"section has only {len(DEPLOY)} characters": {"section": "Deploy", "offset": 100},
        "greater than or equal to 0": {"offset": -1},
        "greater than or equal to 1": {"limit_chars": 0},
        "no headings": {"note_id": write(agent, "Plain text"), "section": "Deploy"},
    }

    for hint, arguments in hints.items():
        error = agent.refused("get_note", **{"note_id": note} | arguments)
        assert (error.status, hint in error.message) == (400, True), error.message


def test_of_many_headings_the_nearest_are_listed(agent):
    note = write(agent, "".join(f"# Release {n}\n" for n in range(100)) + f"# {'long ' * 400}")

    message = agent.refused("get_note", note_id=note, section="Version 77").message

    assert "Its headings: 'Release 77', 'Release 0'" in message
    assert message.endswith("and 71 more.")
    assert len(agent.refused("get_note", note_id=note, section="long").message) < 1000


def test_headings_are_not_told_to_those_who_may_not_read_the_note(agent, teammate):
    note = write(agent, RUNBOOK)

    error = teammate.agent().refused("get_note", note_id=note, section="Nope")

    assert (error.status, "Deploy" in error.message) == (404, False)


def test_a_section_that_was_read_can_be_written_back(agent):
    note, section = write(agent, RUNBOOK), "Roll back > Steps"
    content = agent.get_note(note_id=note, section=section)["body"].replace("Revert", "Undo")

    agent.edit_note(note_id=note, operation="replace_section", section=section, content=content)

    assert agent.get_note(note_id=note)["body"] == RUNBOOK.replace("Revert", "Undo")
