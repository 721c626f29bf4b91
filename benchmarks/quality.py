"""Retrieval quality and support, through the public API, mostly on questions not fitted on.

python -m benchmarks.quality [--locomo PATH] [--selqa PATH] [--platform-docs PATH]
"""

import argparse
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import mean, median
from typing import Any

from benchmarks import rewordings, stores
from benchmarks.harness import Client, installation, new_token, report, serving
from benchmarks.stores import Ask, Store

TOP_K = 10
EFFORTS = ("normal", "careful")
# For each effort: answerable questions called strong, and near misses not called strong.
SUPPORT_GOALS = {
    "SelQA": [(0.90, 0.72), (0.92, 0.80)],
    "Platform docs": [(0.85, 0.70), (0.85, 0.80)],
    "Team notes": [(0.90, 0.90), (0.90, 0.90)],
}
ALSO_FITTED_ONES = ("LoCoMo", "Handbook")
CHAT_GOALS = {"normal": (0.81, 0.85), "careful": (0.83, 0.88)}


@dataclass(frozen=True)
class Answer:
    ask: Ask
    places: list[int]
    evidence: str
    is_strong: bool
    words: int
    holds_answer: bool

    def recall_at(self, k: int) -> float:
        return len(self.ask.evidence.intersection(self.places[:k])) / len(self.ask.evidence)


def answers_to(asks: Sequence[Ask], ids: list[str], recall: Callable[..., Any]) -> list[Answer]:
    replies = [(ask, recall(query=ask.query, top_k=TOP_K)) for ask in asks]
    return [
        Answer(
            ask=ask,
            places=[ids.index(hit["note_id"]) for hit in reply["results"]],
            evidence=reply["evidence"],
            is_strong=reply["support"] == "strong",
            words=reply["words"],
            holds_answer=any(_flat(ask.answer) in _flat(hit["text"]) for hit in reply["results"]),
        )
        for ask, reply in replies
    ]


def _flat(text: str) -> str:
    return " ".join(text.split())


def at_least(measure: str, values: Sequence[float], goal: float) -> bool:
    figure = f"{mean(values):.3f} of {len(values)}"
    return report(measure, figure, f"{goal:.2f}", holds=round(mean(values), 6) >= goal)


def support(name: str, effort: str, answers: list[Answer]) -> list[bool]:
    strong = [each.is_strong for each in answers if each.ask.evidence]
    doubted = [not each.is_strong for each in answers if not each.ask.evidence]
    if name not in SUPPORT_GOALS:
        print(f"     {name}, {effort}: {mean(strong):.3f} strong, {mean(doubted):.3f} not strong")
        return []
    strong_goal, doubted_goal = SUPPORT_GOALS[name][EFFORTS.index(effort)]
    return [
        at_least(f"{name}, {effort}, answerable called strong", strong, strong_goal),
        at_least(f"{name}, {effort}, near misses not strong", doubted, doubted_goal),
    ]


@dataclass(frozen=True)
class TeamScore:
    right_first: int
    median_results: float
    reported_missing: int


def score_team_notes(answers: list[Answer]) -> TeamScore:
    answerable = [each for each in answers if each.ask.evidence]
    return TeamScore(
        right_first=sum(each.recall_at(1) == 1 for each in answerable),
        median_results=median(len(each.places) for each in answerable),
        reported_missing=sum(
            each.evidence == "missing" for each in answers if not each.ask.evidence
        ),
    )


def team_notes(answers: list[Answer]) -> list[bool]:
    first, results, missing = vars(score_team_notes(answers)).values()
    return [
        report("Team notes, right note first", f"{first} of 20", "18", holds=first >= 18),
        report("Team notes, median results", f"{results:g}", "at most 3", holds=results <= 3),
        report("Team notes, unanswerable missing", f"{missing} of 20", "17", holds=missing >= 17),
    ]


def excerpts(answers: list[Answer]) -> list[bool]:
    answerable = [each for each in answers if each.ask.evidence]
    words = median(each.words for each in answerable)
    held = [each.holds_answer for each in answerable]
    return [
        at_least("Platform docs, the answering text is in the reply", held, round(26 / 27, 6)),
        report("Platform docs, median words", f"{words:g}", "at most 500", holds=words <= 500),
    ]


def conversations(effort: str, answers: list[Answer]) -> list[bool]:
    """Ranking is also reported for the conversations that it was tuned on."""
    name, (recall_goal, strong_goal) = f"LoCoMo, {effort}", CHAT_GOALS[effort]
    everything = [each for each in answers if each.ask.evidence]
    held_out = [each for each in everything if each.ask.held_out]
    strong = [each.is_strong for each in held_out if each.recall_at(TOP_K)]
    doubted = [
        not each.is_strong for each in answers if each.ask.held_out and not each.ask.evidence
    ]
    missing = mean(each.evidence == "missing" for each in held_out)
    print(f"     {name}, near misses not strong: {mean(doubted):.3f} of {len(doubted)}")
    return [
        at_least(f"{name}, recall@10 of all", [a.recall_at(10) for a in everything], recall_goal),
        at_least(f"{name}, recall@10", [each.recall_at(10) for each in held_out], recall_goal),
        at_least(f"{name}, recall@5", [each.recall_at(5) for each in held_out], 0.67),
        at_least(f"{name}, called strong with evidence returned", strong, strong_goal),
        report(f"{name}, answered missing", f"{missing:.1%}", "at most 2%", holds=missing <= 0.02),
    ]


def measure(client: Client, spaces: dict[str, Store]) -> list[bool]:
    answers: dict[tuple[str, str], list[Answer]] = {}
    for space, store in spaces.items():
        ids = client.store([note | {"space": space} for note in store.notes])
        asks = [ask for ask in store.asks if ask.held_out or store.name in ALSO_FITTED_ONES]
        for effort in EFFORTS:
            recall = partial(client.call, "recall", space=space, effort=effort)
            answers.setdefault((store.name, effort), []).extend(answers_to(asks, ids, recall))
    held = team_notes(answers["Team notes", "normal"])
    if documents := answers.get(("Platform docs", "normal")):
        held += excerpts(documents)
    for (name, effort), each in answers.items():
        held += conversations(effort, each) if name == "LoCoMo" else support(name, effort, each)
    return held


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    stores.add_arguments(parser, required=False)
    parser.add_argument("--platform-docs", type=Path, help="Documents and their questions.")
    options = parser.parse_args()
    chosen = [stores.team_notes(), stores.faq(), stores.handbook()[0]]
    chosen += [stores.platform_docs(options.platform_docs)] if options.platform_docs else []
    chosen += [stores.selqa(options.selqa)] if options.selqa else []
    chosen += stores.chats(options.locomo) if options.locomo else []
    spaces = {f"store-{number}": store for number, store in enumerate(chosen)}
    with installation(), serving() as server:
        held = measure(Client(server, new_token("team", spaces)), spaces)
        held += rewordings.measure(server)
    sys.exit(0 if all(held) else 1)


if __name__ == "__main__":
    main()
