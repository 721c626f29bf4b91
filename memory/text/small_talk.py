"""Recognizes an English message that asks for nothing, such as "continue" or "thanks"."""

import re

MAX_WORDS = 16
# Each greets, thanks, agrees, refuses or says to go on. Alone, "go" is a language.
_FORMULAS = """
    hi|hello|hey|good (?:morning|afternoon|evening|night)|(?:good)?bye|see you|how are you
    |thanks?|thx|ty|cheers|appreciated?|sorry|oops|please|pls|welcome|no (?:problem|worries)
    |y|yes|yeah|yep|yup|k|ok|okay|sure|alright|all right|agreed?|exactly|indeed|lgtm|got it|gotcha
    |understood|noted|makes sense|of course|no|nope|nah|never ?mind|wait|hold on|hm+|oh|ah|wow|lol
    |(?:looks?|sounds?|seems?) (?:right|correct|ok)|good|great|fine|nice|cool|perfect|awesome
    |excellent|brilliant|lovely|amazing|wonderful|(?:that|it|this) (?:works|worked|helps|helped)
    |works for me|well done|(?:good|great|nice) (?:job|work|one|idea|catch)
    |continue|proceed|go (?:ahead|on|for it)|carry on|keep going|move on|do (?:it|that|so)
    |try (?:it |that )?again|ship it|next|done
"""
# These add nothing to a formula, and make none by themselves.
_PADDING = """
    a|all|again|and|do|everything|for|from|here|i|im|is|it|its|just|later|left|lets|looks?|lot|many
    |me|much|now|off|really|seems?|so|sounds?|that|thats|then|there|this|to|too|very|we|where|with|you
"""
_FORMULA, _PAD = ("".join(map(str.strip, each.splitlines())) for each in (_FORMULAS, _PADDING))
_SMALL_TALK = re.compile(rf"(?:(?:{_PAD}) )*?(?:{_FORMULA}) (?:(?:{_FORMULA}|{_PAD}) )*")


def is_small_talk(message: str) -> bool:
    """Words in quotes are always looked for."""
    if re.search(r'["“`]', message):
        return False
    words = re.findall(r"\w+", re.sub(r"['’]", "", message.lower()))
    if not words:
        return True
    return len(words) <= MAX_WORDS and bool(_SMALL_TALK.fullmatch(" ".join([*words, ""])))
