import json
from pathlib import Path

NOTES = json.loads(Path(__file__).with_name("notes.json").read_text())


def write(agent, *notes):
    """Each is a body, or a note's arguments. Returns their IDs."""
    notes = [{"body": each} if isinstance(each, str) else each for each in notes]
    return [agent.create_note(**each)["note_id"] for each in notes]


def places(reply, ids):
    """Where each result stands in `ids`. None for any other note."""
    found = [each["note_id"] for each in reply["results"]]
    return [ids.index(each) if each in ids else None for each in found]
