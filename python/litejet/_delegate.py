"""The delegate, for the stock Interpreter."""

from __future__ import annotations

import ctypes
import weakref
from typing import Any

from litejet import _dlpack
from litejet._library import ErrorCallback, last_error, native, take_json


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
        self._handle: int = native().tflite_plugin_create_delegate(
            strings(*map(_encode, options)),
            strings(*map(_encode, options.values())),
            len(options),
            ErrorCallback(problems.append),
        )
        if not self._handle:
            raise ValueError(b"".join(problems).decode(errors="replace"))
        finalizer = weakref.finalize(self, native().tflite_plugin_destroy_delegate, self._handle)
        finalizer.atexit = False  # an interpreter may still be using the delegate then
        self._capsules: dict[tuple[int, int], object] = {}

    def bind(self, index: int, tensor: Any, signature: Any = None) -> None:
        """Makes later calls read or write `tensor` in place of the interpreter's tensor `index`.

        It is any contiguous DLPack tensor on the delegate's CUDA device, of the same type and
        shape, and is kept alive while it is bound. None undoes the binding. Raises ValueError,
        with the cause, if it cannot be bound.

        With `signature`, a result of `get_signature_runner`, the index is from its details.
        """
        subgraph: int = 0 if signature is None else signature._subgraph_index
        buffer, capsule = (None, None) if tensor is None else _dlpack.export(tensor)
        if not native().LitejetDelegateBindInSubgraph(self._handle, subgraph, index, buffer):
            raise ValueError(last_error())
        self._capsules[subgraph, index] = capsule

    def report(self) -> dict[str, Any]:
        """What the delegate has done so far: its device, the ops taken and declined, and more."""
        report: dict[str, Any] = take_json(native().LitejetDelegateReport(self._handle))
        return report

    def _get_native_delegate_pointer(self) -> int:
        """The stock interpreters call this."""
        return self._handle


def _encode(value: object) -> bytes:
    return str(value).encode(errors="surrogateescape")
