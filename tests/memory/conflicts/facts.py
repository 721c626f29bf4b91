"""A fact, and its replacement in words that the question does not find."""

OLD = "Background jobs use Celery with Redis."
NEW = "We replaced Celery with Temporal."
ASKED = "What runs our background jobs?"
FIFTEEN, SIXTEEN = (f"The orders database runs PostgreSQL {n}." for n in (15, 16))
WHICH = "Which PostgreSQL does the orders database run?"


def remember(agent, fact, **labels):
    tool = "remember_about_project" if "space" in labels else "remember_about_user"
    return agent.call(tool, fact=fact, **labels)["note_id"]


def outdated(reply):
    """Each flagged result, with the fact that it is flagged for."""
    flagged = [each for each in reply["results"] if "possibly_outdated" in each["flags"]]
    assert flagged == [each for each in reply["results"] if each["newer_note_id"]]
    return {each["note_id"]: each["newer_note_id"] for each in flagged}
