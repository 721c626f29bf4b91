"""Turns a file's bytes into text."""

import json
import re

from heartwood.errors import Invalid

ASSUMED = "Windows-1252"
_MARKED = ("utf-8-sig", "utf-16", "utf-32", "utf-32-le", "utf-32-be")
# What Cyrillic, Greek, CJK, Mac or DOS text looks like when it is read as Windows-1252.
_NOT_WESTERN = re.compile(
    r"[À-ÿ]{4}|[^\x00-\x7f]{6}|[^\W\d][‚ƒ„†‡ˆ‰‹›˜¢£¤¥¦§¨¬¯±³¹¾¿Ÿ][a-z]|[a-z][ŠŽŸ]"
    r"|[\x00-\x08\x0e-\x19\x1c-\x1f]"
)


def decode(data: bytes, named: str = "") -> tuple[str, str]:
    """The text, and the encoding if that was assumed. `named` is for files that are not Unicode.

    Statistical detectors misread short files: "Café" as UTF-16, and UTF-8's "x²" as Windows-1252.
    """
    encoding: str = json.detect_encoding(data)
    assumed = ""
    if encoding not in _MARKED:
        # Latin text in UTF-16 has a zero in every other byte.
        wide = "UTF-16LE" if data[1::2].count(0) > data[::2].count(0) else "UTF-16BE"
        encoding = assumed = wide if data.count(0) > len(data) / 8 else ""
    try:
        text = data.decode(encoding or "utf-8")
    except UnicodeDecodeError as error:
        text, assumed = data.decode(named or ASSUMED, errors="replace"), "" if named else ASSUMED
        is_garbled = assumed and (_NOT_WESTERN.search(text) or _is_mostly_utf8(data))
        if encoding or is_garbled or "\ufffd" in text:
            line = data.count(b"\n", 0, error.start) + 1
            raise Invalid(
                f"It is damaged or in another encoding near line {line}. "
                "Save it as UTF-8, or name its encoding."
            ) from None
    if "\x00" in text:
        line = text.count("\n", 0, text.index("\x00")) + 1
        raise Invalid(f"It holds a NUL character on line {line}, so it is not a text file.")
    # A mark may have been added twice, and DOS programs end a file with Ctrl-Z.
    return text.lstrip("\ufeff").rstrip("\x1a"), assumed


def check_encoding(name: str) -> None:
    try:
        b"text".decode(name, errors="ignore")
    except (LookupError, ValueError):
        raise Invalid.about("encoding", f"{name!r} is not an encoding. Try cp1251.") from None


def _is_mostly_utf8(data: bytes) -> bool:
    """A few Windows-1252 pairs, such as ß“, are valid UTF-8 by chance."""
    others = re.sub(r"[\x00-\x7f]+", "", data.decode(errors="replace"))
    return others.count("\ufffd") <= len(others) * 2 / 3
