"""The local reader: a cross-encoder that scores a question and a passage together."""

from pathlib import Path
from typing import Protocol

import numpy as np
from django.conf import settings

from memory.index.model_files import (
    BUILT_FROM,
    ENGLISH_VOCABULARIES,
    Shelf,
    built_graph,
    loading,
    locate,
    session_for,
)

# Reading costs about 0.2 ms a token. The longer of the two texts is cut first.
MAX_TOKENS = 160
LOWEST_SCORE = -11.5
OFF = "off"
WITHOUT = "Recall works without it, but less carefully."
NO_READER = "The reader is not loaded, so effort=careful works like normal, and support is rougher."


class Reader(Protocol):
    reads_only_english: bool

    def score(self, question: str, passage: str) -> float:
        """From about -11 for an unrelated passage to 11 for one that plainly answers."""


class OnnxReader:
    def __init__(self, *, tokenizer: Path, config: Path, weights: Path) -> None:
        from tokenizers import Tokenizer, Truncation

        self._tokenizer = Tokenizer.from_file(tokenizer).compile()
        self._truncation = Truncation(MAX_TOKENS)
        self._session = session_for(built_graph("reader", weights, config))
        self.reads_only_english = self._tokenizer.get_vocab_size() in ENGLISH_VOCABULARIES
        self.score("warm", "up")

    def score(self, question: str, passage: str) -> float:
        pair = self._tokenizer.encode(
            (question, passage),
            encode_special_tokens=True,
            padding=None,
            truncation=self._truncation,
        )
        inputs = {"input_ids": pair.ids, "token_type_ids": pair.type_ids}
        arrays = {name: np.array([values], dtype=np.int64) for name, values in inputs.items()}
        return float(self._session.run(None, arrays)[0].item())


def load_reader(name: str) -> Reader:
    with loading(f"The reader {name}"):
        tokenizer, config, weights = locate(name, *BUILT_FROM)
        return OnnxReader(tokenizer=tokenizer, config=config, weights=weights)


_readers = Shelf(load_reader, without=WITHOUT)


def is_wanted() -> bool:
    return bool(settings.READER_MODEL.lower() != OFF)


def current_reader(*, retry: bool = False) -> Reader | None:
    return _readers.get(settings.READER_MODEL, retry=retry) if is_wanted() else None
