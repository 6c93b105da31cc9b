"""What an exported decoder's file says of its sizes."""

import math
from pathlib import Path
from typing import Any

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from bench.language.decoder import DECODE, prefill_signature
from bench.networks.llama import Sizes


def _open(path: Path) -> Any:
    return schema.Model.GetRootAs(np.memmap(path, mode="r").data)


def _signatures(model: Any) -> dict[str, Any]:
    signatures = map(model.SignatureDefs, range(model.SignatureDefsLength()))
    return {signature.SignatureKey().decode(): signature for signature in signatures}


def is_decoder(path: Path) -> bool:
    with path.open("rb") as file:
        if file.read(8)[4:] != b"TFL3":
            return False
    names = _signatures(_open(path))
    return DECODE in names and any(name.startswith("prefill") for name in names)


class Anatomy:
    def __init__(self, path: Path) -> None:
        self._model = _open(path)
        self._signatures = _signatures(self._model)
        self._graph = self._model.Subgraphs(self._signatures[DECODE].SubgraphIndex())
        operators = map(self._graph.Operators, range(self._graph.OperatorsLength()))
        self._matrices = [
            self._graph.Tensors(operator.Inputs(1))
            for operator in operators
            if self._model.OperatorCodes(operator.OpcodeIndex()).DeprecatedBuiltinCode()
            == schema.BuiltinOperator.FULLY_CONNECTED
        ]

    def weight_bytes(self) -> int:
        """Of the matrices that each token is multiplied by, and of their blocks' scales."""
        tensors = list(self._matrices)
        for quantization in filter(None, (matrix.Quantization() for matrix in self._matrices)):
            if quantization.DetailsType() == schema.QuantizationDetails.BlockwiseQuantization:
                blocks = schema.BlockwiseQuantization()
                blocks.Init(quantization.Details().Bytes, quantization.Details().Pos)
                tensors.append(self._graph.Tensors(blocks.Scales()))
        buffers = (self._model.Buffers(tensor.Buffer()) for tensor in tensors)
        return sum(buffer.DataLength() or buffer.Size() for buffer in buffers)

    def sizes(self) -> Sizes:
        """Those of a Llama with the same caches and the same last layer."""
        decode = self._signatures[DECODE]
        inputs = map(decode.Inputs, range(decode.InputsLength()))
        keys = [x.TensorIndex() for x in inputs if x.Name().startswith(b"kv_cache_k_")]
        if not keys:
            raise ValueError("the decoder has no input named kv_cache_k_N")
        shapes = (self._graph.Tensors(index).ShapeAsNumpy().tolist() for index in keys)
        _, key_heads, cache, depth = max(shapes, key=math.prod)
        *earlier, (_, hidden), (vocabulary, width) = (
            matrix.ShapeAsNumpy().tolist() for matrix in self._matrices
        )
        # After the projection of the heads comes only the gate, whose rows are not of that width.
        heads = next(columns for rows, columns in reversed(earlier) if rows == width) // depth
        prompt = int(prefill_signature(list(self._signatures)).removeprefix("prefill_"))
        return Sizes(len(keys), width, hidden, heads, key_heads, depth, vocabulary, cache, prompt)
