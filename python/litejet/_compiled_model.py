"""Litejet as the GPU accelerator of LiteRT's CompiledModel."""

from __future__ import annotations

import ctypes
import os
from pathlib import Path
from typing import Any

from litejet._delegate import Delegate
from litejet._library import library_path, native


def compiled_model(model: str | os.PathLike[str] | bytes, **options: object) -> Any:
    """An ai-edge-litert `CompiledModel` that runs on Litejet, from a path or from a model's bytes.

    The options are those of `load_delegate`, and the result's `delegate` has the report. Raises
    ValueError for a bad option or where there is no usable device, and RuntimeError if LiteRT
    refuses the model or the accelerator.
    """
    from ai_edge_litert.compiled_model import CompiledModel, Environment, HardwareAccelerator

    delegate = Delegate(**options)
    environment = Environment.create(runtime_path=str(Path(library_path()).parent))
    hardware = HardwareAccelerator.GPU | HardwareAccelerator.CPU
    native().LitejetSetAcceleratorDelegate(ctypes.c_void_p(delegate._get_native_delegate_pointer()))
    try:
        if isinstance(model, bytes):
            compiled = CompiledModel.from_buffer(model, hardware, environment)
        else:
            compiled = CompiledModel.from_file(os.fspath(model), hardware, environment)
    finally:
        native().LitejetSetAcceleratorDelegate(None)
    compiled.delegate = delegate
    # LiteRT goes on without an accelerator that it refuses.
    report = delegate.report()
    if not report["ops_taken"] and not report["ops_declined"]:
        raise RuntimeError(
            "this LiteRT did not take Litejet's accelerator; ai-edge-litert 2.3 and 2.4 do"
        )
    return compiled
