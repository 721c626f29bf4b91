"""The embedding model, run with ONNX Runtime."""

import hashlib
import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Protocol

import numpy as np
from django.conf import settings
from numpy.typing import NDArray

from memory.index.calibration import BLANK_QUESTIONS, calibrated
from memory.index.model_files import (
    BUILT_FROM,
    ENGLISH_VOCABULARIES,
    GRAPH_FORMAT,
    MissingFiles,
    Shelf,
    built_graph,
    external_data,
    loading,
    locate,
    read_json,
    session_for,
)
from memory.index.profiles import ALIASES, PROFILES, Profile, declared_profile

WEIGHTS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
ONNX_FILES = (["tokenizer.json"], WEIGHTS)
MAX_TOKENS = 512

KEYWORDS_ONLY = "The embedding model could not be loaded, so search uses keywords alone."

Vector = NDArray[np.int8]


class Embedder(Protocol):
    """Two embedders' vectors mix only if they have the same `id`."""

    id: str
    width: int
    profile: Profile
    reads_only_english: bool

    def embed_query(self, text: str) -> Vector: ...

    def embed_passage(self, text: str) -> Vector: ...


class OnnxEmbedder:
    def __init__(
        self,
        name: str,
        profile: Profile,
        *,
        graph: Path | bytes,
        digest: "hashlib._Hash",
        tokenizer: Path,
        max_tokens: int = MAX_TOKENS,
    ) -> None:
        # Imported here, because commands that embed nothing should start quickly.
        from tokenizers import Tokenizer, Truncation

        # Two models may share a name or a width, and one model may be used in two ways.
        digest.update(profile.usage.encode())
        self.id = f"{Path(name).name.partition('@')[0][:150]}@{digest.hexdigest()[:16]}"
        self.profile = profile
        self._tokenizer = Tokenizer.from_file(tokenizer).compile()
        self.reads_only_english = self._tokenizer.get_vocab_size() in ENGLISH_VOCABULARIES
        self._truncation = Truncation(max_tokens)
        self._session = session_for(graph)
        self._inputs = [each.name for each in self._session.get_inputs()]
        self.width = len(self._pooled("warm up"))
        blanks = BLANK_QUESTIONS if profile.question_form else ()
        self._form = sum(self._query(each) / len(blanks) for each in blanks)

    def embed_query(self, text: str) -> Vector:
        if not self.profile.question_form:
            return _in_eight_bits(self._pooled(self.profile.query_prefix + text))
        return _in_eight_bits(self._query(text) - self.profile.question_form * self._form)

    def embed_passage(self, text: str) -> Vector:
        return _in_eight_bits(self._pooled(self.profile.passage_prefix + text))

    def _query(self, text: str) -> NDArray[np.float32]:
        pooled = self._pooled(self.profile.query_prefix + text)
        pooled /= np.linalg.norm(pooled)
        return pooled

    def _pooled(self, text: str) -> NDArray[np.float32]:
        """One text at a time: a quantized model scales a whole batch together, which would let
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
        return np.asarray(tokens.mean(axis=0) if self.profile.pooling == "mean" else tokens[0])


def _in_eight_bits(vector: NDArray[np.float32]) -> Vector:
    scaled: Vector = np.rint(vector * (127 / np.abs(vector).max())).astype(np.int8)
    return scaled


def load_embedder(name: str) -> Embedder:
    """Load a local folder or a hub model."""
    with loading(f"The embedding model {name}"):
        if name.lower() in ALIASES and not Path(name, "tokenizer.json").is_file():
            embedder = _from_safetensors(ALIASES[name.lower()])
        else:
            embedder = _from_onnx(name) if _is_taken_as_onnx(name) else _from_safetensors(name)
    if settings.RELEVANCE_FLOOR is not None:
        embedder.profile = replace(embedder.profile, floor=settings.RELEVANCE_FLOOR)
    return embedder


def _is_taken_as_onnx(name: str) -> bool:
    """Files that are at hand decide, so that a model in use keeps its vectors."""
    if _has(name, ONNX_FILES, download=False):
        return True
    if _has(name, BUILT_FROM, download=False):
        return False
    # A graph does not say how to pool or what to prefix, so such a model is better built.
    if _needs_more_than_a_graph(name) and _has(name, BUILT_FROM):
        return False
    if _has(name, ONNX_FILES):
        return True
    if _has(name, BUILT_FROM):
        return False
    raise MissingFiles(
        "it needs a tokenizer.json, and a model.onnx or else a model.safetensors and a config.json"
    )


def _has(name: str, files: tuple[Sequence[str], ...], *, download: bool = True) -> bool:
    with suppress(MissingFiles):
        return bool(locate(name, *files, download=download))
    return False


def _needs_more_than_a_graph(name: str) -> bool:
    from memory.index.bert import is_buildable

    with suppress(ValueError, MissingFiles):
        is_tested = name.partition("@")[0] in PROFILES
        is_plain = is_tested or declared_profile(name) == Profile()
        return not is_plain and is_buildable(read_json(name, "config.json"))
    return False


def _from_onnx(name: str) -> OnnxEmbedder:
    tokenizer, graph = locate(name, *ONNX_FILES)
    digest = _digest(graph)
    for data in external_data(name, graph).values():
        digest.update(_digest(data).digest())
    profile = PROFILES.get(name.partition("@")[0], Profile())
    return OnnxEmbedder(name, profile, graph=graph, digest=digest, tokenizer=tokenizer)


def _from_safetensors(name: str) -> OnnxEmbedder:
    tokenizer, config, weights = locate(name, *BUILT_FROM)
    digest = _digest(weights)
    measured = PROFILES.get(digest.hexdigest()[:16])
    digest.update(f"graph {GRAPH_FORMAT}".encode())
    embedder = OnnxEmbedder(
        name,
        measured or declared_profile(name),
        graph=built_graph("embedder", weights, config),
        digest=digest,
        tokenizer=tokenizer,
        # Some families keep two positions for padding.
        max_tokens=min(MAX_TOKENS, json.loads(config.read_bytes())["max_position_embeddings"] - 2),
    )
    if measured is None:
        embedder.profile = calibrated(
            embedder.profile, embedder.embed_query, embedder.embed_passage
        )
    return embedder


def _digest(path: Path) -> "hashlib._Hash":
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256")


_embedders = Shelf(load_embedder, without="Search uses keywords alone.")


def current_embedder(*, retry: bool = False) -> Embedder | None:
    """The configured model, or None if it cannot be loaded and search must use keywords alone."""
    return _embedders.get(settings.EMBEDDING_MODEL, retry=retry)
