"""The embedding model, run with ONNX Runtime."""

import hashlib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, Protocol

import numpy as np
from django.conf import settings
from numpy.typing import NDArray

from memory.index.model_files import (
    ENGLISH_BERT_VOCABULARY,
    Shelf,
    external_data,
    loading,
    locate,
    session_for,
)

WEIGHTS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
MAX_TOKENS = 512


KEYWORDS_ONLY = "The embedding model could not be loaded, so search uses keywords alone."

Vector = NDArray[np.int8]


@dataclass(frozen=True, kw_only=True)
class Profile:
    """How a model is used, and what its cosines mean. The defaults are all-MiniLM-L6-v2's."""

    pooling: Literal["mean", "first"] = "mean"
    query_prefix: str = ""
    passage_prefix: str = ""
    # Below this, a note is unrelated to a query.
    floor: float = 0.31
    # A fact and its update mostly score above this, and two facts about one person below it.
    similar_memory: float = 0.6
    # Two queries ask the same thing: if one only adds words, if each has words of its own, and
    # if those stand in the same place, where they must be synonyms.
    same_question: float = 0.55
    same_in_other_words: float = 0.65
    same_but_for_a_word: float = 0.86

    @property
    def usage(self) -> str:
        """What shapes a stored vector besides the weights. Empty for the defaults."""
        return self.pooling.replace("mean", "") + self.passage_prefix


# By model. One that is not listed gets the defaults.
PROFILES = {"Xenova/all-MiniLM-L6-v2": Profile()}


class Embedder(Protocol):
    """Two embedders' vectors mix only if they have the same `id`."""

    id: str
    width: int
    profile: Profile
    reads_only_english: bool

    def embed_query(self, text: str) -> Vector: ...

    def embed_passage(self, text: str) -> Vector: ...


class OnnxEmbedder:
    def __init__(self, name: str, profile: Profile, *, weights: Path, tokenizer: Path) -> None:
        # Imported here, because commands that embed nothing should start quickly.
        from tokenizers import Tokenizer, Truncation

        with weights.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256")
        for data in external_data(name, weights).values():
            with data.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
        # Two models may share a name or a width, and one model may be used in two ways.
        digest.update(profile.usage.encode())
        self.id = f"{Path(name).name.partition('@')[0][:150]}@{digest.hexdigest()[:16]}"
        self.profile = profile
        self._tokenizer = Tokenizer.from_file(tokenizer).compile()
        self.reads_only_english = self._tokenizer.get_vocab_size() == ENGLISH_BERT_VOCABULARY
        self._truncation = Truncation(MAX_TOKENS)
        self._session = session_for(weights)
        self._inputs = [each.name for each in self._session.get_inputs()]
        self.width = len(self._embed("warm up"))

    def embed_query(self, text: str) -> Vector:
        return self._embed(self.profile.query_prefix + text)

    def embed_passage(self, text: str) -> Vector:
        return self._embed(self.profile.passage_prefix + text)

    def _embed(self, text: str) -> Vector:
        """The pooled token vectors, scaled to fill eight bits.

        One text at a time: a quantized model scales a whole batch together, which would let
        one note's text sway the vector of another.
        """
        encoding = self._tokenizer.encode(
            text, encode_special_tokens=True, padding=None, truncation=self._truncation
        )
        ids = np.array([encoding.ids], dtype=np.int64)
        inputs = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        tokens = self._session.run(None, {name: inputs[name] for name in self._inputs})[0][0]
        pooled = tokens.mean(axis=0) if self.profile.pooling == "mean" else tokens[0]
        scaled: Vector = np.rint(pooled * (127 / np.abs(pooled).max())).astype(np.int8)
        return scaled


def load_embedder(name: str) -> Embedder:
    """Load a local folder or a hub model."""
    profile = PROFILES.get(name.partition("@")[0], Profile())
    if settings.RELEVANCE_FLOOR is not None:
        profile = replace(profile, floor=settings.RELEVANCE_FLOOR)
    with loading(f"The embedding model {name}"):
        tokenizer, weights = locate(name, ["tokenizer.json"], WEIGHTS)
        return OnnxEmbedder(name, profile, weights=weights, tokenizer=tokenizer)


_embedders = Shelf(load_embedder, without="Search uses keywords alone.")


def current_embedder(*, retry: bool = False) -> Embedder | None:
    """The configured model, or None if it cannot be loaded and search must use keywords alone."""
    return _embedders.get(settings.EMBEDDING_MODEL, retry=retry)
