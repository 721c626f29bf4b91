"""The little that search knows of languages: their function words, and English from the rest."""

import re
from collections.abc import Sequence

STOP_WORDS = frozenset(
    """
    a about after again all also am an and any are as at be because been before being both but by
    can cant could did didnt do does doesnt doing dont during each for from had has have having he
    her here hers him his how i if im in into is isnt it its ive just many me much my no nor not of
    on or our ours she should so some such than that the their theirs them then there these they
    this those to too us very was wasnt we were what when where which while who whom whose why will
    with would you your yours
    """.split()  # noqa: SIM905
)

# German, Dutch, French, Spanish, Portuguese, Italian and Russian, without their accents.
OTHER_STOP_WORDS = frozenset(
    """
    auf das dem den der des die ein eine einen fur ich ist mit nicht sind und von wann warum welche
    wer wie wir wird wo zu
    een het hoe ik niet van voor waar wanneer wat zijn
    au avec ce comment dans de du en est et je la le les nous ou pour pourquoi quand que quel
    quelle qui sont sur un une
    como con cual cuando cuanto del donde el es esta las los para por se una y
    da e em nao o onde os qual quando um uma
    che cosa della di gli il perche quale sono
    в где для и из как какои когда кто мы на не по почему с сколько у что это я
    """.split()  # noqa: SIM905
)

_LATIN = re.compile(r"[a-z\u00c0-\u024f]")


def is_english(words: Sequence[str]) -> bool:
    """True unless the words' script or their function words say otherwise."""
    letters = [letter for word in words for letter in word if letter.isalpha()]
    if 2 * len(_LATIN.findall("".join(letters))) < len(letters):
        return False
    other = sum(word in OTHER_STOP_WORDS for word in words)
    return other < 2 or other <= sum(word in STOP_WORDS for word in words)
