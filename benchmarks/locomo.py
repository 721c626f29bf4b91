"""Reads LoCoMo (Maharana et al., 2024). The data is CC BY-NC 4.0, and is not in this repository."""

import json
import re
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

ANSWERABLE_CATEGORIES = (1, 2, 3, 4)


@dataclass(frozen=True)
class Conversation:
    space: str
    notes: list[dict[str, str]]
    # Each question, with the places in `notes` of its evidence.
    questions: list[tuple[str, set[int]]]


def read(path: Path) -> list[Conversation]:
    samples = json.loads(path.read_text(encoding="utf-8"))
    return [_conversation(f"conversation-{n}", sample) for n, sample in enumerate(samples)]


def _conversation(space: str, sample: dict[str, Any]) -> Conversation:
    notes = []
    places: dict[str, int] = {}
    for thread, turns in sample["conversation"].items():
        if not isinstance(turns, list):
            continue
        date = sample["conversation"][f"{thread}_date_time"]
        moment = datetime.strptime(date, "%I:%M %p on %d %B, %Y").replace(tzinfo=UTC)
        for turn in turns:
            image = f" [image: {turn['blip_caption']}]" if turn.get("blip_caption") else ""
            body = f"{turn['speaker']}: {turn['text']}{image}"
            places[turn["dia_id"]] = len(places)
            notes.append(
                {"body": body, "space": space, "thread": thread, "occurred_at": moment.isoformat()}
            )
    questions = []
    for item in sample["qa"]:
        named = re.split(r"[;,\s]+", " ".join(item.get("evidence", [])))
        evidence = {places[turn] for turn in named if turn in places}
        if evidence and item["category"] in ANSWERABLE_CATEGORIES:
            questions.append((item["question"], evidence))
    return Conversation(space, notes, questions)
