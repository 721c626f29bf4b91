"""Whether a question asks for a fact about whoever it is asked for, or for shared knowledge.

"What plan am I on?" and "How do I change my plan?" share a subject and a pronoun, so neither the
embedding nor the grammar can tell them apart alone. A ridge regression over both does. It is fitted
on first use, to model-labelled examples, so that it suits whichever model is installed.
"""

import json
import re
from pathlib import Path

import numpy as np

from memory.index.embedder import Embedder, current_embedder
from memory.index.table import Floats
from memory.index.vectors import unit
from memory.text.keywords import query_terms

EXAMPLES_FILE = Path(__file__).with_name("about_the_asker.json")
# Both chosen by leaving out one example at a time.
RIDGE = 2.0
SIGN_WEIGHT = 0.5

_THEM = r"(?:the |this )?(?:user|customer|client|member|person|they|he|she)"
_SIGNS = [
    re.compile(rf"\b(?:{pattern})\b")
    for pattern in (
        # Who it is about.
        r"my|mine|myself",
        r"i|me",
        rf"{_THEM}|their|them|his|her",
        r"your|our|(?:do|does|can|are) (?:you|it)|(?:is|are) there",
        # It asks how to do something, or what is allowed or would happen.
        rf"how to|(?:can|could|may|should|must|will|would) (?:i|we|{_THEM})"
        r"|(?:how|where) do (?:i|we)|i (?:need|have|want) to|do i need|allowed|able to",
        r"if|why|not|cannot|\w+n't",
        # It reports something, which is mostly a request for help.
        r"^(?:i|my)",
        # It asks what is or was so.
        rf"(?:am|was|did|have|had) (?:i|we)|(?:is|was|did|has|does) {_THEM}|(?:what|which) .*do i",
        r"(?:what|who|when|where|which)(?:'s| is| are| was| were| does| did) "
        r".*\b(?:my|their|his|her)",
        r"last|previous\w*|earlier|past|recent\w*|usual\w*|already|remember|know\w*",
    )
]
_weights: dict[str, Floats] = {}


def is_about_the_asker(query: str) -> bool:
    embedder = current_embedder()
    if embedder and embedder.reads_only_english and not query_terms(query).is_english:
        return False
    if (model_id := embedder.id if embedder else "") not in _weights:
        _weights[model_id] = _fit(embedder)
    return float(np.dot(_features(query, embedder), _weights[model_id])) > 0


def _features(query: str, embedder: Embedder | None) -> Floats:
    text = query.casefold().replace("’", "'")
    signs = [SIGN_WEIGHT * bool(sign.search(text)) for sign in _SIGNS]
    meaning = unit(embedder.embed_query(query).tobytes()) if embedder else ()
    return np.array([1, *signs, *meaning], dtype=np.float32)


def _fit(embedder: Embedder | None) -> Floats:
    examples = json.loads(EXAMPLES_FILE.read_text())
    own, shared = examples["own"], examples["shared"]
    rows = np.array([_features(query, embedder) for query in (*own, *shared)])
    labels = np.repeat([1, -1], [len(own), len(shared)])
    weights: Floats = rows.T @ np.linalg.solve(rows @ rows.T + RIDGE * np.eye(len(rows)), labels)
    return weights
