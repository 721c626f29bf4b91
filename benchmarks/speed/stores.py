"""Fills large spaces quickly. Notes take the real write path, but their vectors are borrowed."""

import random

import numpy as np
from django.db import connection, transaction

from benchmarks.harness import BULK
from memory.authentication import authenticate
from memory.index.embedder import Embedder
from memory.index.vectors import pending
from memory.notes.drafts import Draft, create_notes

THREAD_LENGTH = 20
NOISE = 12


class Filler:
    """Each note is a real turn with a few words added, and that turn's vector with noise."""

    def __init__(self, turns: list[str], embedder: Embedder) -> None:
        self._turns = [turn for turn in turns if len(turn) < 400]
        self._words = sorted({word for turn in turns for word in turn.split() if len(word) < 16})
        self._vectors = np.array([embedder.embed_passage(turn) for turn in self._turns])
        self._model = embedder
        self._random = random.Random(0)
        self._noise = np.random.default_rng(0)

    def fill(self, token: str, space: str, count: int) -> None:
        access = authenticate(f"Bearer {token}")
        for start in range(0, count, BULK):
            numbers = range(start, min(start + BULK, count))
            picks = [self._random.randrange(len(self._turns)) for _ in numbers]
            drafts = [
                Draft(
                    body=" ".join([self._turns[pick], *self._random.sample(self._words, 3)]),
                    space=space,
                    labels={"thread": f"thread-{number // THREAD_LENGTH}"},
                )
                for number, pick in zip(numbers, picks, strict=True)
            ]
            with transaction.atomic():
                create_notes(access=access, drafts=drafts)
                self._lend_vectors(picks)

    def _lend_vectors(self, picks: list[int]) -> None:
        noisy = self._vectors[picks] + self._noise.normal(0, NOISE, (len(picks), self._model.width))
        vectors = np.clip(noisy, -127, 127).astype(np.int8)
        ids = sorted(pending(self._model).values_list("id", flat=True))
        with connection.cursor() as cursor:
            cursor.executemany(
                "UPDATE memory_passage SET model = %s, vector = %s WHERE id = %s",
                [
                    (self._model.id, each.tobytes(), id_)
                    for each, id_ in zip(vectors, ids, strict=True)
                ],
            )
