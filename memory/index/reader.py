"""The local reader: a cross-encoder that scores a question and a passage together."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Protocol

import numpy as np
from django.conf import settings

from memory.index.model_files import ENGLISH_BERT_VOCABULARY, Shelf, loading, locate, session_for

# Reading costs about 0.2 ms a token. The longer of the two texts is cut first.
MAX_TOKENS = 160
# Raise it when `bert.py` would build another graph.
GRAPH_FORMAT = 1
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
        self._session = session_for(_graph(weights, config))
        self.reads_only_english = self._tokenizer.get_vocab_size() == ENGLISH_BERT_VOCABULARY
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


def _graph(weights: Path, config: Path) -> Path | bytes:
    """Building takes a second and 200 MB, so the graph is kept in the model cache if it can be."""
    from huggingface_hub.constants import HF_ASSETS_CACHE

    source = weights.stat()
    identity = f"{GRAPH_FORMAT} {weights.resolve()} {source.st_size} {source.st_mtime_ns}"
    digest = hashlib.sha256(identity.encode() + config.read_bytes()).hexdigest()
    kept = Path(HF_ASSETS_CACHE, "heartwood", f"reader-{digest[:16]}.onnx")
    if os.access(kept, os.R_OK):
        return kept
    from memory.index.bert import cross_encoder

    graph = cross_encoder(weights, config)
    with suppress(OSError):
        kept.parent.mkdir(parents=True, exist_ok=True)
        with NamedTemporaryFile(dir=kept.parent) as draft:
            draft.write(graph)
            draft.flush()
            os.fsync(draft.fileno())
            os.link(draft.name, kept)
    return graph


def load_reader(name: str) -> Reader:
    with loading(f"The reader {name}"):
        tokenizer, config, weights = locate(
            name, ["tokenizer.json"], ["config.json"], ["model.safetensors"]
        )
        return OnnxReader(tokenizer=tokenizer, config=config, weights=weights)


_readers = Shelf(load_reader, without=WITHOUT)


def is_wanted() -> bool:
    return bool(settings.READER_MODEL.lower() != OFF)


def current_reader(*, retry: bool = False) -> Reader | None:
    return _readers.get(settings.READER_MODEL, retry=retry) if is_wanted() else None
