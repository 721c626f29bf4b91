"""Unicode normalization in linear time. Use it instead of `unicodedata.normalize`."""

import re
import unicodedata
from typing import Literal

# Python sorts a run of combining marks in quadratic time, holding the interpreter. Real text has
# no run of 30 (UAX #15), so longer ones are cut. The two letters decompose into marks.
_MANY_MARKS = re.compile(r"((?:[^\w\x00-\x7f]|[\uff9e\uff9f]){30})")


def normalized(form: Literal["NFC", "NFD", "NFKC", "NFKD"], text: str) -> str:
    if text.isascii():
        return text
    return "".join(unicodedata.normalize(form, piece) for piece in _MANY_MARKS.split(text))  # noqa: TID251
