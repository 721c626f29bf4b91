"""Notes that the tests of this folder share."""

from datetime import timedelta

from django.utils import timezone

QUESTION = "Which retry limit was agreed for the payments database?"
RIGHT = "The payments database retry limit is 3 attempts"
LOOK_ALIKE = "The orders database retry limit is 5 attempts"
UNRELATED = [
    "Send the newsletter every Thursday",
    "The office plants need water on Mondays",
    "Lunch is at noon on the terrace",
    "Bring a coat when you visit Oslo",
    "The cat sleeps on the sofa",
    "Violins have four strings",
]


def days_ago(days):
    return (timezone.now() - timedelta(days=days, minutes=1)).isoformat()


def write(agent, body, *, age=0, **labels):
    return agent.create_note(body=body, occurred_at=days_ago(age), **labels)["note_id"]


def write_unrelated(agent):
    written = agent.create_notes(notes=[{"body": body} for body in UNRELATED])["notes"]
    return [each["note_id"] for each in written]
