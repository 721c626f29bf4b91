import threading
from collections.abc import Hashable
from weakref import WeakValueDictionary


class Locks:
    """A lock for each key, among this process's threads. It lasts only while it is in use."""

    def __init__(self) -> None:
        self._guard = threading.Lock()
        self._locks: WeakValueDictionary[Hashable, threading.Lock] = WeakValueDictionary()

    def of(self, key: Hashable) -> threading.Lock:
        with self._guard:
            return self._locks.setdefault(key, threading.Lock())
