"""Fits the weights behind `support`, and writes them into the source. It skips held-out questions.

python -m benchmarks.fit_support --locomo PATH --selqa PATH
"""

import argparse
import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import brentq, minimize
from scipy.special import expit

from benchmarks import stores
from benchmarks.harness import Client, installation, new_token, serving

# A sign may count only in the direction that makes sense, whatever one set suggests.
COUNT_AGAINST = (
    "lacks_words",
    "lacks_half",
    "lacks_name",
    "lacks_number",
    "lacks_person",
    "length",
    "shares_names",
)
# The line for strong is drawn so that, in every set, this share of the found answers is above it.
ANSWERS_KEPT = {"fact": 0.985, "document": 0.92, "turn": 0.91}
# Except in this one. It is reworded so heavily that its line would pass most near misses.
TOO_HARD_FOR_THE_LINE = "Handbook"
# A genre's own weights are drawn towards those of all genres, and those towards 0.
PULL_TO_SHARED, PULL_TO_ZERO = 0.15, 0.05
WEIGHT_OF_A_SET = 100

Array = NDArray[np.float64]


@dataclass(frozen=True)
class Example:
    set_name: str
    genre: str
    is_answered: bool
    unread: dict[str, float]
    read: dict[str, float]


def examples_of(store: stores.Store, space: str, ids: list[str], token: str) -> Iterator[Example]:
    """Only what reaches the weights: near misses with results, and answers that were returned."""
    from memory.authentication import authenticate
    from memory.recall import signs
    from memory.recall.packing import pack
    from memory.recall.pipeline import shortlist
    from memory.recall.question import Filters, Question
    from memory.recall.reading import reorder
    from memory.recall.support import CAREFUL_READING

    access = authenticate(f"Bearer {token}")
    for ask in (ask for ask in store.asks if not ask.held_out):
        question = Question(query=ask.query, filters=Filters(space=space))
        found = shortlist(access, question)
        quick = pack(found.candidates, question)
        returned = {ids.index(str(each.note_id)) for each in quick.results}
        if found.reading and returned and (returned & ask.evidence or not ask.evidence):
            careful = pack(reorder(found.candidates, found.reading), question)
            yield Example(
                set_name=store.name,
                genre=signs.genre_of(quick.results[0]),
                is_answered=bool(ask.evidence),
                unread=signs.signs_of(quick, found.topic),
                read=signs.signs_of(careful, found.topic)
                | signs.reader_sign(careful, found.reading, **CAREFUL_READING),
            )


def regression(examples: Sequence[Example], mode: str, towards: Array, pull: float) -> Array:
    """A weight for each sign. Each set counts alike, and so do its answers and near misses."""
    names = list(getattr(examples[0], mode))
    x = np.array([[1, *getattr(each, mode).values()] for each in examples], dtype=np.float64)
    y = np.array([each.is_answered for each in examples])
    sizes = Counter((each.set_name, each.is_answered) for each in examples)
    share = np.array(
        [WEIGHT_OF_A_SET / sizes[each.set_name, each.is_answered] for each in examples]
    )

    def loss(weights: Array) -> float:
        errors = np.logaddexp(0, np.where(y, -1, 1) * (x @ weights))
        return float(share @ errors + pull * np.square(weights[1:] - towards).sum())

    bounds = [(None, None), *((None, 0) if name in COUNT_AGAINST else (0, None) for name in names)]
    return np.array(minimize(loss, np.zeros(x.shape[1]), bounds=bounds).x[1:])


def bias_for(examples: Sequence[Example], mode: str, weights: Array, kept: float) -> float:
    sums: dict[str, list[float]] = {}
    for each in examples:
        if each.is_answered and each.set_name != TOO_HARD_FOR_THE_LINE:
            sums.setdefault(each.set_name, []).append(weights @ list(getattr(each, mode).values()))

    def surplus(bias: float) -> float:
        # A steep curve in place of a step, so that no single answer draws the line.
        return float(
            min(expit(8 * (np.array(each) + bias)).mean() for each in sums.values()) - kept
        )

    return float(brentq(surplus, -50, 50))


def fit(examples: Sequence[Example]) -> dict[str, dict[str, dict[str, float]]]:
    by_genre: dict[str, list[Example]] = {genre: [] for genre in ANSWERS_KEPT}
    usual = Counter((each.set_name, each.genre) for each in examples)
    for each in examples:
        # The few short sections of a set of documents would count as a whole set of facts.
        genre = max(ANSWERS_KEPT, key=lambda genre: usual[each.set_name, genre])
        by_genre[genre].append(each)
    fitted: dict[str, dict[str, dict[str, float]]] = {genre: {} for genre in by_genre}
    for mode in ("unread", "read"):
        names = ["bias", *getattr(examples[0], mode)]
        shared = regression(examples, mode, np.zeros(len(names) - 1), PULL_TO_ZERO)
        for genre, own in by_genre.items():
            weights = regression(own, mode, shared, PULL_TO_SHARED).round(2)
            bias = round(bias_for(own, mode, weights, ANSWERS_KEPT[genre]), 2)
            fitted[genre][mode] = dict(zip(names, [bias, *(weights + 0).tolist()], strict=True))
    return fitted


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    stores.add_arguments(parser, required=True)
    options = parser.parse_args()
    chosen = [
        *stores.shop_notes(),
        stores.manual(),
        *stores.handbook(),
        stores.selqa(options.selqa),
    ]
    chosen += [each for each in stores.chats(options.locomo) if not each.asks[0].held_out]
    spaces = {f"store-{number}": store for number, store in enumerate(chosen)}
    examples: list[Example] = []
    with installation(), serving() as server:
        from memory.recall.support import WEIGHTS_FILE

        token = new_token("fit", spaces)
        for space, store in spaces.items():
            ids = Client(server, token).store([note | {"space": space} for note in store.notes])
            examples += examples_of(store, space, ids, token)
    WEIGHTS_FILE.write_text(json.dumps(fit(examples), indent=2) + "\n")
    print(f"Fitted on {len(examples)} questions, and wrote {WEIGHTS_FILE.name}.")


if __name__ == "__main__":
    main()
