"""Builds an ONNX graph from the safetensors weights of BERT or a relative, with no PyTorch."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import pairwise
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
ROWS_AT_ONCE = 10_000

Array = NDArray[Any]
# A model's config.json.
Settings = Mapping[str, Any]


@dataclass(frozen=True, kw_only=True)
class _Family:
    """How a relative of BERT differs. `renamed` gives its own names for parts of BERT's."""

    renamed: Mapping[str, str] = field(default_factory=dict)
    first_position: int = 0
    has_token_types: bool = True
    has_distance_bias: bool = False
    # A few huge activations would leave the others no precision in eight bits.
    has_outliers: bool = False


_FAMILIES = {
    "bert": _Family(),
    "roberta": _Family(first_position=2),
    "xlm-roberta": _Family(first_position=2),
    "distilbert": _Family(
        has_token_types=False,
        renamed={
            "encoder.": "transformer.",
            "self.query": "q_lin",
            "self.key": "k_lin",
            "self.value": "v_lin",
            "attention.output.dense": "attention.out_lin",
            "attention.output.LayerNorm": "sa_layer_norm",
            "intermediate.dense": "ffn.lin1",
            "output.dense": "ffn.lin2",
            "output.LayerNorm": "output_layer_norm",
        },
    ),
    "mpnet": _Family(
        first_position=2,
        has_token_types=False,
        has_distance_bias=True,
        has_outliers=True,
        renamed={
            "self.query": "attn.q",
            "self.key": "attn.k",
            "self.value": "attn.v",
            "attention.output.dense": "attention.attn.o",
            "attention.output.LayerNorm": "attention.LayerNorm",
        },
    ),
}


def is_buildable(settings: Settings) -> bool:
    return (
        settings.get("model_type") in _FAMILIES
        and settings.get("hidden_act", settings.get("activation")) == "gelu"
        and settings.get("position_embedding_type", "absolute") == "absolute"
    )


def encoder(weights: Path, settings: Settings) -> bytes:
    """Its inputs are `input_ids` and `token_type_ids` of one text, and its output their vectors."""
    if not is_buildable(settings):
        raise ValueError(f"it needs a model.onnx, or to be a plain {' or '.join(_FAMILIES)} model")
    with safe_open(weights, "numpy") as file:
        graph = _Graph(file, settings)
        return graph.serialized(output=graph.hidden_states())


def cross_encoder(weights: Path, settings: Settings) -> bytes:
    """Its inputs are `input_ids` and `token_type_ids` of one pair, and its output one score."""
    is_bert = settings.get("model_type") == "bert" and is_buildable(settings)
    if not is_bert or len(settings.get("id2label", ())) != 1:
        raise ValueError("it is not a BERT cross-encoder with one score")
    with safe_open(weights, "numpy") as file:
        graph = _Graph(file, settings)
        hidden = graph.hidden_states(only_first_token=True)
        pooled = graph.node("Tanh", graph.exact_dense("pooler.dense", hidden))
        return graph.serialized(output=graph.exact_dense("classifier", pooled))


