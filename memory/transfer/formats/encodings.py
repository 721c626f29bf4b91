"""Turns a file's bytes into text, or says why it cannot tell how."""

import codecs
import re
from contextlib import suppress

from heartwood.errors import Invalid

# UTF-32 comes first, because its little-endian mark begins with that of UTF-16.
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8",
}
_UTF8_LETTER = re.compile(rb"[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}")
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19\x1c-\x1f]")
# What other legacy encodings look like when read as Windows-1252: a run of accented letters
# (Cyrillic, Greek, CJK), or a symbol or a foreign capital inside a word (Mac, DOS, Polish).
_NOT_WESTERN = re.compile(
    r"[À-ÿ]{4}|[^\x00-\x7f]{6}|[^\W\d][‚ƒ„†‡ˆ‰‹›˜¢£¤¥¦§¨¬¯±³¹¾¿Ÿ][a-z]|[a-z][ŠŽŸ]"
)

_ADVICE = "Save it as UTF-8, or name its encoding."


def decode(data: bytes, fallback: str = "") -> str:
    """`fallback` is the encoding of a file that is not Unicode. Without it: Windows-1252."""
    # A mark may have been added twice, and DOS programs end a file with Ctrl-Z.
    text = _decode(data, fallback).lstrip("\ufeff").rstrip("\x1a")
    if "\x00" in text:
        line = text.count("\n", 0, text.index("\x00")) + 1
        raise Invalid(f"It holds a NUL character on line {line}, so it is not a text file.")
    return text


def check_encoding(name: str) -> None:
    try:
        b"text".decode(name, errors="ignore")
    except (LookupError, ValueError):
        raise Invalid.about("encoding", f"{name!r} is not an encoding. Try cp1251.") from None


def _decode(data: bytes, fallback: str) -> str:
    marked = next((name for mark, name in _MARKS.items() if data.startswith(mark)), None)
    if encoding := marked or _unmarked_utf16(data):
        return _strictly(data, encoding)
    with suppress(UnicodeDecodeError):
        return data.decode()
    if fallback:
        return _strictly(data, fallback)
    if _UTF8_LETTER.search(data) and _is_mostly_utf8(data):
        return _strictly(data, "utf-8")
    with suppress(UnicodeDecodeError):
        text = data.decode("cp1252")
        if not _CONTROL.search(text) and not _NOT_WESTERN.search(text):
            return text
    raise Invalid(f"It is not text in UTF-8, UTF-16 or Windows-1252. {_ADVICE}")


def _unmarked_utf16(data: bytes) -> str | None:
    """Latin text in UTF-16 has a zero in every other byte."""
    even, odd = data[0:4096:2], data[1:4096:2]
    for high, low, name in [(odd, even, "utf-16-le"), (even, odd, "utf-16-be")]:
        if high.count(0) > max(len(high) / 4, low.count(0) * 4):
            return name
    return None


def _is_mostly_utf8(data: bytes) -> bool:
    """A few Windows-1252 pairs, such as ß“, are valid UTF-8 by chance."""
    return len(_UTF8_LETTER.findall(data)) * 2 >= data.decode(errors="replace").count("\ufffd")


def _strictly(data: bytes, encoding: str) -> str:
    try:
        return data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data[: error.start].count(b"\n") + 1
        raise Invalid(
            f"It is {encoding.upper()}, but damaged or in another encoding near line {line}. "
            "Correct that, and save it as UTF-8."
        ) from None
