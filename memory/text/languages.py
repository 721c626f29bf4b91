"""The little that search knows of languages: their function words, and which a text is in."""

import re
import unicodedata
from collections import Counter

from heartwood.unicode import normalized
from memory.text.words import ALPHABETIC_UNSPACED, IDEOGRAPHIC

ENGLISH, GERMAN = "en", "de"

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

# Without accents. Those after the bar are also English words, abbreviations or parts of names.
# Of two languages with as many votes, the earlier wins.
_FUNCTION_WORDS = {
    GERMAN: """
        auf aus bei beim darf durfen ein eine einem einen einer fur gibt haben ich ihr ist jede
        jeden kann kein keine konnen mein meine muss mussen nach nicht noch oder sich sie sind soll
        und uns unser unsere viel viele vom wann warum welche welchem welchen welcher welches wem
        wenn wer werden wie wieso wir wird wo wofur woher wohin wurde wurden zum zur
        | ab am an bis das dem den der des die es hat im in man mit uber um von vor war was wen zu
    """,
    "es": """
        cual cuales cuando cuanta cuantas cuanto cuantos donde esta estan hago nuestra nuestro
        nuestros podemos por porque puede pueden puedo que quien quienes tenemos tengo tiene
        | a al como con de del el en es hay la las lo los me mi no para se son su sus un una y
    """,
    "fr": """
        avec cette combien dans je nos nous peut pourquoi qu quand que quel quelle quelles quels qui
        quoi sont une vous
        | a au aux ce comment de des du en est et faut il la le les notre on ou par pas pour se sur
        un
    """,
    "pt": """
        esta meu minha nao nossa nosso onde pode por posso quais quando quanto quantos que quem
        temos | a ao as com como da das de do dos e em na no o os para qual sao se tem um uma
    """,
    "it": """
        abbiamo anche cosa degli gli nostra nostro perche posso quale quali quando quanti quanto
        sono | a al che chi come con da del della di dove e i il in la le nel si un una
    """,
    "nl": """
        een hebben heeft hoeveel ik kunnen mijn moet naar niet onze voor waar waarom wanneer welke
        wie wij worden wordt zijn | de die en er het hoe in is met op te van wat we
    """,
    "sv": """
        inte och varfor vem vilka vilken
        | ar att av det en ett for har hur i jag kan med nar pa som till vad var vi
    """,
    "da": """
        hva hvad hvem hvilke hvilken hvor hvordan hvorfor hvornar ikke jeg skal vores
        | af av det en er for har i kan med og pa som til vi
    """,
    "pl": """
        czy dla dlaczego gdzie jaka jaki jakie kiedy kto ktory moge nie sie
        | co do i ile jak jest na od po sa to w z za
    """,
    "tr": "hangi icin nasil nasıl neden nedir nerede | bir bu da de ile kac kim mi mı ne var ve",
    "id": """
        adalah apakah bagaimana berapa dengan kapan mengapa siapa tidak untuk
        | apa dan dari di ini itu kami ke kita mana saya yang
    """,
}
_GERMAN_ARTICLES = frozenset(["das", "dem", "den", "der", "des", "die"])
_RUSSIAN = "в где для и из как какои когда кто мы на не по почему с сколько у что это я"

OTHER_STOP_WORDS = frozenset(" ".join([*_FUNCTION_WORDS.values(), _RUSSIAN]).split()) - {"|"}

_LANGUAGES_OF = {
    word: [language for language, words in _FUNCTION_WORDS.items() if word in words.split()]
    for word in OTHER_STOP_WORDS
}
_DOUBTFUL = frozenset(
    word for words in _FUNCTION_WORDS.values() for word in words.partition("|")[2].split()
)
_ENGLISH_OPENINGS = frozenset(["what", "why", "how", "who", "where", "when", "which"])
_CHARS_READ = 400
# The votes of a word that only one language could have given. A doubtful word has one.
_SURE = 3
_QUOTED = re.compile(r"""["“„«「`][^"“”»」`\n]*["“”»」`]|(?<!\w)'[^'\n]*'(?!\w)""")
_UNSPACED = IDEOGRAPHIC + ALPHABETIC_UNSPACED
# Codes, paths and addresses match as a whole, and are then left out.
_WORD = re.compile(
    rf"[{_UNSPACED}]+|(?:-+|[/.$])?[^\W{_UNSPACED}]+(?:[-./@=:]+[^\W{_UNSPACED}]+)*|[.!?:\n]"
)
_LATIN = re.compile(r"[A-Za-z\u00c0-\u024f\u1e00-\u1eff]")
_UNSPACED_RUN = re.compile(rf"[{_UNSPACED}]")
# Chinese function words, and hiragana. Names and terms seldom have them.
_GRAMMAR = re.compile(r"[的了吗嗎呢么麼哪谁誰什怎是在为為几幾请請如没沒\u3041-\u3096]")
_ACCENT = re.compile(r"[\u0300-\u036f]")


