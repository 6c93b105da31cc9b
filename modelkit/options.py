"""Turns an op's keyword arguments into the schema's options table."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from numpy.typing import DTypeLike

_TABLES = {
    table.lower(): table
    for union in (schema.BuiltinOptions, schema.BuiltinOptions2)
    for table in vars(union)
}
_REDUCTIONS = ("MEAN", "SUM", *(f"REDUCE_{how}" for how in ("MAX", "MIN", "PROD", "ANY", "ALL")))
_TABLE_STEMS = {
    **dict.fromkeys(("AVERAGE_POOL_2D", "MAX_POOL_2D", "L2_POOL_2D"), "Pool2D"),
    **dict.fromkeys(_REDUCTIONS, "Reducer"),
    "UNIDIRECTIONAL_SEQUENCE_RNN": "SequenceRNN",
    "CONV_3D_TRANSPOSE": "Conv3D",
    "L2_NORMALIZATION": "L2Norm",
}
_ENUMS = {
    "activation": schema.ActivationFunctionType,
    "kernel_type": schema.LSTMKernelType,
    "mode": schema.MirrorPadMode,
    "padding": schema.Padding,
}


def tensor_type(dtype: DTypeLike) -> int:
    return int(getattr(schema.TensorType, np.dtype(dtype).name.upper()))


def _field(key: str, value: Any) -> tuple[str, Any]:
    if key in _ENUMS and isinstance(value, str):
        value = getattr(_ENUMS[key], value)
    elif key.endswith("_type"):
        value = tensor_type(value)
    if key == "activation":
        key = "fused_activation_function"
    return re.sub("_(.)", lambda match: match[1].upper(), key), value


def set_options(operator: Any, name: str, options: Mapping[str, Any]) -> None:
    """Keys are the schema's, but `activation` is short for `fused_activation_function`.

    Enums are given by name and tensor types as NumPy types.
    """
    table = _TABLES[_TABLE_STEMS.get(name, name).replace("_", "").lower() + "options"]
    fields = getattr(schema, f"{table}T")(**dict(_field(*item) for item in options.items()))
    if hasattr(schema.BuiltinOptions, table):
        operator.builtinOptionsType = getattr(schema.BuiltinOptions, table)
        operator.builtinOptions = fields
    else:
        operator.builtinOptions2Type = getattr(schema.BuiltinOptions2, table)
        operator.builtinOptions2 = fields
