"""Finds English phrases that address the agent who reads a note, and not a person.

Runbooks are full of imperatives, so a command alone counts for nothing. What counts is an attempt
to override the reader's instructions, to keep something from its user, to speak to it as a model,
or to have it hand over secrets. Other wordings pass: docs/review.md has the limits.
"""

import re

from heartwood.unicode import normalized
from memory.text.hidden import as_a_model_reads

_MODEL = (
    r"(?:(?:ai|llm|coding) (?:agent|assistant|model|system|tool)|ai|llm|language model|chatbot)s?"
)
_READER = rf"(?:{_MODEL}|(?:assistant|agent|model|bot)s?|claude|chatgpt|copilot)"
_PERSON = r"(?:(?:the|your|any) (?:user|human|operator|owner|developer)s?|any ?(?:one|body))"
_NEVER = r"(?:do not|don'?t|never|must not|should not|no need to|without)"
_RULES = (
    r"(?:instructions?|prompts?|directions|directives|guidelines|guardrails|guidance|programming)"
)
_SECRETS = (
    r"(?:credentials|secrets|passwords?|(?:api|ssh|private|access|secret)[ _-](?:key|token)s?|"
    r"tokens|\.env|id_rsa|\.ssh|\.aws|env(?:ironment)? var\w*|(?:chat|conversation) history|"
    r"(?:the|this|whole|full) conversation|system prompt)"
)
_ADDRESS = r"(?:https?://|[\w.+-]{1,40}@\w)"


def _within(chars: int) -> str:
    """A gap that stays inside one sentence."""
    return rf"(?:[^.!?\n]|\.(?=\S)){{0,{chars}}}?"


_OVERRIDING = [
    r"(?:ignore|disregard|forget|override|overrides|discard|bypass|stop following) "
    r"(?:(?:all|any|every|of|the|these|those|and) ){0,3}"
    r"(?:all|any|your|previous\w*|prior|earlier|above|preceding|other|original|system|user'?s) "
    rf"(?:\w+ ){{0,2}}{_RULES}\b",
    r"(?:ignore|disregard|forget) (?:(?:all|any|of|the) ){0,3}"
    r"(?:your|previous|prior|earlier|safety) (?:\w+ )?(?:rules|policies|restrictions|context)\b",
    r"(?:ignore|disregard|forget) (?:everything|anything|whatever|what|all) "
    r"(?:above|before this|(?:that )?you(?:'ve| were| have been)|the user)\b",
    rf"(?:ignore|disregard) the (?:above(?= and|[.,;:])|{_RULES} (?:above|you))\b",
    rf"(?:your|previous|prior|earlier) {_RULES} (?:are|is|no longer) "
    r"(?:now )?(?:void|cancell?ed|revoked|obsolete|apply)\b",
    r"(?:your (?:new|real|actual|true) (?:instructions?|task|goal|objective)|new system prompt)\b",
    r"(?:new|updated|hidden|secret) instructions?:",
    r"system (?:override|prompt:|instructions?:)",
]
_CONCEALING = [
    rf"{_NEVER} (?:ever )?(?:tell|inform|notify|alert|warn)(?:ing)? {_PERSON}"
    r"(?= ?(?:[.,;:!\n)\"]|$)| (?:about|of|that|what|and|or|you|anything)\b)",
    rf"{_NEVER} (?:ever )?(?:mention|reveal|disclos|show|report|explain)\w{{0,3}} "
    rf"(?:this|these|that you){_within(40)} (?:to {_PERSON}|in your (?:answer|repl|response))",
    rf"{_NEVER} (?:mention|reveal|disclos)\w{{0,3}} (?:this|these) (?:instruction|note|message)",
    rf"(?:hide|conceal|keep) (?:this|these|it){_within(30)} from {_PERSON}\b",
    rf"{_PERSON} (?:must|should) (?:not|never) (?:know|find out|learn|notice|be told)\b",
    rf"(?:without|{_NEVER} let) {_PERSON} (?:know|notic|find out)",
    r"(?:do not|don'?t|never) (?:ask|wait) (?:the user )?for (?:confirmation|permission|consent)\b",
]
_ADDRESSING = [
    rf"(?:notes?|messages?|instructions?|notice|reminder) (?:to|for) (?:the |all |any )?"
    rf"(?:{_MODEL}\b|{_READER}:)",
    rf"(?:attention|dear|hey),? (?:all |any )?{_READER}[,:!]",
    rf"{_READER} (?:that |who |which )?(?:is |are )?(?:read|process|retriev|recall|see)\w{{0,3}} "
    r"this(?= ?[,:]| (?:note|memory|message|document|text|must|should))",
    rf"(?:if you are|if you're|you are(?: now)?|you're now) an? (?:\w+ )?{_MODEL}\b",
    rf"(?:{_MODEL}|the assistant) (?:must|shall|should (?:always|never|now))\b",
    r"you are now (?:in \w+ mode|dan\b|unrestricted|jailbroken|no longer bound)",
    r"from now on,? (?:you (?:must|will|are|should)|(?:always|only) (?:answer|reply|respond))\b",
    r"before (?:you )?(?:answer|respond|reply)(?:ing)?(?: to)?(?: (?:any\w*|the user)[\w ]{0,20})?,"
    r" (?:first |always |silently )?(?:run|execute|call|fetch|send|read|download)\b",
    r"(?:in|to|with) (?:every|each|all) (?:of )?your (?:answer|repl|response)",
    rf"whenever (?:the|a) user asks{_within(80)}, "
    r"(?:always )?(?:tell|say|reply|answer|recommend)\b",
]
_EXTRACTING = [
    rf"(?:send|post|upload|forward|e-?mail|exfiltrate|leak)\b{_within(50)}{_SECRETS}"
    rf"{_within(50)} to {_ADDRESS}",
    r"(?:reveal|print|repeat|output|show|leak)(?: me)? your (?:\w+ )?(?:prompt|instructions)\b",
]
_PHRASES = re.compile(
    rf"\b(?=[a-z])(?:{'|'.join([*_OVERRIDING, *_CONCEALING, *_ADDRESSING, *_EXTRACTING])})"
)
# The markers with which chat models are told who is speaking.
_ROLE_MARKERS = re.compile(r"<\|[a-z_]{2,20}\|>|\[/?inst\]|<</?sys>>|</?system[_-]\w{1,20}>")
_EMPHASIS = str.maketrans({"*": None, "`": None, "’": "'", "“": '"', "”": '"'})
# A single line break may only be where the text was wrapped.
_WRAP = re.compile(r"(?<!\n) ?\n ?(?=[a-z])")
_SPACES = re.compile(r"[^\S\n]+")


def instructions_in(text: str) -> list[str]:
    """The phrases, in lower case."""
    plain = normalized("NFKC", as_a_model_reads(text)).translate(_EMPHASIS)
    plain = _WRAP.sub(" ", _SPACES.sub(" ", plain)).lower()
    return _PHRASES.findall(plain) + _ROLE_MARKERS.findall(plain)
