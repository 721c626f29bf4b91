"""What the path of an imported file says, and the names by which links refer to its note."""

import posixpath
import re
from contextlib import suppress
from urllib.parse import unquote

from heartwood.unicode import normalized

MARKDOWN = (".md", ".markdown", ".mdx")
DOCUMENTS = (*MARKDOWN, ".txt", ".rst")
# In the index, it marks a file that is named for a day. No query has it, for its spaces.
DIARY_TERM = "dated by name"

_NOTION_ID = re.compile(r"(?<=\S) [0-9a-f]{32}\Z")

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DAY, _YEAR = r"\d\d?(?:st|nd|rd|th|\.)?", r"(?:19|20)\d\d"
# Eight digits may be any number, so they count only where a name begins. A time may follow them.
DAY_IN_NAME = re.compile(
    rf"(?<![a-z\d.])(?:{_YEAR}([-_.])\d\d?\1\d\d?|\d\d?([-_.])\d\d?\2{_YEAR}"
    rf"|{_YEAR}年\d\d?月\d\d?日|{_MONTH}[ _-]{_DAY},?[ _-]{_YEAR}|{_DAY}[ _-]{_MONTH},?[ _-]{_YEAR}"
    rf")(?!\d)|^{_YEAR}\d{{4}}(?=(?:\d{{4}}|\d{{6}})?(?:[ _T-]|$))",
    re.IGNORECASE,
)
DAY_IN_FOLDERS = re.compile(rf"(?:^|/)({_YEAR})/(\d\d?)(?:[ _-][^\W\d]+)?/(\d\d?)\.\w+$")


def is_document(source: str) -> bool:
    return source.lower().endswith(DOCUMENTS) and "://" not in source


def without_suffix(path: str) -> str:
    return path.rpartition(".")[0] if is_document(path) else path


def is_from_notion(path: str) -> bool:
    return bool(_NOTION_ID.search(without_suffix(path)))


def plain_name(name: str) -> str:
    """A file's or folder's name without Notion's ID, and without Logseq's escapes."""
    name = _NOTION_ID.sub("", without_suffix(name))
    name = re.sub(r"(?<=[^_])___(?=[^_])", "/", name)
    with suppress(UnicodeError):
        if (unescaped := unquote(name, errors="strict")).isprintable():
            return unescaped
    return name


def has_a_day(path: str) -> bool:
    name = plain_name(path.rpartition("/")[2])
    return bool(DAY_IN_NAME.search(name) or DAY_IN_FOLDERS.search(path))


def plain_path(path: str) -> str:
    return " / ".join(map(plain_name, path.split("/")))


def names_of_path(path: str) -> list[str]:
    """The whole path, with a slash before it; then its last two parts; then the file's name."""
    whole = posixpath.normpath(f"/{without_suffix(path).lstrip('/')}")
    parts = whole.split("/")[1:]
    return list(dict.fromkeys([whole, "/".join(parts[-2:]), parts[-1]]))


def name_term(name: str) -> str:
    """A name's keyword in the index. No query has it, since a query's keywords hold no space."""
    return f"named {' '.join(normalized('NFC', name).casefold().split())}"
