"""Keeps notes that repeat each other from filling a reply. `text/wordings.py` says which do."""

from typing import NamedTuple

import numpy as np

from memory.index.postings import Rows
from memory.index.table import Floats, Mask, NoteTable
from memory.text.wordings import SERIES_SHIFT


class Repeats(NamedTuple):
    # Notes that a better or newer one with the same text stands for.
    folded: Mask
    # For each such stand-in, how many it stands for.
    copies: Rows
    # Notes of a series that has filled its places.
    surplus: Mask


def places_for_a_series(top_k: int) -> int:
    return max(top_k - max(top_k // 4, 1), 1)


def series_of(notes: NoteTable, row: int) -> int:
    """0 for a note in none. What a speaker says twice means something else each time."""
    if notes.value("speaker", row) or not (wording := notes.value("wording", row)):
        return 0
    return int(wording >> SERIES_SHIFT ^ notes.value("space", row))


def repeats_among(
    notes: NoteTable, among: Mask, scores: Floats, *, top_k: int, fold: bool
) -> Repeats:
    rows = np.flatnonzero(among & (notes["wording"] != 0) & (notes["speaker"] == 0))
    keys = [notes[column][rows] for column in ("key", "position", "occurred_at")]
    rows = rows[np.lexsort([*keys, scores[rows]])[::-1]]
    folded, surplus = np.zeros((2, len(notes)), dtype=np.bool_)
    copies = np.zeros(len(notes), dtype=np.intp)
    if fold:
        wordings = notes["wording"][rows] ^ notes["space"][rows]
        _, firsts, counts = np.unique(wordings, return_index=True, return_counts=True)
        folded[rows], folded[rows[firsts]] = True, False
        copies[rows[firsts]] = counts - 1
        rows = rows[np.sort(firsts)]
    series = notes["wording"][rows] >> SERIES_SHIFT ^ notes["space"][rows]
    together = np.argsort(series, kind="stable")
    place_in_series = np.arange(len(rows)) - series[together].searchsorted(series[together])
    surplus[rows[together]] = place_in_series >= places_for_a_series(top_k)
    return Repeats(folded, copies, surplus)
