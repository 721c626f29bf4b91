"""Labelled stores of three kinds: short facts, documents and chat.

Only this project's own sets are in the repository. docs/benchmarks.md describes the others.
"""

import json
import subprocess
from argparse import ArgumentParser
from dataclasses import dataclass, replace
from itertools import cycle
from pathlib import Path
from typing import Any

from benchmarks import locomo
from benchmarks.harness import CHECKOUT

DATA = Path(__file__).parent / "data"
FITTED_CONVERSATIONS = 3
PARTS = 5


@dataclass(frozen=True)
class Ask:
    """`evidence` has places in its store's notes. A near miss has none."""

    query: str
    evidence: frozenset[int] = frozenset()
    held_out: bool = False
    answer: str = ""


@dataclass(frozen=True)
class Store:
    name: str
    notes: list[dict[str, str]]
    asks: list[Ask]


def add_arguments(parser: ArgumentParser, *, required: bool) -> None:
    parser.add_argument("--locomo", type=Path, required=required, help="A LoCoMo JSON file.")
    parser.add_argument(
        "--selqa", type=Path, required=required, help="SelQA's notes and questions."
    )


def read(path: Path) -> Any:
    return json.loads(path.read_text(encoding="utf-8"))


def facts(name: str, file: str, *, held_out: bool) -> Store:
    data = read(DATA / file)
    places = list(data["notes"])
    asks = [
        Ask(query, frozenset([places.index(note)]), held_out) for query, note in data["answerable"]
    ]
    asks += [Ask(query, held_out=held_out) for query in data["unanswerable"]]
    return Store(name, [{"body": body} for body in data["notes"].values()], asks)


def team_notes() -> Store:
    return facts("Team notes", "team-notes.json", held_out=True)


def shop_notes() -> list[Store]:
    """The whole store and each half of it, where the other half's questions are near misses."""
    whole = facts("Shop notes", "shop-notes.json", held_out=False)

    def half(first: int) -> Store:
        asks = [
            replace(ask, evidence=frozenset(n // 2 for n in ask.evidence if n % 2 == first))
            for ask in whole.asks
            if ask.evidence
        ]
        return Store(whole.name, whole.notes[first::2], asks)

    return [whole, half(0), half(1)]


def titled(name: str, file: str, *, held_out: bool) -> list[Store]:
    """The whole store, and parts of it: in a small store, any note on the topic stands out."""
    data = read(DATA / file)

    def part(titles: list[str]) -> Store:
        asks = [
            Ask(query, frozenset([titles.index(title)]), held_out)
            for query, title in data["answerable"]
            if title in titles
        ]
        asks += [
            Ask(query, held_out=held_out)
            for query, near in data["near_miss"]
            if near in (*titles, None)
        ]
        return Store(name, [{"title": each, "body": data["notes"][each]} for each in titles], asks)

    titles = list(data["notes"])
    return [part(titles), *(part(titles[first::PARTS]) for first in range(PARTS))]


def handbook() -> list[Store]:
    return titled("Handbook", "handbook.json", held_out=False)


def faq() -> Store:
    return titled("FAQ", "faq.json", held_out=True)[0]


def selqa(path: Path) -> Store:
    """The questions on every second article are held out."""
    data = read(path)
    articles = sorted({note["title"] for note in data["notes"]})
    held_out = set(articles[1::2])
    asks = [
        Ask(query, frozenset([place]), data["notes"][place]["title"] in held_out)
        for query, place in data["answerable"]
    ]
    asks += [
        Ask(query, held_out=held) for query, held in zip(data["near_miss"], cycle([False, True]))
    ]
    return Store("SelQA", data["notes"], asks)


def platform_docs(path: Path) -> Store:
    data = read(path)
    return _documents("Platform docs", data["files"], data, held_out=True)


def manual() -> Store:
    """This project's manual, as an earlier commit has it."""
    data = read(DATA / "manual-questions.json")

    def git(*arguments: str) -> str:
        return subprocess.check_output(["git", *arguments], cwd=CHECKOUT, text=True)

    paths = git("ls-tree", "--name-only", data["commit"], "docs/").split()
    files = {
        path: git("show", f"{data['commit']}:{path}") for path in paths if path.endswith(".md")
    }
    return _documents("Manual", files, data, held_out=False)


def _documents(name: str, files: dict[str, str], data: Any, *, held_out: bool) -> Store:
    paths = [path for path, text in files.items() if text.strip()]
    asks = [
        Ask(each["q"], frozenset([paths.index(each["path"])]), held_out, each["answer_substring"])
        for each in data["answerable"]
    ]
    asks += [Ask(query, held_out=held_out) for query in data["near_miss"]]
    return Store(name, [{"body": files[path]} for path in paths], asks)


def chats(path: Path) -> list[Store]:
    """Each conversation whole, and then without every third session, which makes near misses."""
    stores = []
    for number, conversation in enumerate(locomo.read(path)):
        held_out = number >= FITTED_CONVERSATIONS
        notes = [{k: v for k, v in note.items() if k != "space"} for note in conversation.notes]
        asks = [Ask(query, frozenset(places), held_out) for query, places in conversation.questions]
        gone = list(dict.fromkeys(note["thread"] for note in notes))[::3]
        near_misses = [
            replace(ask, evidence=frozenset())
            for ask in asks
            if all(notes[place]["thread"] in gone for place in ask.evidence)
        ]
        stores.append(Store("LoCoMo", notes, asks))
        stores.append(
            Store("LoCoMo", [note for note in notes if note["thread"] not in gone], near_misses)
        )
    return stores