def language_of(text: str) -> str | None:
    """A language's code or a script's name, or None where nothing shows, as in a few keywords.

    Names, codes and quotations belong to no language.
    """
    text = normalized("NFC", text[:_CHARS_READ])
    if any(map(str.isalpha, unquoted := _QUOTED.sub(" ", text))):
        text = unquoted
    words = _words(_WORD.findall(text.lower() if text.isupper() else text))
    if words and words[0].lower() in _ENGLISH_OPENINGS:
        return ENGLISH
    latin = [word for word in words if _LATIN.match(word)]
    votes = _votes(latin)
    votes["es"] += 2 * _SURE * ("¿" in text or "¡" in text)
    if others := [word for word in words if not _LATIN.match(word)]:
        common = sum(word.islower() or word == words[0] for word in latin) + votes[ENGLISH]
        if not latin or sum(map(_weight_in_another_script, others)) > common:
            return _script_of("".join(others))
    ((best, count),) = votes.most_common(1)
    # An English question is seldom without a function word of its own.
    is_asked = "?" in text and count > votes[ENGLISH]
    return best if count + is_asked >= _SURE else None


def may_be_english(text: str) -> bool:
    return language_of(text) in (ENGLISH, None)


def _words(tokens: list[str]) -> list[str]:
    """A function word loses the capital that opens a sentence, unless it opens a name too."""
    words = []
    for before, token, after in zip([".", *tokens], tokens, [*tokens[1:], ""], strict=False):
        plain = _unaccented(token.lower())
        is_function_word = plain in STOP_WORDS or plain in _LANGUAGES_OF
        opens_a_name = plain in _DOUBTFUL and after[:1].isupper()
        if before in ".!?:\n" and token.istitle() and is_function_word and not opens_a_name:
            words.append(token.lower())
        elif token.isalpha() or _UNSPACED_RUN.match(token):
            words.append(token)
    return words


def _votes(words: list[str]) -> Counter[str]:
    votes = Counter(dict.fromkeys([ENGLISH, *_FUNCTION_WORDS], 0))
    has_other_words = any(w.islower() and _unaccented(w) not in _LANGUAGES_OF for w in words)
    for before, word, after in zip(["", *words], words, [*words[1:], ""], strict=False):
        plain = _unaccented(word)
        if word in STOP_WORDS:
            votes[ENGLISH] += 1 if word in _LANGUAGES_OF else _SURE
        if after[:1].isupper():
            # As in "van der Waals", or "Institut für Physik address".
            if before in ("van", "von") or (before.istitle() and has_other_words):
                continue
            if word in _GERMAN_ARTICLES:
                votes[GERMAN] += _SURE
            if plain in _DOUBTFUL:
                continue
        votes.update(
            dict.fromkeys(_LANGUAGES_OF.get(plain, ()), 1 if plain in _DOUBTFUL else _SURE)
        )
    # English borrows a word or two, such as "café", so those need a function word beside them.
    if accented := sum(word.islower() and not word.isascii() for word in words):
        voted = [language for language in _FUNCTION_WORDS if votes[language] > votes[ENGLISH]]
        votes.update(dict.fromkeys(voted, max(accented, _SURE - 1)) or {"latin": accented})
    return votes


def _weight_in_another_script(word: str) -> int:
    if _UNSPACED_RUN.match(word):
        return len(word) // 3 + 2 * bool(_GRAMMAR.search(word))
    return not word[0].isupper() or _unaccented(word.lower()) in _LANGUAGES_OF


def _script_of(letters: str) -> str:
    scripts = Counter(unicodedata.name(each, "").partition(" ")[0].lower() for each in letters)
    return "ja" if scripts.keys() & {"hiragana", "katakana"} else scripts.most_common(1)[0][0]


def _unaccented(word: str) -> str:
    return word if word.isascii() else _ACCENT.sub("", normalized("NFD", word))
