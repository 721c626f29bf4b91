"""Fits the weights by which a newer fact is taken to replace an older one, and writes them.

python -m benchmarks.fit_replacement
"""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.optimize import minimize

from benchmarks.changing_facts import TUNING_SETS, Facts, read_facts
from benchmarks.harness import installation

PULL_TO_ZERO = 0.15
# Cosines differ by tenths, so the same pull would flatten their weights.
SCALES = {"cosine": 5, "lead": 5}
# If every other fact were newer than they are, this share of unchanged facts would be flagged.
FALSE_ALARMS = 0.2
# Each set is also taken in this many parts, since a small store has fewer rivals.
PARTS = 2


@dataclass(frozen=True)
class Example:
    older: str
    is_unchanged: bool
    is_replaced: bool
    signs: dict[str, float]


def examples_of(facts: Facts) -> Iterator[Example]:
    """Each fact with each of its nearest, as if that were the newer."""
    from memory.index.embedder import current_embedder
    from memory.index.vectors import unit
    from memory.recall.replacement import NEIGHBOURS, nearness, signs_of
    from memory.text.statements import Statement

    embedder = current_embedder()
    assert embedder is not None
    changes = {(old, new) for old, new, _ in facts.changed}
    unchanged = [fact for fact, _ in facts.unchanged]
    texts = [*(text for change in sorted(changes) for text in change), *unchanged]
    vectors = np.array([unit(embedder.embed_passage(text).tobytes()) for text in texts])
    cosines = vectors @ vectors.T
    for older, row in zip(texts, cosines, strict=True):
        nearest = np.argsort(-row)[1 : NEIGHBOURS + 1]
        for place, near in zip(nearest, nearness(row[nearest], cosines[nearest]), strict=True):
            if ((newer := texts[place]), older) not in changes:
                signs = signs_of(Statement(older), Statement(newer), near)
                yield Example(older, older in unchanged, (older, newer) in changes, signs)


def regression(examples: list[Example]) -> dict[str, float]:
    names = list(examples[0].signs)
    scales = np.array([1, *(SCALES.get(name, 1) for name in names)])
    x = np.array([[1, *each.signs.values()] for each in examples]) * scales
    sides = np.array([-1 if each.is_replaced else 1 for each in examples])

    def loss(weights: Any) -> float:
        pull = PARTS * PULL_TO_ZERO * np.square(weights[1:]).sum()
        return float(np.logaddexp(0, sides * (x @ weights)).sum() + pull)

    weights = minimize(loss, np.zeros(len(scales))).x * scales
    return dict(zip(names, weights[1:].round(2).tolist(), strict=True))


def bias_for(examples: list[Example], weights: dict[str, float]) -> float:
    sums: dict[str, list[float]] = {}
    for each in examples:
        if each.is_unchanged:
            total = sum(weights[name] * value for name, value in each.signs.items())
            sums.setdefault(each.older, []).append(total)
    return -round(float(np.quantile(list(map(max, sums.values())), 1 - FALSE_ALARMS)), 2)


def main() -> None:
    sets = list(map(read_facts, TUNING_SETS))
    parts = [
        Facts(each.name, each.changed[first::PARTS], each.unchanged[first::PARTS])
        for each in sets
        for first in range(PARTS)
    ]
    with installation():
        from memory.recall.replacement import WEIGHTS_FILE

        whole = [example for each in sets for example in examples_of(each)]
        weights = regression(
            [*whole, *(example for each in parts for example in examples_of(each))]
        )
    fitted = {"bias": bias_for(whole, weights)} | weights
    WEIGHTS_FILE.write_text(json.dumps(fitted, indent=2) + "\n")
    print(f"Fitted on {len(whole)} pairs, and wrote {WEIGHTS_FILE.name}.")


if __name__ == "__main__":
    main()
