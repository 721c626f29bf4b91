"""How likely it is that a newer fact replaces an older one.

No cosine tells: a replacement in other words is often farther than a fact that stays true. But a
replacement is nearer to its old fact than to any other, and often says that something changed. A
logistic regression weighs such signs. `benchmarks.fit_replacement` writes its weights.
"""

import json
import math
from pathlib import Path
from typing import NamedTuple

import numpy as np

from memory.index.table import Floats
from memory.text import statements
from memory.text.statements import Statement

WEIGHTS_FILE = Path(__file__).with_name("replacement_weights.json")
WEIGHTS: dict[str, float] = json.loads(WEIGHTS_FILE.read_text())
# In log-odds. From 0, the older fact is flagged.
POSSIBLE, LIKELY = 0.0, 2.5

# A fact is compared with this many of its nearest.
NEIGHBOURS = 8
# Among a few facts, any two are each other's nearest. Among many, some other is this near.
USUAL_RIVAL = 0.35
ABOUT_AS_NEAR = 0.05
SAME_COSINE = 1e-5
# More facts than this in one mould are a list of things, and not one thing's history.
MOST_VERSIONS = 3
# A fact that differs only in a value is at least this near.
LEAST_LEAD, LEAST_COSINE = -0.15, 0.5


class Nearness(NamedTuple):
    """How an older fact stands among the newer one's neighbours."""

    cosine: float
    lead: float  # Over the nearest of the others.
    crowd: int  # The others that are about as near, or nearer.


def nearness(cosines: Floats, neighbours: Floats) -> list[Nearness]:
    """For each pair: its cosine, and a row of the newer fact's cosines with the facts around."""
    own = cosines[:, np.newaxis]
    # The pair itself and its copies are no rivals.
    is_rival = (np.abs(neighbours - own) > SAME_COSINE) & (neighbours < 1 - SAME_COSINE)
    leads = cosines - neighbours.max(axis=1, where=is_rival, initial=USUAL_RIVAL)
    crowds = (is_rival & (neighbours > own - ABOUT_AS_NEAR)).sum(axis=1)
    return list(map(Nearness, cosines.tolist(), leads.tolist(), crowds.tolist()))


def signs_of(older: Statement, newer: Statement, near: Nearness) -> dict[str, float]:
    shares_a_value = not older.kinds_of_value.isdisjoint(newer.kinds_of_value)
    return _signs_in_vectors(near) | {
        "tells_of_change": newer.tells_of_change,
        "only_older_tells": older.tells_of_change and not newer.tells_of_change,
        # "We dropped Solr."
        "names_the_old": newer.tells_of_change and not older.names.isdisjoint(newer.words),
        # As far as shared words explain the cosine, it shows only that the subject is the same.
        "shared_words": statements.shared_words(older, newer),
        "parallel": not newer.tells_of_change and statements.are_parallel(older, newer),
        "same_kind_of_value": shares_a_value,
        "lacks_the_value": bool(older.kinds_of_value) and not shares_a_value,
    }


def odds_of(older: Statement, newer: Statement, near: Nearness) -> float:
    odds = _weighted(signs_of(older, newer, near))
    if _may_be_a_version(near) and statements.differ_only_in_value(older, newer):
        return max(odds, LIKELY)
    return odds


def best_odds(near: Nearness, *, tells_of_change: bool = True) -> float:
    """The most that such a wording could make of it. It saves reading most neighbours."""
    odds = _weighted(_signs_in_vectors(near)) + _MOST_FROM_WORDS[tells_of_change]
    return max(odds, LIKELY) if _may_be_a_version(near) else odds


def _may_be_a_version(near: Nearness) -> bool:
    return near.crowd <= MOST_VERSIONS and near.lead > LEAST_LEAD and near.cosine > LEAST_COSINE


def _signs_in_vectors(near: Nearness) -> dict[str, float]:
    return {"cosine": near.cosine, "lead": near.lead, "crowd": math.log1p(near.crowd)}


def _weighted(signs: dict[str, float]) -> float:
    return WEIGHTS["bias"] + sum(WEIGHTS[name] * value for name, value in signs.items())


def _most_without(*names: str) -> float:
    return sum(max(WEIGHTS[name], 0) for name in WEIGHTS.keys() - {"bias", *names})


_MOST_FROM_WORDS = {
    True: _most_without(*Nearness._fields),
    False: _most_without(*Nearness._fields, "tells_of_change", "names_the_old"),
}
