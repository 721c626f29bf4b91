"""Codes such as INC-4012, v2.3.1 or a commit hash, which a near miss does not answer.

Most of these functions take one token that is already folded to lower case.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

LONGEST = 200
LONGEST_INNER_CODE = 4  # In words.
ABBREVIATED_HASHES = range(7, 13)

# "Invoice 88231" names a thing. "Is the timeout 5000?" is answered by any other timeout.
NUMBERED_THINGS = frozenset(
    {"bug", "case", "id", "incident", "invoice", "issue", "number", "order", "pr", "ticket"}
)

_VERSION = re.compile(r"v?(\d+(?:\.\d+)+)")
_NAME_AND_NUMBER = re.compile(r"([a-z]{2,})(\d+(?:\.\d+)*)")
_HASH = re.compile(r"(?=.*\d)(?=.*[a-f])[0-9a-f]{7,}")
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_CODE = re.compile(r"(?=.{4})[a-z].*\d.*|.*_.*|v\d+(?:\.\d+)+|\d+(?:\.\d+){2,}")
_CAMEL_CASE = re.compile(r"(?<![A-Za-z])(?=[A-Za-z]*?(?:[a-z][A-Z]|[A-Z]{2}[a-z]{2}))[A-Za-z]++")
_HUMP = re.compile(r"[A-Z]{2,}s?(?![a-z])|[A-Z]?[a-z]+")
_SERIAL = re.compile(r"(?!(?:19|20)\d\d$)\d{3,}")


def words_of(token: str) -> list[str]:
    """The words of a compound. A version number stays whole, less its v."""
    if token.isalpha() or _HASH.fullmatch(token):
        return [token]
    if _UUID.fullmatch(token):
        return token.split("-")
    words: list[str] = []
    for piece in re.split(r"[-_]+", token):
        match = _VERSION.fullmatch(piece) or _NAME_AND_NUMBER.fullmatch(piece)
        words += match.groups() if match else piece.split(".")
    return words


def camel_case_words(text: str) -> Iterator[str]:
    """The words within names like useLegacyCheckout or HTTPServer, but not McAdam or iPhone."""
    for name in _CAMEL_CASE.findall(text):
        words = _HUMP.findall(name)
        if len(name) <= LONGEST and (len(words) > 2 or (len(words) == 2 and len(words[0]) > 2)):
            yield from map(str.lower, words)


def joined(words: Sequence[str]) -> str:
    """One spelling for SHA-256, sha_256 and sha256. Only two numbers keep a hyphen between them."""
    return words[0] + "".join(
        f"-{word}" if before[-1].isdigit() and word[0].isdigit() else word
        for before, word in pairwise(words)
    )


def shape_of(token: str, *, is_numbered: bool) -> str | None:
    """What look-alikes of this identifier share, or None if it is not one."""
    if token.isalpha() or len(token) > LONGEST:
        return None
    if _HASH.fullmatch(token) or _UUID.fullmatch(token):
        return hash_shape(token)
    if is_numbered and _SERIAL.fullmatch(token):
        return f"~number{len(token)}"
    return _masked(joined(words_of(token))) if _CODE.fullmatch(token) else None


def hash_shape(token: str) -> str:
    return f"~hex{len(token)}"


def is_only_a_name(token: str) -> bool:
    """Names like oauth2 have too many spellings to demand an exact match."""
    return bool(_NAME_AND_NUMBER.fullmatch(token)) and not _HASH.fullmatch(token)


def other_forms(token: str, words: Sequence[str]) -> Iterator[str]:
    """What else a note is found by: its shape, a code inside a longer name, a short hash."""
    if shape := shape_of(token, is_numbered=True):
        yield shape
    if shape is None or _UUID.fullmatch(token):
        return
    yield from abbreviations(token)
    for end in range(2, len(words) + 1):
        if words[end - 1][-1].isdigit():
            for start in range(max(end - LONGEST_INNER_CODE, 0), end - 1):
                if end - start < len(words):
                    inner = joined(words[start:end])
                    yield from (inner, _masked(inner))


def abbreviations(token: str) -> list[str]:
    """The short forms of a commit hash or the like."""
    lengths = ABBREVIATED_HASHES if _HASH.fullmatch(token) else ()
    return [token[:length] for length in lengths if length < len(token) - 4]


def _masked(code: str) -> str:
    return "~" + re.sub(r"\d+", "0", code)
