"""File names from titles, which are safe and distinct on Linux, macOS and Windows."""

import re
import unicodedata
from collections import Counter

from heartwood.unicode import normalized

MAX_STEM_BYTES = 100

# Those that some file system forbids, then those that break an Obsidian link.
_FORBIDDEN = frozenset('<>:"/\\|?*' + "#^[]")
_DEVICE = re.compile(r"(?:con|prn|aux|nul|conin\$|conout\$|(?:com|lpt)[0-9¹²³]) *(?:\.|$)", re.I)


class FileNames:
    """Hands out the names of one folder."""

    def __init__(self) -> None:
        self._taken: set[str] = set()
        self._repeats: Counter[str] = Counter()

    def for_title(self, title: str) -> str:
        name = stem = _stem(title)
        while _folded(name) in self._taken:
            self._repeats[_folded(stem)] += 1
            name = f"{stem} ({self._repeats[_folded(stem)] + 1})"
        self._taken.add(_folded(name))
        return f"{name}.md"


def _stem(title: str) -> str:
    # Category C has control characters, direction overrides and unassigned code points.
    allowed = "".join(
        " " if each in _FORBIDDEN or unicodedata.category(each)[0] == "C" else each
        for each in normalized("NFC", title)
    )
    # A leading dot would hide the file, and a leading dash make it an option.
    stem = " ".join(allowed.split()).lstrip(" .-~")
    stem = stem.encode()[:MAX_STEM_BYTES].decode(errors="ignore").rstrip(" .") or "Untitled"
    return f"_{stem}" if _DEVICE.match(stem) else stem


def _folded(name: str) -> str:
    """Names that a file system may take for one: macOS folds case, and Windows raises it."""
    return normalized("NFKD", normalized("NFKD", name).upper().casefold())
