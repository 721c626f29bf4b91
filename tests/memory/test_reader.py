"""The local reader: its scores, its files, and life without it."""

import io

import pytest
from django.core.management import call_command
from huggingface_hub import constants

from memory.index import reader
from memory.index.model_files import locate

pytestmark = pytest.mark.any_database

BERLIN = "How many people live in Berlin?"
# The example on the model's card, with the scores that it gives for the unquantized model.
CARD = {
    "Berlin had a population of 3,520,031 registered inhabitants in an area of 891.82 square "
    "kilometers.": 8.607,
    "Berlin is well known for its museums.": -4.320,
}


def test_a_built_graph_and_a_kept_one_score_as_the_model_card_says(settings, monkeypatch, tmp_path):
    monkeypatch.setattr(constants, "HF_ASSETS_CACHE", tmp_path)
    built = reader.load_reader(settings.READER_MODEL)
    monkeypatch.delattr("memory.index.bert.cross_encoder")
    kept = reader.load_reader(settings.READER_MODEL)

    for passage, score in CARD.items():
        assert built.score(BERLIN, passage) == pytest.approx(score, abs=0.3)
        assert kept.score(BERLIN, passage) == built.score(BERLIN, passage)


def test_any_text_can_be_read():
    texts = ["", "[SEP] [CLS]", "word " * 5000, "支付" * 2000, "\U0001f600\u200b"]
    scores = [reader.current_reader().score(one, other) for one in texts for other in texts]
    assert all(abs(score) < 15 for score in scores)


def test_a_reader_that_cannot_load_is_a_warning_with_its_cause(db, settings, client, tmp_path):
    files = locate(settings.READER_MODEL, ["tokenizer.json"], ["model.safetensors"])
    for path in files:
        (tmp_path / path.name).symlink_to(path)
    (tmp_path / "config.json").write_text('{"model_type": "xlm-roberta"}')
    settings.READER_MODEL = str(tmp_path)

    call_command("download_model", stdout=io.StringIO(), stderr=(errors := io.StringIO()))
    health = client.get("/healthz")

    assert "not a BERT cross-encoder" in errors.getvalue()
    assert (health.status_code, health.json()["warnings"]) == (200, [reader.NO_READER])
    settings.READER_MODEL = "off"
    assert client.get("/healthz").json()["status"] == "ok"
