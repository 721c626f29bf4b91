"""This process's indexes: loaded on demand, caught up before each read, and bounded in memory."""

import threading
from collections import OrderedDict
from uuid import UUID

from django.conf import settings

from heartwood.locks import Locks
from memory.access import Access, OpenSpace
from memory.index.corpus import Corpus
from memory.index.embedder import Embedder
from memory.index.space_index import SpaceIndex, caught_up, without_erased

# Callers with the same spaces and clearance share a corpus, which is about a fifth of its indexes.
MAX_CORPUS_ROWS = 400_000
MAX_CORPORA = 64

_CorpusKey = tuple[int, frozenset[tuple[UUID, UUID, str, int]]]


class IndexCache:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._loading = Locks()
        self._indexes: OrderedDict[UUID, SpaceIndex] = OrderedDict()
        self._corpora: OrderedDict[_CorpusKey, Corpus] = OrderedDict()
        self.nbytes = 0

    def corpus(self, access: Access, slug: str | None, embedder: Embedder | None) -> Corpus:
        spaces = access.spaces_to_read(slug)
        indexes = {space.id: self._index(space, embedder) for space in spaces if space.version}
        key = (
            access.actor.clearance,
            frozenset(
                (id_, each.epoch, each.model_id, each.version) for id_, each in indexes.items()
            ),
        )
        with self._lock:
            if key in self._corpora:
                self._corpora.move_to_end(key)
                return self._corpora[key]
        corpus = Corpus([each for index in indexes.values() for each in index.segments], access)
        with self._lock:
            # A corpus keeps its segments in memory, so it may not outlast them in the cache.
            if all(self._indexes.get(id_) is index for id_, index in indexes.items()):
                self._corpora[key] = corpus
            while len(self._corpora) > MAX_CORPORA or (
                len(self._corpora) > 1 and sum(map(len, self._corpora.values())) > MAX_CORPUS_ROWS
            ):
                self._corpora.popitem(last=False)
            self._evict(keep=set(indexes))
        return corpus

    def _index(self, space: OpenSpace, embedder: Embedder | None) -> SpaceIndex:
        model_id = embedder.id if embedder else ""
        with self._loading.of(space.id):
            index = self._indexes.get(space.id)
            if index is None or index.model_id != model_id:
                index = SpaceIndex(space.epoch, model_id)
            if index.epoch != space.epoch:
                index = without_erased(index, space)
            if index.version < space.version:
                index = caught_up(index, space, embedder)
            with self._lock:
                if self._indexes.get(space.id) is not index:
                    self._forget(space.id)
                    self._indexes[space.id] = index
                    self.nbytes += index.nbytes
                self._indexes.move_to_end(space.id)
            return index

    def _evict(self, *, keep: set[UUID]) -> None:
        """Drop the least recently used. What one call needs may exceed the limit by itself."""
        while self.nbytes > settings.INDEX_MEMORY_MB << 20:
            oldest = next((id_ for id_ in self._indexes if id_ not in keep), None)
            if oldest is None:
                return
            self._forget(oldest)

    def _forget(self, space_id: UUID) -> None:
        if index := self._indexes.pop(space_id, None):
            self.nbytes -= index.nbytes
        for key in [key for key in self._corpora if any(part[0] == space_id for part in key[1])]:
            del self._corpora[key]


_cache = IndexCache()


def readable_corpus(access: Access, space: str | None, embedder: Embedder | None) -> Corpus:
    """The one way into the index: all that the caller may read, or the part in one space."""
    return _cache.corpus(access, space, embedder)
