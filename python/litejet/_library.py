"""The native library, through ctypes."""

from __future__ import annotations

import ctypes
import functools
import json
from pathlib import Path
from typing import Any

from litejet._dlpack import Buffer

ErrorCallback = ctypes.CFUNCTYPE(None, ctypes.c_char_p)


def library_path() -> str:
    """The delegate library, for the stock `load_delegate` and for tools that take a path."""
    return str(Path(__file__).with_name("liblitejet.so"))


def devices() -> list[dict[str, Any]]:
    """Every device of every back end, whether it is recommended, and why.

    Each has `backend`, `index`, `name`, `driver`, `software`, `float16`, `recommended` and
    `reason`. For a back end that cannot start, `load_delegate(backend=...)` raises the cause.
    """
    return [
        entry for entry in take_json(native().LitejetDevices(None)) if entry["name"] is not None
    ]


def last_error() -> str:
    message: bytes = native().LitejetLastError()
    return message.decode(errors="replace")


def take_json(text: int | None) -> Any:
    if text is None:
        raise RuntimeError(last_error())
    try:
        return json.loads(ctypes.string_at(text))
    finally:
        native().LitejetFreeText(text)


@functools.cache
def native() -> ctypes.CDLL:
    library = ctypes.CDLL(library_path())
    pointer = ctypes.c_void_p
    signatures: dict[str, tuple[Any, list[Any]]] = {
        "tflite_plugin_create_delegate": (
            pointer,
            [pointer, pointer, ctypes.c_size_t, ErrorCallback],
        ),
        "tflite_plugin_destroy_delegate": (None, [pointer]),
        "LitejetDelegateBindInSubgraph": (
            ctypes.c_bool,
            [pointer, ctypes.c_int, ctypes.c_int, ctypes.POINTER(Buffer)],
        ),
        "LitejetDelegateReport": (pointer, [pointer]),
        "LitejetAccelerator": (pointer, []),
        "LitejetDevices": (pointer, [ctypes.c_char_p]),
        "LitejetLastError": (ctypes.c_char_p, []),
        "LitejetFreeText": (None, [pointer]),
    }
    for name, (result, arguments) in signatures.items():
        function = getattr(library, name)
        function.restype, function.argtypes = result, arguments
    return library