class _Graph:
    """Each method adds nodes, and returns the name of their result."""

    def __init__(self, file: Any, settings: Settings) -> None:
        self._file = file
        self._family = _FAMILIES[settings["model_type"]]
        self._layers = settings.get("n_layers") or settings["num_hidden_layers"]
        self._heads = settings.get("n_heads") or settings["num_attention_heads"]
        self._epsilon = settings.get("layer_norm_eps", 1e-12)
        # A model that was saved with a head has its body under its type, as in "bert.embeddings".
        body = settings["model_type"].removeprefix("xlm-") + "."
        self._stored_names: dict[str, str] = {
            name.removeprefix(body).replace(".gamma", ".weight").replace(".beta", ".bias"): name
            for name in list(file.keys())
        }
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def node(self, operator: str, *inputs: str | Array, **attributes: Any) -> str:
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        output = f"node{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def hidden_states(self, *, only_first_token: bool = False) -> str:
        length = self.node("Shape", "input_ids", start=1)
        hidden = self._embeddings(length)
        bias = self._distance_bias(length) if self._family.has_distance_bias else ""
        for number in range(self._layers):
            queries = hidden
            if only_first_token and number == self._layers - 1:
                queries = self.node("Gather", hidden, np.array([0]), axis=1)
            hidden = self._layer(f"encoder.layer.{number}", queries, hidden, bias)
        return hidden

    def exact_dense(self, name: str, source: str) -> str:
        product = self.node("MatMul", source, self._tensor(f"{name}.weight").T)
        return self.node("Add", product, self._tensor(f"{name}.bias"))

    def serialized(self, *, output: str) -> bytes:
        inputs = [
            helper.make_tensor_value_info(name, TensorProto.INT64, [1, "tokens"])
            for name in ("input_ids", "token_type_ids")
        ]
        result = helper.make_tensor_value_info(output, TensorProto.FLOAT, [1, None, None])
        graph = helper.make_graph(self._nodes, "bert", inputs, [result], self._constants)
        operators = [helper.make_opsetid("", 17), helper.make_opsetid(RUNTIME, 1)]
        return bytes(
            helper.make_model(graph, opset_imports=operators, ir_version=8).SerializeToString()
        )

    def _embeddings(self, length: str) -> str:
        rows, scales = self._word_table()
        words = self.node("Cast", self.node("Gather", rows, "input_ids"), to=TensorProto.FLOAT)
        words = self.node("Mul", words, self.node("Gather", scales, "input_ids"))
        table = self._tensor("embeddings.position_embeddings.weight")[self._family.first_position :]
        positions = self.node("Slice", table[np.newaxis], np.array([0]), length, np.array([1]))
        if not self._family.has_token_types:
            return self._normalized("embeddings", words, positions)
        table = self._tensor("embeddings.token_type_embeddings.weight")
        types = self.node("Gather", table, "token_type_ids")
        return self._normalized("embeddings", self.node("Add", words, positions), types)

    def _word_table(self) -> tuple[Array, Array]:
        """A piece at a time: a multilingual one is 384 MB in floats."""
        table = self._file.get_slice(self._stored_name("embeddings.word_embeddings.weight"))
        bounds = [*range(0, table.get_shape()[0], ROWS_AT_ONCE), table.get_shape()[0]]
        pieces = (table[start:end].astype(np.float32) for start, end in pairwise(bounds))
        rows, scales = zip(*(_quantized(each, TABLE_RANGE, axis=1) for each in pieces), strict=True)
        return np.concatenate(rows), np.concatenate(scales)

    def _distance_bias(self, length: str) -> str:
        """MPNet's: 16 buckets each way, one for each distance up to 8 and then wider up to 128."""
        places = np.arange(len(self._tensor("embeddings.position_embeddings.weight")))
        ahead = places - places[:, np.newaxis]
        far = np.minimum(8 + 2 * np.log2(np.maximum(abs(ahead), 8) / 8), 15).astype(np.int32)
        buckets = (np.where(abs(ahead) < 8, abs(ahead), far) + 16 * (ahead > 0)).astype(np.int32)
        ends = self.node("Concat", length, length, axis=0)
        used = self.node("Slice", buckets, np.array([0, 0]), ends)
        by_head = self._tensor("encoder.relative_attention_bias.weight").T[np.newaxis]
        return self.node("Gather", by_head, used, axis=2)

    def _layer(self, name: str, queries: str, hidden: str, bias: str) -> str:
        attended = self.node(
            "MultiHeadAttention",
            self._dense(f"{name}.attention.self.query", queries),
            self._dense(f"{name}.attention.self.key", hidden),
            self._dense(f"{name}.attention.self.value", hidden),
            *(["", "", bias] if bias else []),
            domain=RUNTIME,
            num_heads=self._heads,
        )
        attended = self._dense(f"{name}.attention.output.dense", attended)
        hidden = self._normalized(f"{name}.attention.output", attended, queries)
        wide = self.node("Gelu", self._dense(f"{name}.intermediate.dense", hidden), domain=RUNTIME)
        dense = self.exact_dense if self._family.has_outliers else self._dense
        return self._normalized(f"{name}.output", dense(f"{name}.output.dense", wide), hidden)

    def _tensor(self, name: str) -> Array:
        return np.asarray(self._file.get_tensor(self._stored_name(name)), dtype=np.float32)

    def _stored_name(self, name: str) -> str:
        for in_bert, own in self._family.renamed.items():
            name = name.replace(in_bert, own)
        if name not in self._stored_names:
            raise ValueError(f"its weights lack {name}")
        return self._stored_names[name]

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
