"""Facts that change, through the public API, in several orders of writing.

python -m benchmarks.changing_facts [--more PATH] [--tuning]
"""

import argparse
import random
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from statistics import mean
from typing import Any

from benchmarks.harness import Client, installation, new_token, report, serving
from benchmarks.quality import at_least
from benchmarks.stores import DATA, read

TUNING_SETS = ("changing-facts", "changing-facts-office")
HELD_OUT = "changing-facts-held-out"
# Where the unchanged facts are written. Only mixed facts are dated, days apart.
ORDERS = ("before", "between", "after", "mixed")
FLAG = "possibly_outdated"


@dataclass(frozen=True)
class Facts:
    name: str
    changed: list[list[str]]  # The old fact, the new one and a question.
    unchanged: list[list[str]]  # A fact and a question.


def read_facts(name: str) -> Facts:
    data = read(DATA / f"{name}.json")
    return Facts(name, data["changed"], data["unchanged"])


def in_order(facts: Facts, order: str) -> list[str]:
    olds, news = ([change[side] for change in facts.changed] for side in (0, 1))
    others = [fact for fact, _ in facts.unchanged]
    chance = random.Random(0)
    chance.shuffle(others)
    if order != "mixed":
        groups = [olds, news]
        groups.insert(ORDERS.index(order), others)
        return [fact for group in groups for fact in group]
    places = {fact: chance.random() for fact in others}
    for old, new in zip(olds, news, strict=True):
        places[old], places[new] = sorted([chance.random(), chance.random()])
    return sorted(places, key=places.__getitem__)


def measure(facts: Facts, order: str, call: Callable[..., Any]) -> list[bool]:
    offered = {}
    written = in_order(facts, order)
    for place, fact in enumerate(written):
        moment = datetime.now(UTC) - timedelta(days=2 * (len(written) - place))
        dated = {"occurred_at": moment.isoformat()} if order == "mixed" else {}
        reply = call("remember_about_project", fact=fact, **dated)
        offered[fact] = [each["text"] for each in reply["similar"] + reply["related"]]

    def recall(query: str) -> dict[str, Any]:
        return {each["text"]: each for each in call("recall", query=query)["results"]}

    def is_flagged(fact: str, results: dict[str, Any]) -> bool:
        return fact in results and FLAG in results[fact]["flags"]

    changed = [(old, new, recall(query)) for old, new, query in facts.changed]
    unchanged = [(fact, recall(query)) for fact, query in facts.unchanged]
    alarms = mean(is_flagged(*each) for each in unchanged)
    name = f"{facts.name}, {order}"
    brought = mean(sum(hit["brought_along"] for hit in hits.values()) for _, hits in unchanged)
    doubted = mean(is_flagged(new, hits) for _, new, hits in changed)
    print(f"     {name}: {doubted:.3f} of new facts flagged, {brought:.2f} brought along a reply")
    return [
        at_least(f"{name}, old offered", [old in offered[new] for old, new, _ in changed], 0.8),
        at_least(f"{name}, new returned", [new in hits for _, new, hits in changed], 0.85),
        at_least(f"{name}, old flagged", [is_flagged(old, hits) for old, _, hits in changed], 0.65),
        report(
            f"{name}, unchanged flagged",
            f"{alarms:.3f} of {len(unchanged)}",
            "at most 0.20",
            holds=alarms <= 0.2,
        ),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--more", type=Path, help="More changes, to add to the first set.")
    parser.add_argument("--tuning", action="store_true", help="Leave the held-out set alone.")
    options = parser.parse_args()
    sets = list(map(read_facts, TUNING_SETS if options.tuning else [*TUNING_SETS, HELD_OUT]))
    if options.more:
        sets[0] = replace(sets[0], changed=[*read(options.more), *sets[0].changed])
    runs = {f"{facts.name}-{order}": (facts, order) for facts in sets for order in ORDERS}
    with installation(), serving() as server:
        client = Client(server, new_token("team", runs))
        held = [
            all(measure(facts, order, partial(client.call, space=space)))
            for space, (facts, order) in runs.items()
        ]
    sys.exit(0 if all(held) else 1)


if __name__ == "__main__":
    main()
