"""Finds a model's files, runs it with ONNX Runtime, and keeps it loaded."""

import hashlib
import json
import logging
import mmap
import os
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any, Generic, Literal, TypeVar

from heartwood.errors import Unavailable

logger = logging.getLogger(__name__)

RETRY_SECONDS = 60
# The sizes of those of BERT, cased BERT, MPNet and RoBERTa.
ENGLISH_VOCABULARIES = (30_522, 28_996, 30_527, 50_265)
BUILT_FROM = (["tokenizer.json"], ["config.json"], ["model.safetensors"])
# Raise it when `bert.py` would build another graph.
GRAPH_FORMAT = 1
# A model's authors may replace its files. Servers installed at different times must still agree.
TESTED_REVISIONS = {
    "Xenova/all-MiniLM-L6-v2": "751bff37182d3f1213fa05d7196b954e230abad9",
    "cross-encoder/ms-marco-MiniLM-L6-v2": "233902d25c440f23af6f7d6e94d2946bac0bee0a",
}

Loaded = TypeVar("Loaded")


class MissingFiles(FileNotFoundError):
    """A model lacks them, which is not the same as a hub that cannot be reached."""


def locate(name: str, *wanted: Sequence[str], download: bool = True) -> list[Path]:
    """The first that exists of each list of files. The hub is asked only for what is not cached."""
    # Imported late, here and below, because commands that need no model should start quickly.
    from huggingface_hub import hf_hub_download, try_to_load_from_cache
    from huggingface_hub.errors import (
        HfHubHTTPError,
        LocalEntryNotFoundError,
        RemoteEntryNotFoundError,
    )

    folder = Path(name).expanduser()
    repository, _, revision = name.partition("@")
    revision = revision or TESTED_REVISIONS.get(name, "main")

    def in_folder(file: str) -> object:
        return str(folder / file) if (folder / file).is_file() else None

    def in_cache(file: str) -> object:
        return try_to_load_from_cache(repository, file, revision=revision)

    def on_hub(file: str) -> object:
        try:
            return hf_hub_download(repository, file, revision=revision)
        except RemoteEntryNotFoundError:
            return None
        except LocalEntryNotFoundError as error:
            # A mirror says in its own way that it lacks a file.
            cause = error.__cause__
            if isinstance(cause, HfHubHTTPError) and cause.response.status_code in (403, 404):
                return None
            raise

    def first(find: Callable[[str], object], files: Sequence[str]) -> Path | None:
        return next((Path(path) for path in map(find, files) if isinstance(path, str)), None)

    is_local = folder.is_dir() or name.startswith(("/", ".", "~"))
    remote = [in_cache, on_hub] if download else [in_cache]
    for find in [in_folder] if is_local else remote:
        if len(paths := [path for files in wanted if (path := first(find, files))]) == len(wanted):
            return paths
    raise MissingFiles("it needs " + " and ".join(f"a {files[-1]}" for files in wanted))


def read_json(name: str, file: str) -> Any:
    return json.loads(locate(name, [file])[0].read_bytes())


def external_data(name: str, graph: Path) -> dict[str, Path]:
    """The files in which a graph keeps weights outside itself, by its names for them."""
    with graph.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        if content.find(b"location") < 0:
            return {}
    import onnx

    tensors = onnx.load(graph, load_external_data=False).graph.initializer
    entries = (entry for tensor in tensors for entry in tensor.external_data)
    files = sorted({entry.value for entry in entries if entry.key == "location"})
    folder = "onnx/" if graph.parent.name == "onnx" else ""
    return {
        file: graph.with_name(file)
        if graph.with_name(file).is_file()
        else locate(name, [folder + file])[0]
        for file in files
    }


def built_graph(use: Literal["embedder", "reader"], weights: Path, config: Path) -> Path | bytes:
    """Building takes seconds and much memory, so the graph is kept in the cache if it can be."""
    from huggingface_hub.constants import HF_ASSETS_CACHE

    source = weights.stat()
    identity = f"{GRAPH_FORMAT} {weights.resolve()} {source.st_size} {source.st_mtime_ns}"
    digest = hashlib.sha256(identity.encode() + config.read_bytes()).hexdigest()
    kept = Path(HF_ASSETS_CACHE, "heartwood", f"{use}-{digest[:16]}.onnx")
    if os.access(kept, os.R_OK):
        return kept
    from memory.index import bert

    build = bert.encoder if use == "embedder" else bert.cross_encoder
    graph = build(weights, json.loads(config.read_bytes()))
    with suppress(OSError):
        kept.parent.mkdir(parents=True, exist_ok=True)
        with NamedTemporaryFile(dir=kept.parent) as draft:
            draft.write(graph)
            draft.flush()
            os.fsync(draft.fileno())
            os.link(draft.name, kept)
        # A session holds on to the bytes that it was made from.
        return kept
    return graph


def session_for(graph: Path | bytes) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    # Requests run side by side already, and spare threads would only spin.
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])


@contextmanager
def loading(what: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # ONNX Runtime and tokenizers raise classes of their own.
        cause = str(error).partition("\n")[0]
        raise Unavailable(f"{what} cannot be loaded: {cause}") from error


class Shelf(Generic[Loaded]):
    """This process's models of one kind, by name. `without` says what a failure means."""

    def __init__(self, load: Callable[[str], Loaded], *, without: str) -> None:
        self._load = load
        self._without = without
        self._lock = threading.Lock()
        self._loaded: dict[str, Loaded] = {}
        self._failed_at: dict[str, float] = {}

    def get(self, name: str, *, retry: bool) -> Loaded | None:
        """Only background work should ask to `retry`, so that no request waits for a download."""
        if name in self._loaded or (name in self._failed_at and not retry):
            return self._loaded.get(name)
        with self._lock:
            failed_at = self._failed_at.get(name)
            is_due = failed_at is None or time.monotonic() - failed_at > RETRY_SECONDS
            if name not in self._loaded and is_due:
                try:
                    self._loaded[name] = self._load(name)
                except Unavailable as error:
                    logger.warning("%s. %s", error.message.rstrip("."), self._without)
                    self._failed_at[name] = time.monotonic()
            return self._loaded.get(name)
