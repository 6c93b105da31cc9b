"""Runs models in the stock interpreter."""

from collections.abc import Sequence
from enum import Enum
from typing import Any

import numpy as np
from ai_edge_litert.interpreter import Interpreter, OpResolverType

from modelkit.graph import Array


class Kernels(Enum):
    """The CPU kernels that run whatever no delegate takes."""

    REFERENCE = OpResolverType.BUILTIN_REF
    BUILTIN = OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
    XNNPACK = OpResolverType.AUTO


def open_model(
    model: bytes, kernels: Kernels = Kernels.BUILTIN, delegate: Any = None, **options: Any
) -> Any:
    """An interpreter with its tensors allocated."""
    interpreter = Interpreter(
        model_content=model,
        experimental_op_resolver_type=kernels.value,
        experimental_delegates=[delegate] if delegate else None,
        **options,
    )
    interpreter.allocate_tensors()
    return interpreter


def _read(interpreter: Any, detail: dict[str, Any]) -> Array:
    """The interpreter refuses to give an empty tensor."""
    if 0 in detail["shape"]:
        return np.zeros(detail["shape"], detail["dtype"])
    return np.asarray(interpreter.get_tensor(detail["index"]))


def run(interpreter: Any, inputs: Sequence[Array]) -> list[Array]:
    """One call, after resizing any input that has another shape."""
    feeds = list(zip(interpreter.get_input_details(), inputs, strict=True))
    resized = [(detail, value) for detail, value in feeds if tuple(detail["shape"]) != value.shape]
    for detail, value in resized:
        interpreter.resize_tensor_input(detail["index"], value.shape)
    if resized:
        interpreter.allocate_tensors()
    for detail, value in feeds:
        interpreter.set_tensor(detail["index"], value)
    interpreter.invoke()
    return [_read(interpreter, detail) for detail in interpreter.get_output_details()]
