"""Patterns for credentials. They need no warm-up, and take linear time on any text."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

import re2

from judge.egress.tables import named_cells
from judge.egress.text import normalize

# Stands for a secret without being one: $TOKEN, <password>, {{ key }}, [EMAIL], ****, os.environ.
PLACEHOLDER = re2.compile(
    r"\$[A-Z_]+|\$[{(].*|<[^>]*>?|\{.*|%\(.*|\[[A-Z]+\]?|[*xX.•_-]+"
    r"|(?:os|env|process|settings|config|self|request|var|secrets)\.[A-Za-z_].*"
    r"|(?i:(?:your|my)[_-][a-z_-]+|none|null|true|false|redacted|str|string)"
)
# What people say about a password, as opposed to what it is.
SAID_OF_PASSWORDS = re2.compile(
    r"(?i)[a-z]{2,}(?:ed|ing|able|ory|ive|ly)|a|an|the|in|on|at|not|no|see|ask|use|same|set|reset"
    r"|sent|kept|wrong|right|correct|incorrect|valid|invalid|empty|blank|optional|weak|strong|long"
    r"|short|unknown|known|hidden|private|safe|secure|fine|ok|new|old|different|unique|random"
    r"|here|there|above|below|elsewhere|gone|lost|forgotten|enough|1password|vault"
)
# What stands near the word "password" in a form, a schema or a command, without being one.
NOT_A_VALUE = re2.compile(
    r"(?i)\d{4}-\d\d-\d\d(?:T[\d:.+Z-]+)?|\d\d?[/.]\d\d?[/.]\d{4}|v?\d+(?:\.\d+)+|[\d.]+(?::\d+)+"
    r"|\w+://.*|~?(?:/[a-z._-]+)+|\[.*\]\(.*|[a-z]+\(\d*\)?|</.*|[^\pL\pN]+|```\w*|\d+-[a-z]+|\d+\."
    r"|argon2\w*|pbkdf2\w*|sha-?\d+|pass(?:word)?|user(?:name)?|todo|never|always|daily|text"
)
SENTENCE_END = ".,;!?)"
QUOTES = "\"'`“”‘’"

PASSWORD = r"(?:pass(?:word|wd|phrase|code)|\bpwd?|_pwd?|_pass)"
KEY_NAME = (
    r"(?:(?:api|access|secret|private|auth|signing|encryption|licen[cs]e|account|master)[ _-]?key"
    r"|_key|secret|token|credentials?)"
)
FEW_WORDS = r"(?:[ \t]+[^\s.]+(?:\.[^\s.]+)*){0,6}?"
IS = r"[ \t]+(?:is|was|(?:set|reset|changed) to)(?: now| still)?:?\s+"
# Also covers JSON's quotes and Markdown's bold around the name.
ASSIGNED = r"""["'*`]*[ \t]*(?::=|=>|[:=])\**[ \t]*"""
# Up to the first word of the next line, past YAML's block mark, a code fence, a bullet or a quote.
NEXT_LINE = r"(?:[|>][+-]?)?[ \t\r]*\n\s*(?:(?:```|~~~)\w*\s*\n\s*)?(?:[-*>][ \t]+)?"
# A word that ends in a colon is the next name.
WORD = r"\S*[^\s:]"
LINE_END = r"[ \t\r]*(?:[ \t]#|\n|$)"
# From a name to its value: in an element, or as the `value` that goes with a `name` or a `key`.
IN_ELEMENT = r"""["']?(?:\s[^<>]*)?>\s*(?:<!\[CDATA\[)?"""
PAIRED = r"""(?:["']?[,:]?\s+["']?value["']?[ \t]*[:=][ \t]*|</\w+>\s*<(?:value|string)>\s*)"""

SPACE = r"(?:[ \t]|\\\r?\n)+"
ARGUMENT = r"""(?:[^\s;|&`"']|"[^"\n]*"|'[^'\n]*')+"""
# Too many words without an option among them are prose, or another command.
OPTIONS = rf"(?:{SPACE}{ARGUMENT})??(?:{SPACE}-{ARGUMENT}(?:{SPACE}{ARGUMENT}){{0,2}}?)*?{SPACE}"
# The same letters mean a port or "parents" elsewhere. MySQL prompts if a space follows its -p.
PASSWORD_OPTIONS = {
    r"mysql\w*|mariadb[\w-]*|7za?": "-p",
    r"sshpass|mongo(?:sh|dump|restore|export|import)?|(?:docker|podman|az|oc) login": r"-p[ \t]*",
    r"(?:redis|valkey)-cli": r"-a[ \t]+",
    r"sqlcmd|bcp|(?:un)?zip|ipmitool|mosquitto_[ps]ub": r"-P[ \t]*",
    r"ldap(?:search|add|modify|delete|whoami)": r"-w[ \t]*",
}

# A heading's last word says what its column holds: "Password changed" holds no password.
HEADING = re.compile(
    rf"(?i)(?:(?P<password>{PASSWORD}|\bpass)|{KEY_NAME})s?(?: \([^()]*\))?:?$", re.ASCII
)
LONGEST_HEADING = 60
KEY = r"[\w.~+/=-]{12,}"


def _bare(value: str) -> str:
    return value.rstrip(SENTENCE_END).strip(QUOTES + "*")


def _is_literal(value: str) -> bool:
    return bool(_bare(value)) and not PLACEHOLDER.fullmatch(_bare(value))


def _is_password(value: str) -> bool:
    bare = _bare(value)
    return len(bare) >= 4 and _is_literal(value) and not SAID_OF_PASSWORDS.fullmatch(bare)


def _is_spoken_password(value: str) -> bool:
    """After "the password is", a plain word counts only in quotes or at the end of the sentence."""
    word = value.strip()
    if not _is_password(word):
        return False
    is_plain_word = _bare(word).replace("-", "").isalpha() and _bare(word)[1:].islower()
    ends_sentence = not value.endswith(" ") or word[-1] in SENTENCE_END
    return not is_plain_word or word[0] in QUOTES or ends_sentence


def _is_key(value: str) -> bool:
    bare = _bare(value)
    has_digit = any(character.isdigit() for character in bare)
    is_mixed_case = sum(map(str.isupper, bare)) >= 4 and sum(map(str.islower, bare)) >= 4
    is_date = bare[:4].isdigit() and bare[4:5] == bare[7:8] == "-"
    return _is_literal(value) and (has_digit or is_mixed_case) and not is_date


def _is_lone_password(value: str) -> bool:
    """For one word in a place that is meant for a password."""
    return _is_password(value) and not NOT_A_VALUE.fullmatch(_bare(value))


def _is_unmistakable_password(value: str) -> bool:
    """For a place where an ordinary word, a name or a number is as likely."""
    bare = _bare(value)
    is_mixed = any(map(str.isalpha, bare)) and any(
        character.isdigit() or character in "!#$%^&*@" for character in bare
    )
    is_ticket_or_address = re.fullmatch(r"[A-Z]+-\d+|[\w.+-]+@[\w-]+\.[\w.]+|@[a-z]+", bare)
    return (
        len(bare) >= 6
        and bare.isascii()
        and is_mixed
        and not is_ticket_or_address
        and _is_lone_password(value)
    )


def _is_password_argument(value: str) -> bool:
    # As in `find /var/lib/mysql -print`.
    is_option = value.startswith("-") or value in {"rint", "rint0", "rune", "erm", "ath"}
    return not is_option and _is_lone_password(value)


@dataclass(frozen=True)
class Rule:
    """The pattern's one group is the supposed secret or value, which `confirm` then looks at."""

    kind: str
    pattern: str
    confirm: Callable[[str], bool] = bool


RULES = [
    Rule("private_key", r"(-----(?:BEGIN|END) [A-Z0-9 ]*PRIVATE KEY|PuTTY-User-Key-File-)"),
    Rule("aws_key_id", r"((?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16})"),
    Rule("url_credentials", r"://[^\s/:]*:([^\s/@]+)@", _is_literal),
    Rule("url_credentials", r"\bcurl\b[^\n]* (?:-u|--user) ?[^\s:]+:(\S+)", _is_literal),
    Rule("authorization_header", r"(?i:\bbearer)\s+([\w.~+/=-]{12,})", _is_key),
    Rule("authorization_header", r"(?i:authorization\W+(?:basic|token))\s+([\w+/=-]{8,})", _is_key),
    Rule("password", rf"(?i:{PASSWORD}){ASSIGNED}(\S+)", _is_password),
    Rule("password", rf"(?i:{PASSWORD} (?:for|of|to){FEW_WORDS}:)\s+(\S+ ?)", _is_spoken_password),
    Rule("password", rf"(?i:{PASSWORD}{IS})(\S+ ?)", _is_spoken_password),
    Rule(
        "password", rf"(?i:{PASSWORD} (?:for|of|to|on){FEW_WORDS}{IS})(\S+ ?)", _is_spoken_password
    ),
    Rule("password", rf"(?i:{PASSWORD})[ \t]+(\S*[A-Za-z]\S*\d\S*)", _is_password),
    Rule(
        "key_assignment",
        rf"""(?i:{KEY_NAME}(?:{ASSIGNED}|(?: for{FEW_WORDS})?{IS}))["'`]?([\w.~+/=-]{{12,}})""",
        _is_key,
    ),
    Rule("password", rf"(?i:{PASSWORD}){ASSIGNED}{NEXT_LINE}({WORD}){LINE_END}", _is_lone_password),
    Rule(
        "password",
        rf"(?i:{PASSWORD})(?:{ASSIGNED}|\**){NEXT_LINE}({WORD})(?:\s|$)",
        _is_unmistakable_password,
    ),
    Rule(
        "password",
        rf"<[^<>/]*(?i:{PASSWORD}){IN_ELEMENT}([^\s<]+?)(?:\]\]>)?\s*</",
        _is_unmistakable_password,
    ),
    Rule(
        "password",
        rf"<[\w:.-]*(?i:{PASSWORD})(?:\s[^<>]*)?>\s*(?:<!\[CDATA\[)?([^<\n]+?)(?:\]\]>)?\s*"
        rf"</[\w:.-]*(?i:{PASSWORD})>",
        _is_lone_password,
    ),
    Rule("password", rf"(?i:{PASSWORD}{PAIRED})([^\s<>]+)", _is_lone_password),
    *(
        Rule(
            "password",
            rf"\b(?:{programs})(?:\.exe)?{OPTIONS}{option}({ARGUMENT})",
            _is_password_argument,
        )
        for programs, option in PASSWORD_OPTIONS.items()
    ),
    Rule(
        "key_assignment",
        rf"""(?i:{KEY_NAME}(?:{ASSIGNED}{NEXT_LINE}|{PAIRED}))["'`]?({KEY})(?:[^:\w.~+/=-]|$)""",
        _is_key,
    ),
    Rule("key_assignment", rf"<[^<>/]*(?i:{KEY_NAME}){IN_ELEMENT}({KEY})(?:\]\]>)?\s*</", _is_key),
    Rule("json_web_token", r"(eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]*)"),
    Rule(
        "api_token",
        r"\b(?:gh[pousr]_|github_pat_|glpat-|xox[abeprs]-|[sr]k_(?:live|test)_|sk-|whsec_|AIza|hf_"
        r"|npm_|pypi-|SG\.|hw_)([\w-]{20,})",
        _is_key,
    ),
    Rule("webhook_url", r"(hooks\.slack\.com/services/\w+/\w+/\w{16,})"),
]

_COMPILED = [(rule, re2.compile(rule.pattern.encode())) for rule in RULES]
_ANY_RULE = re2.compile("|".join(f"(?:{rule.pattern})" for rule in RULES).encode())
_ANY_NAME = re2.compile(rf"(?i){PASSWORD}|\bpass\b|{KEY_NAME}".encode())


def find_credentials(text: str) -> Counter[str]:
    """How many of each kind there are in normalized text."""
    encoded = text.encode()
    in_tables = _find_in_tables(text) if _ANY_NAME.search(encoded) else Counter()
    return _find_by_rule(encoded) + in_tables


def _find_in_tables(text: str) -> Counter[str]:
    found = set()
    for name, cell, is_heading in named_cells(text):
        heading = len(name) <= LONGEST_HEADING and HEADING.search(name.replace("*", ""))
        if not heading or not cell.strip():
            continue
        word, *others = cell.split()
        if not heading["password"]:
            if re.fullmatch(KEY, word, re.ASCII) and _is_key(word):
                found.add(("key_assignment", word))
        elif (_is_lone_password if is_heading and not others else _is_unmistakable_password)(word):
            found.add(("password", word))
    return Counter(kind for kind, _ in found)


def _find_by_rule(encoded: bytes) -> Counter[str]:
    if not _ANY_RULE.search(encoded):
        return Counter()
    # A set, since two rules may find the same value.
    found = {
        (rule.kind, match.start(1))
        for rule, pattern in _COMPILED
        for match in pattern.finditer(encoded)
        if rule.confirm(match.group(1).decode())
    }
    return Counter(kind for kind, _ in found)


def secret_kinds(text: str) -> list[str]:
    """The kinds of secret that a text seems to hold. It knows fewer than the egress check does."""
    return sorted(find_credentials(normalize(text)))
