"""Recall across languages, through the public API, on questions that nothing was tuned on.

python -m benchmarks.languages [--model NAME] [--tuning]
"""

import argparse
import sys
from collections.abc import Callable, Sequence
from functools import partial
from statistics import mean, median
from typing import Any

from benchmarks import rewordings
from benchmarks.harness import Client, Server, installation, new_token, serving
from benchmarks.quality import EFFORTS, answers_to, at_least
from benchmarks.stores import DATA, Ask, read

LANGUAGES = ("English", "German", "Spanish", "Chinese")
GOAL = 0.85

Notes = dict[str, dict[str, str]]


def english_notes(data: Any) -> Notes:
    """A set's own notes, among those of all other sets of short notes."""
    notes = {}
    for file in ("team-notes.json", "faq.json", "shop-notes.json", "handbook.json"):
        is_titled = file in ("faq.json", "handbook.json")
        for key, body in read(DATA / file)["notes"].items():
            notes[key] = {"title": key, "body": body} if is_titled else {"body": body}
    own = {key: {"body": body} for key, body in data["notes"].items()}
    return {f"{key} " if key in own else key: note for key, note in notes.items()} | own


def asks_in(language: str, data: Any, notes: Notes, keys: Sequence[str]) -> list[Ask]:
    column, places = LANGUAGES.index(language), list(notes)
    return [Ask(data["answerable"][key][column], frozenset([places.index(key)])) for key in keys]


def on_english_notes(data: Any, ids: list[str], recall: Callable[..., Any]) -> list[bool]:
    held = []
    for column, language in enumerate(LANGUAGES):
        asks = asks_in(language, data, english_notes(data), data["answerable"])
        answers = answers_to(asks, ids, recall)
        near, unanswerable = (
            answers_to([Ask(each[column]) for each in data[kind]], ids, recall)
            for kind in ("near_miss", "unanswerable")
        )
        held.append(at_least(f"{language}, first three", [a.recall_at(3) for a in answers], GOAL))
        print(
            f"     first {mean(each.recall_at(1) for each in answers):.2f},",
            f"strong {mean(each.is_strong for each in answers):.2f},",
            f"median results {median(len(each.places) for each in answers):g};",
            f"near misses not strong {mean(not each.is_strong for each in near):.2f};",
            f"unanswerable missing {mean(a.evidence == 'missing' for a in unanswerable):.2f},",
            f"not strong {mean(not each.is_strong for each in unanswerable):.2f}",
        )
    return held


def on_translated_notes(data: Any, ids: list[str], recall: Callable[..., Any]) -> None:
    """The note that answers is in another language, and its rivals mostly share the query's."""
    asks = asks_in("English", data, english_notes(data), data["translated"])
    answers = answers_to(asks, ids, recall)
    print(
        f"     English on {len(asks)} translated notes:",
        f"first three {mean(each.recall_at(3) for each in answers):.2f},",
        f"first {mean(each.recall_at(1) for each in answers):.2f},",
        f"strong {mean(each.is_strong for each in answers):.2f}",
    )


def likeness(server: Server, data: Any, *, wordings: Any) -> None:
    """The thresholds for similar memories and for blind spots."""
    client, unrelated = Client(server, new_token("updates")), []
    for old, _ in data["updates"]:
        unrelated.append(bool(client.call("remember_about_user", fact=old)["similar"]))
    listed = [
        old in [each["text"] for each in client.call("remember_about_user", fact=new)["similar"]]
        for old, new in data["updates"]
    ]
    print(f"     Of {len(listed)} updates, {sum(listed)} list their old fact as similar")
    print(f"     Of {len(unrelated)} unrelated facts, {sum(unrelated)} list another")
    for name, pairs in (("english", wordings), ("other", data)):
        for kind in ("same", "different"):
            count = rewordings.grouped(server, f"{name}-{kind}", pairs[kind])
            print(f"     Pairs that group, {name}, {kind}: {count} of {len(pairs[kind])}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="multilingual")
    parser.add_argument("--tuning", action="store_true", help="Use the sets that were tuned on.")
    options = parser.parse_args()
    suffix = ".json" if options.tuning else "-held-out.json"
    data = read(DATA / f"languages{suffix}")
    english = english_notes(data)
    mixed = english | {key: {"body": body} for key, body in data["translated"].items()}
    held = []
    with installation(model=options.model), serving() as server:
        client = Client(server, new_token("team", ["english", "mixed"]))
        english_ids, mixed_ids = (
            client.store([note | {"space": space} for note in notes.values()])
            for space, notes in (("english", english), ("mixed", mixed))
        )
        for effort in EFFORTS:
            print(f"{len(english)} notes, effort={effort}")
            recall = partial(client.call, "recall", effort=effort)
            held += on_english_notes(data, english_ids, partial(recall, space="english"))
            on_translated_notes(data, mixed_ids, partial(recall, space="mixed"))
        likeness(server, data, wordings=read(DATA / f"wordings{suffix}"))
    sys.exit(0 if all(held) else 1)


if __name__ == "__main__":
    main()
