"""What an English question wants: which kind of answer, and about which action.

An embedding follows a question's subject, and barely notices either.
"""

import re

from memory.text.keywords import note_terms

# The first that matches counts. A question with "what", or with none of these, may want anything.
_ANSWER_KINDS = {
    r"where (?:do|can|should) (?:i|we)": {"place", "method"},
    r"where": {"place"},
    r"who[m]?|whose": {"person"},
    r"why|how come": {"reason"},
    r"how (?:long|often|soon)": {"time", "amount"},
    r"when": {"time"},
    r"how (?:many|much|big|large|old|far|fast|high)": {"amount"},
    r"how": {"method"},
}
# Verbs on one line stand for each other. Those on different lines do not.
_ACTIONS = """
    create add generate provision register
    delete remove destroy drop erase purge wipe uninstall decommission retire
    request order apply obtain buy purchase book reserve
    renew rotate refresh replace regenerate reissue reset
    change edit modify update alter amend
    install configure setup
    start launch open begin enable activate
    stop halt shut close disable deactivate cancel terminate kill end finish
    restart reboot
    deploy release ship publish
    revert undo roll rollback
    restore recover
    check verify validate test confirm
    fix repair debug troubleshoot resolve
    send submit file
    approve authorize authorise
    own manage lead handle maintain
    store save keep retain
    read view
    write
    grant assign
    revoke
    return
"""
_ACTION_OF = {
    term: line.split()[0] for line in _ACTIONS.strip().splitlines() for term in note_terms(line)
}
_OPPOSITES = """
    up/down on/off in/out before/after with/without first/last earliest/latest previous/next
    min/max minimum/maximum more/less above/below increase/decrease raise/lower old/new
"""


def answer_kinds(question: str) -> set[str]:
    matching = (
        kinds
        for words, kinds in _ANSWER_KINDS.items()
        if re.match(rf"(?i)\W*(?:{words})\b", question)
    )
    return next(matching, set())


def action_of(term: str) -> str | None:
    return _ACTION_OF.get(term)


def are_opposed(one: str, other: str) -> bool:
    """Whether each has a word that is the opposite of the other's. Many are stop words."""
    ours, theirs = (set(re.findall(r"\w+", each.lower())) for each in (one, other))
    pairs = (set(pair.split("/")) for pair in _OPPOSITES.split())
    return any(pair & (ours - theirs) and pair & (theirs - ours) for pair in pairs)
