"""Finds a model's files, runs it with ONNX Runtime, and keeps it loaded."""

import logging
import mmap
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Generic, TypeVar

from heartwood.errors import Unavailable

logger = logging.getLogger(__name__)

RETRY_SECONDS = 60
ENGLISH_BERT_VOCABULARY = 30_522
# A model's authors may replace its files. Servers installed at different times must still agree.
TESTED_REVISIONS = {
    "Xenova/all-MiniLM-L6-v2": "751bff37182d3f1213fa05d7196b954e230abad9",
    "cross-encoder/ms-marco-MiniLM-L6-v2": "233902d25c440f23af6f7d6e94d2946bac0bee0a",
}

Loaded = TypeVar("Loaded")


def locate(name: str, *wanted: Sequence[str]) -> list[Path]:
    """The first that exists of each list of files. The hub is asked only for what is not cached."""
    # Imported late, here and below, because commands that need no model should start quickly.
    from huggingface_hub import hf_hub_download, try_to_load_from_cache
    from huggingface_hub.errors import RemoteEntryNotFoundError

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

    def first(find: Callable[[str], object], files: Sequence[str]) -> Path | None:
        return next((Path(path) for path in map(find, files) if isinstance(path, str)), None)

    is_local = folder.is_dir() or name.startswith(("/", ".", "~"))
    for find in [in_folder] if is_local else [in_cache, on_hub]:
        if len(paths := [path for files in wanted if (path := first(find, files))]) == len(wanted):
            return paths
    raise FileNotFoundError("it needs " + " and ".join(f"a {files[-1]}" for files in wanted))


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
