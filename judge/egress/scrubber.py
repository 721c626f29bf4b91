"""Replaces contact details and account numbers with typed placeholders, such as [EMAIL]."""

import re
from collections import Counter
from collections.abc import Callable, Iterator

import phonenumbers
import re2
from stdnum import iban, luhn

from judge.egress.patterns import Rule

# Where a national number that starts with 0 is looked up. Numbers with a + need no region.
TRUNK_ZERO_REGIONS = ("GB", "DE", "FR", "NL", "AU", "IN", "JP", "CN")
# The prefixes and lengths that card networks issue.
CARD_NUMBER = re.compile(r"4\d{12}|3[0689]\d{12}|3[47]\d{13}|(2[2-7]|35|[456]\d)\d{14}|[46]\d{18}")
LAST_GROUP = re.compile(r"(?<![\s>./()-])[\s>./()-]++[^\s>./()-]*+$")
# Between the groups of an account number, which may be padded, or wrapped inside a quotation.
GAP = r"\s*(?:[.-]\s*)?(?:\n>[> ]*)?"

# Scripts that put no space between an address and the words around it. U+30FC lengthens a kana.
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\x{30FC}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
LETTER = rf"[^\PL{UNSPACED}]"
# An address ends where the script changes. One that is itself in such a script takes the whole run.
MAILBOX = rf"(?:{LETTER}|[\pN_])(?:{LETTER}|[\pN._%+'-])*|[{UNSPACED}][{UNSPACED}._+-]*"
DOMAIN = (
    rf"(?:(?:{LETTER}|[\pN-])+\.)+{LETTER}{{2,}}"
    rf"|(?:[\pL\pN{UNSPACED}-]+\.)+?(?:{LETTER}{{2,}}(?:\.{LETTER}{{2,}})*|[{UNSPACED}]{{2,}})"
)

# UUIDs and dates, whose digits may look like part of a card or a phone number.
HARMLESS = re2.compile(
    rb"(?i)\b(?:[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
    rb"|(?:19|20)\d\d[/.-][01]\d[/.-][0-3]\d|[0-3]\d[/.-][0-3]\d[/.-](?:19|20)\d\d)\b"
)


def _digits(value: str) -> str:
    return "".join(filter(str.isdigit, value))


def _is_card(value: str) -> bool:
    # Numbers on more than two lines are a column, and one such in ten would pass the checksum.
    lines = sum(1 for line in value.splitlines() if _digits(line))
    digits = _digits(value)
    return bool(lines <= 2 and CARD_NUMBER.fullmatch(digits) and luhn.is_valid(digits))


def _is_iban(value: str) -> bool:
    return bool(iban.is_valid("".join(filter(str.isalnum, value)), check_country=False))


def _is_phone(value: str, *regions: str | None, assigned: bool = True) -> bool:
    """With `assigned`, the number must be in a range that is in use, not only of a fit length."""
    for region in regions:
        try:
            number = phonenumbers.parse(value, region)
        except phonenumbers.NumberParseException:
            continue
        length = phonenumbers.is_possible_number_with_reason(number)
        if length == phonenumbers.ValidationResult.IS_POSSIBLE and (
            not assigned or phonenumbers.is_valid_number(number)
        ):
            return True
    return False


def _is_international_phone(value: str) -> bool:
    return len(_digits(value)) >= 8 and _is_phone(value, None, assigned=False)


def _is_american_phone(value: str) -> bool:
    # Three numbers with only spaces between them could be anything, so ask more of those.
    return _is_phone(value, "US", assigned=value.replace(" ", "").isdigit())


def _is_national_phone(value: str) -> bool:
    return len(_digits(value)) >= 10 and _is_phone(value, *TRUNK_ZERO_REGIONS)


RULES = [
    Rule("email", rf"((?:{MAILBOX})(?:@|%40)(?:{DOMAIN}))"),
    Rule(
        "iban",
        rf"\b([A-Za-z]{{2}}\d\d(?:{GAP}[A-Za-z0-9]{{4}}){{2,7}}(?:{GAP}[A-Za-z0-9]{{1,3}})?)\b",
        _is_iban,
    ),
    Rule("card", rf"\b([2-6]\d{{3}}(?:{GAP}\d{{4}}){{3}}(?:{GAP}\d{{3}})?)\b", _is_card),
    Rule("card", rf"\b(3\d{{3}}{GAP}\d{{6}}{GAP}\d{{4,5}}|4\d{{12}})\b", _is_card),
    Rule("ssn", r"\b(\d{3}-\d\d-\d{4})\b"),
    Rule("ssn", r"(?i:\bssn|social security)\D{1,20}(\d{3}[ .]?\d\d[ .]?\d{4})\b"),
    Rule("phone", r"\B(\+\d(?:[ ./()-]{0,2}\d){6,16})\b", _is_international_phone),
    Rule(
        "phone",
        r"((?:\b1[ .-]?)?\(\d{3}\) ?\d{3}[ .-]?\d{4}|\b(?:1[ .-])?\d{3}[ .-]\d{3}[ .-]\d{4})\b",
        _is_american_phone,
    ),
    Rule("phone", r"((?:\(|\b)0[1-9]\d{0,3}\)?(?:[ ./-]\d{2,8}){1,4})\b", _is_national_phone),
    Rule(
        "phone",
        r"(?i:\b(?:(?:tele)?phone|tel|mobile|cell|fax|whatsapp|call(?: \w+)? (?:on|at))"
        r"(?: number| no)?(?: is)?)[.:]? ?(\d{7,15}|\d{3}[ .-]\d{4})\b",
    ),
]

_COMPILED = [(rule, re2.compile(rule.pattern.encode())) for rule in RULES]
_ANY_RULE = re2.compile("|".join(f"(?:{rule.pattern})" for rule in RULES).encode())


def scrub(text: str) -> tuple[str, Counter[str]]:
    """Normalized text with its placeholders, and how many of each kind were put in."""
    encoded = text.encode()
    found: Counter[str] = Counter()
    if not _ANY_RULE.search(encoded):
        return text, found

    pieces, position = [], 0
    for start, end, kind in sorted(_find(encoded), key=lambda span: (span[0], -span[1])):
        if start >= position:
            pieces += [encoded[position:start], f"[{kind.upper()}]".encode()]
            found[kind] += 1
        # Where two values overlap, the first one's placeholder covers both.
        position = max(position, end)
    return b"".join([*pieces, encoded[position:]]).decode(), found


def _find(encoded: bytes) -> Iterator[tuple[int, int, str]]:
    masked = HARMLESS.sub(lambda match: b"~" * len(match.group()), encoded)
    for rule, pattern in _COMPILED:
        # An address stays an address even if it holds a date.
        haystack = encoded if rule.kind == "email" else masked
        position = 0
        while match := pattern.search(haystack, position):
            start = match.start(1)
            value = _longest_confirmed(match.group(1).decode(), rule.confirm)
            if value:
                yield start, start + len(value.encode()), rule.kind
            # After a miss, a real value may still begin inside what was matched.
            position = start + max(len(value.encode()), 1)


def _longest_confirmed(value: str, confirm: Callable[[str], bool]) -> str:
    """A pattern may run on into the next word or number, so drop groups until the value checks."""
    while not confirm(value):
        value, dropped = LAST_GROUP.subn("", value)
        if not dropped or not value:
            return ""
    return value
