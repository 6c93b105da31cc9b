"""A GPU delegate for TensorFlow Lite and LiteRT.

interpreter = Interpreter(model_path, experimental_delegates=[litejet.load_delegate()])
"""

from __future__ import annotations

import ctypes
import functools
import json
import weakref
from pathlib import Path
from typing import Any

__all__ = ["Delegate", "devices", "library_path", "load_delegate"]

_ErrorCallback = ctypes.CFUNCTYPE(None, ctypes.c_char_p)


def library_path() -> str:
    """The delegate library, for the stock `load_delegate` and for tools that take a path."""
    return str(Path(__file__).with_name("liblitejet.so"))


def devices() -> list[dict[str, Any]]:
    """Every device of every back end: its `backend`, `index`, `name`, `driver` and `software`."""
    found: list[dict[str, Any]] = _take_json(_library().LitejetDevices())
    return found


def load_delegate(**options: object) -> Delegate:
    """A delegate for an interpreter's `experimental_delegates`.

    Raises ValueError, with the cause, for a bad option or where there is no usable device.
    """
    return Delegate(**options)


class Delegate:
    """What `load_delegate` returns, for ai-edge-litert, tflite-runtime and tensorflow alike."""

    def __init__(self, **options: object) -> None:
        strings = ctypes.c_char_p * len(options)
        problems: list[bytes] = []
        self._handle: int = _library().tflite_plugin_create_delegate(
            strings(*map(_encode, options)),
            strings(*map(_encode, options.values())),
            len(options),
            _ErrorCallback(problems.append),
        )
        if not self._handle:
            raise ValueError(b"".join(problems).decode(errors="replace"))
        finalizer = weakref.finalize(self, _library().tflite_plugin_destroy_delegate, self._handle)
        finalizer.atexit = False  # an interpreter may still be using the delegate then

    def report(self) -> dict[str, Any]:
        """What the delegate has done so far: its device, the ops taken and declined, and more."""
        report: dict[str, Any] = _take_json(_library().LitejetDelegateReport(self._handle))
        return report

    def _get_native_delegate_pointer(self) -> int:
        """The stock interpreters call this."""
        return self._handle


def _encode(value: object) -> bytes:
    return str(value).encode(errors="surrogateescape")


def _take_json(text: int) -> Any:
    try:
        return json.loads(ctypes.string_at(text))
    finally:
        _library().LitejetFreeText(text)


@functools.cache
def _library() -> ctypes.CDLL:
    library = ctypes.CDLL(library_path())
    pointer = ctypes.c_void_p
    signatures: dict[str, tuple[Any, list[Any]]] = {
        "tflite_plugin_create_delegate": (
            pointer,
            [pointer, pointer, ctypes.c_size_t, _ErrorCallback],
        ),
        "tflite_plugin_destroy_delegate": (None, [pointer]),
        "LitejetDelegateReport": (pointer, [pointer]),
        "LitejetDevices": (pointer, []),
        "LitejetFreeText": (None, [pointer]),
    }
    for name, (result, arguments) in signatures.items():
        function = getattr(library, name)
        function.restype, function.argtypes = result, arguments
    return library
