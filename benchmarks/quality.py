"""Retrieval quality, through the public API with default settings.

python -m benchmarks.quality [--locomo PATH]
"""

import argparse
import json
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import mean, median
from typing import Any

from benchmarks import locomo
from benchmarks.harness import Client, installation, new_token, report, serving

TEAM_NOTES = Path(__file__).parent / "data" / "team-notes.json"
TOP_K = 10


@dataclass(frozen=True)
class TeamScore:
    right_first: int
    median_results: float
    reported_missing: int


def score_team_notes(call: Callable[..., Any]) -> TeamScore:
    data = json.loads(TEAM_NOTES.read_text(encoding="utf-8"))
    ids = {name: call("create_note", body=body)["note_id"] for name, body in data["notes"].items()}
    answers = [
        ([hit["note_id"] for hit in call("recall", query=query, top_k=TOP_K)["results"]], ids[name])
        for query, name in data["answerable"]
    ]
    verdicts = [
        call("recall", query=each, top_k=TOP_K)["evidence"] for each in data["unanswerable"]
    ]
    return TeamScore(
        right_first=sum(results[:1] == [right] for results, right in answers),
        median_results=median(len(results) for results, _ in answers),
        reported_missing=verdicts.count("missing"),
    )


def team_notes(client: Client) -> list[bool]:
    first, results, missing = vars(score_team_notes(client.call)).values()
    return [
        report("Team notes, right note first", f"{first} of 20", "18", holds=first >= 18),
        report("Team notes, median results", f"{results:g}", "at most 3", holds=results <= 3),
        report("Team notes, unanswerable missing", f"{missing} of 20", "17", holds=missing >= 17),
    ]


def conversations(client: Client, data: list[locomo.Conversation]) -> list[bool]:
    shares: dict[int, list[float]] = {5: [], 10: []}
    missing = []
    for conversation in data:
        places = {note_id: n for n, note_id in enumerate(client.store(conversation.notes))}
        for query, evidence in conversation.questions:
            reply = client.call("recall", query=query, space=conversation.space, top_k=TOP_K)
            found = [places[hit["note_id"]] for hit in reply["results"]]
            missing.append(reply["evidence"] == "missing")
            for k, each in shares.items():
                each.append(len(evidence.intersection(found[:k])) / len(evidence))
        own = shares[10][-len(conversation.questions) :]
        print(f"     {conversation.space}: {len(own)} questions, recall@10 {mean(own):.3f}")
    at_5, at_10, unanswered = mean(shares[5]), mean(shares[10]), mean(missing)
    return [
        report("LoCoMo recall@10", f"{at_10:.3f}", "0.76", holds=at_10 >= 0.76),
        report("LoCoMo recall@5", f"{at_5:.3f}", "0.67", holds=at_5 >= 0.67),
        report(
            "LoCoMo answered missing", f"{unanswered:.1%}", "at most 2%", holds=unanswered <= 0.02
        ),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--locomo", type=Path, help="A LoCoMo JSON file.")
    path = parser.parse_args().locomo
    data = locomo.read(path) if path else []
    with installation(), serving() as server:
        held = team_notes(Client(server, new_token("team")))
        if data:
            token = new_token("locomo", [each.space for each in data])
            held += conversations(Client(server, token), data)
    sys.exit(0 if all(held) else 1)


if __name__ == "__main__":
    main()
