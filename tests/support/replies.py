"""Small helpers for writing notes and reading replies."""

from datetime import UTC, datetime, timedelta


def days_ago(days, **more):
    return (datetime.now(UTC) - timedelta(days=days, **more)).isoformat()


def write(agent, body, **arguments):
    return agent.create_note(body=body, **arguments)["note_id"]


def ids(reply, key="results"):
    return [each["note_id"] for each in reply[key]]


def drops(reply):
    return {each["note_id"]: (each["reason"], each["detail"]) for each in reply["dropped"]}
