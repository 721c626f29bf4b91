import shutil

import pytest

from memory.index import embedder
from memory.index.model_files import locate


@pytest.fixture
def other_model(tmp_path):
    """A local folder with a model of the same width, whose file differs."""
    weights, tokenizer = locate("Xenova/all-MiniLM-L6-v2", embedder.WEIGHTS, ["tokenizer.json"])
    shutil.copy(tokenizer, tmp_path)
    # Protobuf field 6 is the model's description.
    (tmp_path / "model.onnx").write_bytes(weights.read_bytes() + b"\x32\x05other")
    return str(tmp_path)
