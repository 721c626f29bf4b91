"""Embedding models that are built from safetensors. The reader's weights stand in for one."""

import json
from pathlib import Path

import httpx2
import huggingface_hub
import numpy as np
import pytest
from huggingface_hub import constants
from huggingface_hub.errors import HfHubHTTPError, LocalEntryNotFoundError
from safetensors.numpy import load_file, save_file

from heartwood.errors import Unavailable
from memory.index.calibration import calibrated
from memory.index.embedder import WEIGHTS, current_embedder, load_embedder
from memory.index.model_files import BUILT_FROM, locate
from memory.index.profiles import Profile
from memory.index.vectors import unit

pytestmark = pytest.mark.any_database

DEFAULT = "Xenova/all-MiniLM-L6-v2"
FIRST_TOKEN = {"1_Pooling/config.json": {"pooling_mode_cls_token": True}}
PROMPTS = {"config_sentence_transformers.json": {"prompts": {"query": "q: ", "document": "d: "}}}


@pytest.fixture
def folder(settings, tmp_path, monkeypatch):
    """Makes a model of two layers, with these JSON files beside its own or in their place."""
    monkeypatch.setattr(constants, "HF_ASSETS_CACHE", tmp_path / "graphs")
    tokenizer, config, weights = locate(settings.READER_MODEL, *BUILT_FROM)

    def make(name, files=(), **changes):
        path = tmp_path / name
        own = {"config.json": json.loads(config.read_text()) | {"num_hidden_layers": 2} | changes}
        for file, content in (own | dict(files)).items():
            (path / file).parent.mkdir(parents=True, exist_ok=True)
            (path / file).write_text(json.dumps(content))
        for file in (tokenizer, weights):
            (path / file.name).symlink_to(file)
        return str(path)

    return make


def test_a_model_gets_its_own_pooling_and_prefixes(folder):
    plain, first, prompted, e5 = (
        load_embedder(folder(name, files))
        for name, files in {"a": {}, "b": FIRST_TOKEN, "c": PROMPTS, "e5-small": {}}.items()
    )

    assert (first.embed_passage("tea") != plain.embed_passage("tea")).any()
    assert (prompted.embed_query("tea") == plain.embed_query("q: tea")).all()
    assert (prompted.embed_passage("tea") == plain.embed_passage("d: tea")).all()
    assert (e5.embed_passage("tea") == plain.embed_passage("passage: tea")).all()
    assert len({each.id.partition("@")[2] for each in (plain, first, prompted, e5)}) == 4
    assert plain.embed_passage("word " * 5000).shape == plain.embed_query("").shape


def test_an_unmeasured_models_cosines_are_put_on_the_usual_scale(folder):
    def embed(text):
        """Like E5, it gives any two texts a high cosine."""
        return np.append(unit(current_embedder().embed_passage(text).tobytes()), 2) / 5**0.5

    profile = calibrated(Profile(), embed, embed)

    fact = embed("The user is allergic to peanuts.")
    unrelated, related = (fact @ embed(each) for each in ("stock count", "food restrictions"))
    assert profile.scaled(unrelated) < profile.floor < unrelated < profile.similar_memory
    assert profile.scaled(related) > profile.floor
    assert load_embedder(folder("model")).profile.zero > profile.floor


def test_roberta_counts_its_positions_from_two(folder):
    bert, roberta = folder("bert"), Path(folder("roberta", model_type="xlm-roberta"))
    weights = load_file(file := roberta / "model.safetensors")
    positions = "bert.embeddings.position_embeddings.weight"
    weights[positions] = np.roll(weights[positions], 2, axis=0)
    file.unlink()
    save_file({name.replace("bert.", "roberta."): each for name, each in weights.items()}, file)

    one, other = (load_embedder(str(each)).embed_query("green tea") for each in (bert, roberta))

    assert (one == other).all()


def test_a_model_that_cannot_be_built_says_why(folder, tmp_path):
    dense = {"modules.json": [{"path": "2_Dense", "type": "sentence_transformers.models.Dense"}]}
    refusals = {
        folder("a", model_type="t5"): "needs a model.onnx, or to be a plain bert",
        folder("b", {"1_Pooling/config.json": {"pooling_mode": "max"}}): "pooling, max,",
        folder("c", dense): "Dense module",
        folder("d", model_type="mpnet"): "weights lack",
        str(tmp_path): "a model.onnx or else a model.safetensors",
    }

    for name, reason in refusals.items():
        with pytest.raises(Unavailable, match=reason):
            load_embedder(name)


def test_a_graph_that_is_at_hand_is_used_as_it_always_was(folder):
    path = Path(folder("model", FIRST_TOKEN | PROMPTS))
    (path / "model.onnx").symlink_to(locate(DEFAULT, WEIGHTS)[0])

    assert load_embedder(str(path)).id == "model@afdb6f1a0e45b715"


@pytest.mark.parametrize(
    ("files", "has_graph", "fetched"),
    [
        ({}, True, "model.onnx"),
        ({}, False, "model.safetensors"),
        (FIRST_TOKEN, True, "model.safetensors"),
    ],
)
def test_one_kind_of_weights_is_fetched_from_a_mirror(
    folder, monkeypatch, files, has_graph, fetched
):
    path, cached = Path(folder("model", files)), {}
    if has_graph:
        (path / "model.onnx").symlink_to(locate(DEFAULT, WEIGHTS)[0])

    def download(repository, file, revision):
        if not (path / file).exists():
            response = httpx2.Response(403, request=httpx2.Request("HEAD", "http://127.0.0.1"))
            raise LocalEntryNotFoundError(file) from HfHubHTTPError(file, response=response)
        return cached.setdefault(file, str(path / file))

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", lambda _, f, **__: cached.get(f))

    assert load_embedder("acme/model").id == load_embedder("acme/model").id
    assert [file for file in cached if file.startswith("model.")] == [fetched]
