"""The embedding model, run with ONNX Runtime."""

import hashlib
import logging
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, Protocol

import numpy as np
from django.conf import settings
from numpy.typing import NDArray

from heartwood.errors import Unavailable

logger = logging.getLogger(__name__)

WEIGHTS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
MAX_TOKENS = 512
ENGLISH_BERT_VOCABULARY = 30_522
RETRY_SECONDS = 60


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
    # Two queries ask the same thing. If one word replaces another, it must be a synonym.
    same_question: float = 0.55
    same_but_for_a_word: float = 0.85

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
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        with weights.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256")
        # Two models may share a name or a width, and one model may be used in two ways.
        digest.update(profile.usage.encode())
        self.id = f"{Path(name).name[:150]}@{digest.hexdigest()[:16]}"
        self.profile = profile
        self._tokenizer = Tokenizer.from_file(tokenizer).compile()
        self.reads_only_english = self._tokenizer.get_vocab_size() == ENGLISH_BERT_VOCABULARY
        self._truncation = Truncation(MAX_TOKENS)
        options = onnxruntime.SessionOptions()
        # Requests run side by side already, and spare threads would only spin.
        options.intra_op_num_threads = 1
        options.log_severity_level = 4
        self._session = onnxruntime.InferenceSession(weights, options, ["CPUExecutionProvider"])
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
    """Load a local folder or a hub model. The hub is asked only for what is not cached."""
    profile = PROFILES.get(name, Profile())
    if settings.RELEVANCE_FLOOR is not None:
        profile = replace(profile, floor=settings.RELEVANCE_FLOOR)
    try:
        weights, tokenizer = locate(name)
        return OnnxEmbedder(name, profile, weights=weights, tokenizer=tokenizer)
    except Exception as error:  # ONNX Runtime and tokenizers raise classes of their own.
        cause = str(error).partition("\n")[0]
        raise Unavailable(f"The embedding model {name} cannot be loaded: {cause}") from error


def locate(name: str) -> tuple[Path, Path]:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache
    from huggingface_hub.errors import RemoteEntryNotFoundError

    folder = Path(name).expanduser()

    def in_folder(file: str) -> object:
        return str(folder / file) if (folder / file).is_file() else None

    def in_cache(file: str) -> object:
        return try_to_load_from_cache(name, file)

    def on_hub(file: str) -> object:
        try:
            return hf_hub_download(name, file)
        except RemoteEntryNotFoundError:
            return None

    def first(find: Callable[[str], object], *files: str) -> Path | None:
        return next((Path(path) for path in map(find, files) if isinstance(path, str)), None)

    is_local = folder.is_dir() or name.startswith(("/", ".", "~"))
    for find in [in_folder] if is_local else [in_cache, on_hub]:
        if (weights := first(find, *WEIGHTS)) and (tokenizer := first(find, "tokenizer.json")):
            return weights, tokenizer
    raise FileNotFoundError("it needs a tokenizer.json and a model.onnx")


_lock = threading.Lock()
_loaded: dict[str, Embedder] = {}
_failed_at: dict[str, float] = {}


def current_embedder(*, retry: bool = False) -> Embedder | None:
    """The configured model, or None if it cannot be loaded and search must use keywords alone.

    Only background work should ask to `retry`, so that no request waits for a download.
    """
    name = settings.EMBEDDING_MODEL
    if name in _loaded or (name in _failed_at and not retry):
        return _loaded.get(name)
    with _lock:
        is_due = name not in _failed_at or time.monotonic() - _failed_at[name] > RETRY_SECONDS
        if name not in _loaded and is_due:
            try:
                _loaded[name] = load_embedder(name)
            except Unavailable as error:
                logger.warning("%s. Search uses keywords alone.", error.message.rstrip("."))
                _failed_at[name] = time.monotonic()
        return _loaded.get(name)
