"""Estimates the thresholds of a model that nobody has measured.

To one model unrelated texts have a cosine of 0, and to another of 0.7. A few probes show where a
model puts unrelated and related texts, and the default model's thresholds are moved to match.
"""

from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from memory.index.profiles import Profile

Embed = Callable[[str], NDArray[np.int8]]

PROBES = {
    "When does the library close?": "Books can be borrowed until eight in the evening.",
    "how to treat a burn": "Hold the scalded skin under cool water for twenty minutes.",
    "Who maintains the compiler?": "The toolchain is looked after by Farah and her team.",
    "rent increase": "The landlord will charge 4% more for the flat from April.",
    "Why was the flight cancelled?": "Fog closed the airport, so no plane could take off.",
    "What does the cat eat?": "Milo gets a tin of fish twice a day, and no milk.",
    "disk full on the mail server": "Old attachments had used up all the storage of the mail host.",
    "Which team won the final?": "The cup went to Porto after a penalty shoot-out.",
    "How are passwords stored?": "Credentials are salted and hashed with Argon2.",
    "watering tomatoes": "The vegetable beds need a good soak every second morning.",
    "What did the client complain about?": "The customer was unhappy that her invoice was wrong.",
    "piano lesson schedule": "The music teacher comes on Mondays at five.",
}
# Their mean vector is the form of a question, without a subject.
BLANK_QUESTIONS = (
    "What is it?",
    "Who does that?",
    "When is it?",
    "Where is it?",
    "Why is that?",
    "How do I do it?",
    "How many are there?",
    "How long does it take?",
    "Which one do we use?",
    "How much is it?",
    "May I do that?",
    "What happens then?",
    "Who is responsible for it?",
    "How often?",
)
# The default model's mean cosine of a probe with the others' answers, and with its own.
UNRELATED, RELATED = 0.041, 0.424


def calibrated(profile: Profile, embed_query: Embed, embed_passage: Embed) -> Profile:
    queries, answers = _units(embed_query, PROBES), _units(embed_passage, PROBES.values())
    unrelated, related = _off_diagonal(queries, answers), float(np.vecdot(queries, answers).mean())
    if related <= unrelated:
        raise ValueError("it does not tell related texts from unrelated ones")
    stretch = (RELATED - UNRELATED) / (related - unrelated)

    def moved(threshold: float, texts: NDArray[np.float32]) -> float:
        """Between texts of one kind, it keeps its place from unrelated to identical."""
        return 1 - (1 - threshold) * (1 - _off_diagonal(texts, texts)) / (1 - UNRELATED)

    return replace(
        profile,
        zero=unrelated - UNRELATED / stretch,
        stretch=stretch,
        similar_memory=moved(profile.similar_memory, answers),
        same_question=moved(profile.same_question, queries),
        same_in_other_words=moved(profile.same_in_other_words, queries),
        same_but_for_a_word=moved(profile.same_but_for_a_word, queries),
    )


def _units(embed: Embed, texts: Iterable[str]) -> NDArray[np.float32]:
    vectors = np.array(list(map(embed, texts)), dtype=np.float32)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    return vectors


def _off_diagonal(ones: NDArray[np.float32], others: NDArray[np.float32]) -> float:
    return float((ones @ others.T)[~np.eye(len(ones), dtype=np.bool_)].mean())
