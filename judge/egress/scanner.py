"""Finds secrets with Kingfisher's rules and our own patterns.

Kingfisher takes seconds to compile its rules and half a second to load them again, so it is
imported and loaded only once it is wanted, on a thread of its own. Its validators, which would
try a secret against its provider, are never used.
"""

import hashlib
import logging
import re
import threading
from collections import Counter
from concurrent.futures import Future
from typing import TYPE_CHECKING

from django.conf import settings

from judge.egress.patterns import find_credentials

if TYPE_CHECKING:
    from kingfisher_sdk import Scanner

logger = logging.getLogger(__name__)

REMEMBERED_SCANS = 10_000
# Many rules want white space after a token, so a comma or a full stop there would hide it.
PUNCTUATION = re.compile(r"[^\w\s./+=-]|\.(?!\w)", re.ASCII)


class SecretScanner:
    def __init__(self, kingfisher: "Scanner") -> None:
        self._kingfisher = kingfisher
        # By digest, so that no note's text outlives its erasure here.
        self._remembered: dict[bytes, Counter[str]] = {}

    def scan(self, text: str) -> Counter[str]:
        """How many secrets of each kind there are in normalized text."""
        digest = hashlib.sha256(text.encode()).digest()
        found = self._remembered.get(digest)
        if found is None:
            by_rule = self._apply_rules(text) | self._apply_rules(PUNCTUATION.sub(" ", text))
            found = by_rule + find_credentials(text)
            if len(self._remembered) >= REMEMBERED_SCANS:
                self._remembered.clear()
            self._remembered[digest] = found
        return found.copy()

    def _apply_rules(self, text: str) -> Counter[str]:
        # The plain scanner ignores inline "allow" markers, so a note cannot exempt itself.
        return Counter(found.rule_id for found in self._kingfisher.scan(text) if found.visible)


_lock = threading.Lock()
_loading: Future[SecretScanner] | None = None


def warm() -> Future[SecretScanner]:
    """Start loading the scanner, unless it is loaded or on its way."""
    global _loading
    with _lock:
        if _loading is None or (_loading.done() and _loading.exception()):
            _loading = Future()
            threading.Thread(target=_load, args=[_loading], name="scanner", daemon=True).start()
        return _loading


def has_failed() -> bool:
    """Whether this process's last attempt to load it did."""
    loading = _loading
    return bool(loading and loading.done() and loading.exception())


def _load(loading: Future[SecretScanner]) -> None:
    try:
        from kingfisher_sdk import Rules, Scanner

        from judge.egress.scrubber import scrub

        scrub("+44 20 7946 0958")  # Its libraries load their data on first use.
        rules = Rules(cache_dir=settings.DATA_DIR / "scanner-cache")
        loading.set_result(SecretScanner(Scanner(rules)))
    except Exception as error:
        logger.exception("The secret scanner cannot be loaded, so nothing goes to the judge.")
        loading.set_exception(error)
