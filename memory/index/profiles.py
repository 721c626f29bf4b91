"""How each embedding model is used, and what its cosines mean."""

import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal, TypeVar

import numpy as np
from numpy.typing import NDArray

from memory.index.model_files import read_json

Cosines = TypeVar("Cosines", float, NDArray[np.float32])
Pooling = Literal["mean", "first"]


@dataclass(frozen=True, kw_only=True)
class Profile:
    """The defaults are all-MiniLM-L6-v2's."""

    pooling: Pooling = "mean"
    query_prefix: str = ""
    passage_prefix: str = ""
    # To some models any two questions look alike. This share of that likeness is taken out.
    question_form: float = 0.0
    # Scores and support were fitted on the default model. These put a query's cosines on its scale.
    zero: float = 0.0
    stretch: float = 1.0
    # Below this, on that scale, a note is unrelated to a query.
    floor: float = 0.31
    # Above this, a note in another language than the query's seems to answer it.
    answers_across_languages: float = 0.37
    # A fact and its update mostly score above this, and two facts about one person below it.
    similar_memory: float = 0.6
    # Two queries ask the same thing: if one only adds words, if each has words of its own, and
    # if those stand in the same place, where they must be synonyms.
    same_question: float = 0.55
    same_in_other_words: float = 0.65
    same_but_for_a_word: float = 0.86

    @property
    def usage(self) -> str:
        """What shapes a stored vector besides the weights. Empty for the defaults."""
        return self.pooling.replace("mean", "") + self.passage_prefix

    def scaled(self, cosines: Cosines) -> Cosines:
        is_default = (self.zero, self.stretch) == (0, 1)
        return cosines if is_default else (cosines - self.zero) * self.stretch


ALIASES = {
    "multilingual": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
    "@e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
}

# Chosen on the sets that `benchmarks.languages --tuning` asks.
_MULTILINGUAL = Profile(
    question_form=0.8,
    floor=0.25,
    answers_across_languages=0.37,
    similar_memory=0.62,
    same_question=0.6,
    same_in_other_words=0.7,
    same_but_for_a_word=0.88,
)

# By a graph's name, or by the digest of safetensors weights, which a copy in a folder shares.
PROFILES = {
    "Xenova/all-MiniLM-L6-v2": Profile(),
    "eaa086f0ffee582a": _MULTILINGUAL,
}

_POOLINGS: dict[str, Pooling] = {
    "mean": "mean",
    "mean_tokens": "mean",
    "cls": "first",
    "cls_token": "first",
}
# These say only on their cards that they need prefixes.
_E5 = re.compile(r"\be5-(?:small|base|large)(?!-instruct)", re.IGNORECASE)


def declared_profile(name: str) -> Profile:
    """The pooling and the prefixes that a model's sentence-transformers files give."""
    prompts = {"query": "query: ", "passage": "passage: "} if _E5.search(name) else {}
    with suppress(FileNotFoundError):
        declared = read_json(name, "config_sentence_transformers.json").get("prompts") or {}
        prompts = declared if any(declared.values()) else prompts
    return Profile(
        pooling=_declared_pooling(name),
        query_prefix=prompts.get("query") or "",
        passage_prefix=prompts.get("document") or prompts.get("passage") or "",
    )


def _declared_pooling(name: str) -> Pooling:
    try:
        modules = read_json(name, "modules.json")
    except FileNotFoundError:
        modules = []
    folders = {each["type"].rpartition(".")[2]: each["path"] for each in modules}
    if others := folders.keys() - {"Transformer", "Pooling", "Normalize"}:
        raise ValueError(f"its {min(others)} module is not supported")
    try:
        config = read_json(name, f"{folders.get('Pooling', '1_Pooling')}/config.json")
    except FileNotFoundError:
        if "Pooling" in folders:
            raise
        return "mean"
    modes = [key.removeprefix("pooling_mode_") for key, on in config.items() if on is True]
    mode = config.get("pooling_mode") or " and ".join(m for m in modes if m != "include_prompt")
    if mode not in _POOLINGS:
        raise ValueError(f"its pooling, {mode}, is not supported")
    return _POOLINGS[mode]
