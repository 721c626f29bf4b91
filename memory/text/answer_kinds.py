"""Whether an English question asks for a kind of answer that a text plainly lacks."""

import re

_ASKS_FOR_NUMBER = re.compile(
    r"\b(?:how (?:many|much|long|often|old|large|big|far|fast|high|tall|soon)"
    r"|(?:what|which) (?:year|time|percent\w*|version|port|date|age|size))\b",
    re.IGNORECASE,
)
_NUMBER = re.compile(
    r"\d|\b(?:one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w{3,5}teen"
    r"|(?:twen|thir|for|fif|six|seven|eigh|nine)ty|dozen|hundred|thousand|million|half|once|twice"
    r"|every|each|(?:hour|dai|night|week|month|quarter|year)ly|few|several|couple|noon|midnight)\b",
    re.IGNORECASE,
)
_ASKS_WHO = re.compile(r"\s*who\b", re.IGNORECASE)
_NAME = re.compile(r"\w,? [A-Z][a-z]")


def lacks_number(question: str, text: str) -> bool:
    return bool(_ASKS_FOR_NUMBER.search(question) and not _NUMBER.search(text))


def lacks_person(question: str, text: str) -> bool:
    return bool(_ASKS_WHO.match(question) and not _NAME.search(text))
