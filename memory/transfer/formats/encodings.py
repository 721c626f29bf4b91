"""Turns a file's bytes into text."""

import json
import re

from heartwood.errors import Invalid

ASSUMED = "Windows-1252"
# What Cyrillic, CJK, Mac, DOS or damaged Unicode look like when they are read as Windows-1252.
_GARBLED = re.compile(
    r"[À-ÿ]{4}|[^\x00-\x7f]{6}|[^\W\d][‚ƒ„†‡ˆ‰‹›˜¢£¤¥¦§¨¬¯±³¹¾¿Ÿ][a-z]|[a-z][ŠŽŸÂ-Å]"
    r"|[ÂÃ][\xa0-\xbf€‰œ–]|â[€‚]|^(?:ï»¿|ÿþ|þÿ)|[\x00-\x08\x0e-\x19\x1c-\x1f]"
)


def decode(data: bytes, named: str = "") -> tuple[str, str]:
    """The text, and the encoding if that was assumed. `named` is for files that are not Unicode."""
    try:
        # Statistical detectors misread short files: "Café" as UTF-16, and UTF-8's "x²" as cp1252.
        text, assumed = data.decode(json.detect_encoding(data)), ""
    except UnicodeDecodeError as error:
        text, assumed = data.decode(named or ASSUMED, errors="replace"), "" if named else ASSUMED
        if "\ufffd" in text or (assumed and _GARBLED.search(text)):
            line = data.count(b"\n", 0, error.start) + 1
            raise Invalid(
                f"It is not Unicode: it is damaged or in another encoding near line {line}. "
                "Save it as UTF-8, or name its encoding."
            ) from None
    if "\x00" in text:
        line = text.count("\n", 0, text.index("\x00")) + 1
        raise Invalid(f"It holds a NUL character on line {line}, so it is not text in UTF-8.")
    # A mark may have been added twice, and DOS programs end a file with Ctrl-Z.
    return text.lstrip("\ufeff").rstrip("\x1a"), assumed


def check_encoding(name: str) -> None:
    try:
        b"text".decode(name, errors="ignore")
    except (LookupError, ValueError):
        raise Invalid.about("encoding", f"{name!r} is not an encoding. Try cp1251.") from None
