"""One number by which notes that say the same are known, without their text.

Its upper half leaves numbers, codes and dates out. Notes that share that half are a series, such as
a job's daily report. Those that share all of it are copies. 0 is for a note that has no key yet.
"""

import re
from collections.abc import Iterable

from memory.text.bodies import title_from
from memory.text.calendar import MONTHS, WEEKDAYS
from memory.text.keywords import term_key

SERIES_SHIFT = 32

_VARYING = re.compile(rf"\b(?:\w*?\d\w*|{'|'.join([*WEEKDAYS, *MONTHS])})\b")


def wording_key(title: str, body: str, labels: Iterable[str]) -> int:
    """The same words under another title, or with other labels, may be about something else."""
    own_title = "" if title == title_from(body) else title
    text = " ".join(f"{own_title}\n{body}".split())
    about = "\n".join(sorted(filter(None, labels)))
    series = term_key(f"{about}\n\n{_VARYING.sub('0', text.casefold()).rstrip('.!')}")
    return series >> SERIES_SHIFT << SERIES_SHIFT | term_key(text) & (1 << SERIES_SHIFT) - 1
