"""Builds an ONNX graph from a BERT cross-encoder's safetensors weights, with no PyTorch."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from safetensors import safe_open

RUNTIME = "com.microsoft"
# Seven bits: with eight, the sums overflow on processors that have only AVX2.
WEIGHT_RANGE = 63
TABLE_RANGE = 127

Array = NDArray[Any]


def cross_encoder(weights: Path, config: Path) -> bytes:
    """Its inputs are `input_ids` and `token_type_ids` of one pair, and its output one score."""
    settings = json.loads(config.read_text())
    is_bert = (settings.get("model_type"), settings.get("hidden_act")) == ("bert", "gelu")
    if not is_bert or len(settings.get("id2label", ())) != 1:
        raise ValueError("it is not a BERT cross-encoder with one score")
    with safe_open(weights, "numpy") as file:
        graph = _Graph(lambda name: file.get_tensor(name).astype(np.float32), settings)
        hidden = graph.embeddings()
        layers = settings["num_hidden_layers"]
        for number in range(layers):
            # The score is read from the first token alone, so the last layer skips the others.
            queries = graph.first_token(hidden) if number == layers - 1 else hidden
            hidden = graph.layer(f"bert.encoder.layer.{number}", queries, hidden)
        pooled = graph.node("Tanh", graph.exact_dense("bert.pooler.dense", hidden))
        return graph.serialized(output=graph.exact_dense("classifier", pooled))


class _Graph:
    """Each method adds nodes, and returns the name of their result."""

    def __init__(self, tensor: Callable[[str], Array], settings: dict[str, Any]) -> None:
        self._tensor = tensor
        self._heads = settings["num_attention_heads"]
        self._epsilon = settings["layer_norm_eps"]
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def node(self, operator: str, *inputs: str | Array, **attributes: Any) -> str:
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        output = f"node{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def embeddings(self) -> str:
        def table(name: str) -> Array:
            return self._tensor(f"bert.embeddings.{name}_embeddings.weight")

        rows, scales = _quantized(table("word"), TABLE_RANGE, axis=1)
        words = self.node("Cast", self.node("Gather", rows, "input_ids"), to=TensorProto.FLOAT)
        words = self.node("Mul", words, self.node("Gather", scales, "input_ids"))
        length = self.node("Shape", "input_ids", start=1)
        positions = self.node("Slice", table("position"), np.array([0]), length)
        types = self.node("Gather", table("token_type"), "token_type_ids")
        return self._normalized("bert.embeddings", self.node("Add", words, positions), types)

    def first_token(self, hidden: str) -> str:
        return self.node("Gather", hidden, np.array([0]), axis=1)

    def layer(self, name: str, queries: str, hidden: str) -> str:
        attended = self.node(
            "MultiHeadAttention",
            self._dense(f"{name}.attention.self.query", queries),
            self._dense(f"{name}.attention.self.key", hidden),
            self._dense(f"{name}.attention.self.value", hidden),
            domain=RUNTIME,
            num_heads=self._heads,
        )
        attended = self._dense(f"{name}.attention.output.dense", attended)
        hidden = self._normalized(f"{name}.attention.output", attended, queries)
        wide = self.node("Gelu", self._dense(f"{name}.intermediate.dense", hidden), domain=RUNTIME)
        return self._normalized(f"{name}.output", self._dense(f"{name}.output.dense", wide), hidden)

    def exact_dense(self, name: str, source: str) -> str:
        product = self.node("MatMul", source, self._tensor(f"{name}.weight").T)
        return self.node("Add", product, self._tensor(f"{name}.bias"))

    def serialized(self, *, output: str) -> bytes:
        inputs = [
            helper.make_tensor_value_info(name, TensorProto.INT64, [1, "tokens"])
            for name in ("input_ids", "token_type_ids")
        ]
        score = helper.make_tensor_value_info(output, TensorProto.FLOAT, [1, 1, 1])
        graph = helper.make_graph(self._nodes, "cross-encoder", inputs, [score], self._constants)
        operators = [helper.make_opsetid("", 17), helper.make_opsetid(RUNTIME, 1)]
        return bytes(
            helper.make_model(graph, opset_imports=operators, ir_version=8).SerializeToString()
        )

    def _dense(self, name: str, source: str) -> str:
        weight, scales = _quantized(self._tensor(f"{name}.weight").T, WEIGHT_RANGE, axis=0)
        bias = self._tensor(f"{name}.bias")
        return self.node(
            "DynamicQuantizeMatMul", source, weight, scales[0], "", bias, domain=RUNTIME
        )

    def _normalized(self, name: str, source: str, skipped: str) -> str:
        scale, shift = (self._tensor(f"{name}.LayerNorm.{part}") for part in ("weight", "bias"))
        return self.node(
            "SkipLayerNormalization",
            source,
            skipped,
            scale,
            shift,
            domain=RUNTIME,
            epsilon=self._epsilon,
        )

    def _constant(self, value: Array) -> str:
        name = f"constant{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(value, name))
        return name


def _quantized(values: Array, largest: int, *, axis: int) -> tuple[Array, Array]:
    scales = np.maximum(np.abs(values).max(axis=axis, keepdims=True), 1e-12) / largest
    return np.rint(values / scales).astype(np.int8), scales
