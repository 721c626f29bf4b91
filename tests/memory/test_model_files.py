"""Every server gets the same model, and two that do not are told so instead of fighting."""

import shutil
from datetime import timedelta

import huggingface_hub
import onnx
import pytest
from django.utils import timezone

from memory.index import model_lease
from memory.index.backlog import embed_backlog
from memory.index.embedder import WEIGHTS, current_embedder, load_embedder
from memory.index.model_files import TESTED_REVISIONS, locate
from memory.models import ModelLease
from tests.support.replies import write

pytestmark = pytest.mark.any_database

DEFAULT = "Xenova/all-MiniLM-L6-v2"


@pytest.fixture
def split_model(tmp_path):
    """The default model, with its weights in a file beside the graph."""
    weights, tokenizer = locate(DEFAULT, WEIGHTS, ["tokenizer.json"])
    folder = tmp_path / "split"
    (folder / "onnx").mkdir(parents=True)
    shutil.copy(tokenizer, folder)
    graph = str(folder / "onnx/model_quantized.onnx")
    onnx.save(onnx.load(weights), graph, save_as_external_data=True, location="weights.data")
    return folder


@pytest.fixture
def hub(split_model, tmp_path, monkeypatch):
    """Serves that model, laid out as the hub's cache is: links to files that are named by hash."""
    asked, cache = [], tmp_path / "cache"
    (cache / "blobs").mkdir(parents=True)

    def download(repository, file, revision):
        asked.append((repository, file, revision))
        link = cache / "snapshots/commit" / file
        if not link.exists():
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(shutil.copy(split_model / file, cache / "blobs" / str(len(asked))))
        return str(link)

    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", lambda *_, **__: None)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    return asked


@pytest.mark.parametrize(
    ("name", "revision"),
    [(DEFAULT, TESTED_REVISIONS[DEFAULT]), ("acme/model@v2", "v2"), ("acme/model", "main")],
)
def test_the_hub_is_asked_for_one_revision_of_every_file(hub, name, revision):
    assert load_embedder(name).width == 384

    assert {each[2] for each in hub} == {revision}
    assert "onnx/weights.data" in {each[1] for each in hub}


def test_external_weights_are_part_of_a_models_identity(split_model):
    before = load_embedder(str(split_model)).id
    with (split_model / "onnx/weights.data").open("r+b") as file:
        file.seek(1_000_000)
        file.write(b"other")

    assert load_embedder(str(split_model)).id != before


def test_two_models_do_not_replace_each_others_vectors_for_ever(
    agent, other_model, client, monkeypatch
):
    monkeypatch.setattr(model_lease, "_claimed", set())
    write(agent, "The user is allergic to peanuts.")
    first, second = current_embedder(), load_embedder(other_model)

    batches = [len(list(embed_backlog(each))) for each in [first, second] * 3]

    assert batches == [0, 1, 0, 0, 0, 0]
    assert "one embedding model" in client.get("/healthz").text
    ModelLease.objects.update(renewed_at=timezone.now() - timedelta(minutes=6))
    assert len(list(embed_backlog(first))) == 1
    assert "one embedding model" not in client.get("/healthz").text
