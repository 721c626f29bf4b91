"""Characters that a model reads and a person does not see."""

import re
from collections.abc import Iterator

_TAGS = range(0xE0020, 0xE007F)
# Emoji and many scripts need one or two of these beside their own characters.
_SHAPING = (
    "\u034f\u061c\u180b-\u180f\u200b-\u200f\u202a-\u202c\u2060\u2066-\u2069"
    "\ufe00-\ufe0f\U000e0100-\U000e01ef"
)
_NEVER_NEEDED = (
    "\x00-\x08\x0e-\x1f\x7f-\x9f\u115f\u1160\u202d\u202e\u2061-\u2064\u206a-\u206f\u3164"
    "\ufeff\uffa0\ufff9-\ufffb\U000e0000-\U000e007f"
)
_SOFT_HYPHEN = "\xad"
_RUN = re.compile(f"[{_SHAPING}{_NEVER_NEEDED}{_SOFT_HYPHEN}]+")
_SHORT_SHAPING = re.compile(f"[{_SHAPING}]{{1,2}}")
# The flags of England, Scotland and Wales spell their codes in tag characters.
_FLAG_CODE = re.compile("(?<=\U0001f3f4)[\U000e0061-\U000e007a]{5}\U000e007f")
_NAMED_A_RUN = 8


def hidden_runs(text: str) -> Iterator[str]:
    return (run[0] for run in _RUN.finditer(text) if not _has_a_use(run))


def made_visible(text: str) -> str:
    """With each hidden character spelled out between ⟦ and ⟧."""
    return _RUN.sub(lambda run: run[0] if _has_a_use(run) else f"⟦{_spelled(run[0])}⟧", text)


def as_a_model_reads(text: str) -> str:
    """Tag characters become the letters that they stand for, and the others go."""
    return _RUN.sub(lambda run: f" {said} " if (said := _said_in_tags(run[0])) else "", text)


def _has_a_use(run: re.Match[str]) -> bool:
    text, (start, end) = run.string, run.span()
    if run[0] == _SOFT_HYPHEN or (run[0], start) == ("\ufeff", 0):
        return True
    if _SHORT_SHAPING.fullmatch(run[0]):
        return not (text[max(start - 1, 0) : start] + text[end : end + 1]).isascii()
    return bool(_FLAG_CODE.fullmatch(text, start, end))


def _spelled(run: str) -> str:
    others = [f"U+{ord(each):04X}" for each in run if ord(each) not in _TAGS]
    if len(others) > _NAMED_A_RUN:
        others[_NAMED_A_RUN:] = [f"and {len(others) - _NAMED_A_RUN} more"]
    said = _said_in_tags(run)
    return " ".join([f"hidden text: {said}", *others] if said else others)


def _said_in_tags(run: str) -> str:
    return "".join(chr(ord(each) - 0xE0000) for each in run if ord(each) in _TAGS)
