"""The #tags in a document's text, as Obsidian and Logseq write them."""

import re
from collections.abc import Iterator

# \w leaves out accents that stand apart, the vowel signs of Indic scripts, and emoji.
_LETTER = r"[\w/\u0300-\u036f\u0900-\u0963\u0966-\u0eff\u2600-\u27bf\ufe0f\U0001f300-\U0001faff-]"
_TAG = re.compile(rf"(?<!\S)#(?:\[\[([^\[\]\n]{{1,200}})\]\]|({_LETTER}+))")
# Issue numbers, ranks, dates and colours.
_NO_TAG = re.compile(
    r"[\d/_-]+(?:st|nd|rd|th)?|(?=.*\d)(?:[0-9a-f]{3}|[0-9a-f]{6}|[0-9a-f]{8})|f{3}|f{6}", re.I
)
_FENCE = re.compile(r"[\s>]*+(?:(?:[-*+]|\d+[.)])\s++)?(`{3,}+(?!.*`)|~{3,})")
_ITEM = re.compile(r"\s*+(?:[-*+]|\d+[.)])(?:\s|$)")
# Code, comments, HTML tags and links, each with a bound on how far its end is looked for.
_NOT_PROSE = re.compile(
    r"(?<!`)(`{1,3}+).{1,500}?(?<!`)\1(?!`)|<!--(?:(?!<!--)[\s\S])*?-->|<\w[^<>]*+>"
    r"|(?<!#)\[\[[^\[\]\n]*+\]\]"
)


def tags_in(body: str) -> list[str]:
    if not _TAG.search(body):
        return []
    prose = _NOT_PROSE.sub("…", "\n".join(_outside_code(body)))
    tags = (match[1] or match[2].strip("/-") for match in _TAG.finditer(prose))
    return [tag for tag in dict.fromkeys(tags) if tag and not _NO_TAG.fullmatch(tag)]


def _outside_code(body: str) -> Iterator[str]:
    """Outliners nest their fences more freely than Markdown's own parser allows."""
    fence, is_in_list = "", False
    for line in body.split("\n"):
        marker = match[1] if (match := _FENCE.match(line)) else ""
        if fence or marker:
            fence = "" if fence and marker.startswith(fence) else fence or marker
            continue
        is_indented = line.startswith(("    ", "\t"))
        is_in_list = bool(_ITEM.match(line)) or (is_in_list and not line[:1].strip())
        if is_in_list or not is_indented:
            yield line
