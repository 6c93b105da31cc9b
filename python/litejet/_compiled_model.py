"""Litejet as the GPU accelerator of LiteRT's CompiledModel."""

from __future__ import annotations

import copy
import ctypes
import functools
import os
from collections.abc import Callable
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
    from ai_edge_litert.compiled_model import HardwareAccelerator

    delegate = Delegate(**options)
    environment = _environment()
    hardware = HardwareAccelerator.GPU | HardwareAccelerator.CPU
    native().LitejetSetAcceleratorDelegate(ctypes.c_void_p(delegate._get_native_delegate_pointer()))
    try:
        if isinstance(model, bytes):
            compiled = _model_class().from_buffer(model, hardware, environment)
        else:
            compiled = _model_class().from_file(os.fspath(model), hardware, environment)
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


def _environment() -> Any:
    """A new view of the one environment, so that closing it affects no other model."""
    return copy.copy(_lasting_environment())


@functools.cache
def _lasting_environment() -> Any:
    from ai_edge_litert.compiled_model import Environment

    environment = Environment.create(runtime_path=str(Path(library_path()).parent))
    # Freeing a buffer reads its environment, which the cycle collector could have freed first.
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(environment))
    return environment


def _naming_the_cause(method: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(method)
    def call(model: Any, *arguments: Any, **keywords: Any) -> Any:
        try:
            return method(model, *arguments, **keywords)
        except RuntimeError as error:
            # An error of LiteRT's own goes on with its cause, in further lines.
            if "\n" not in str(error) and (cause := model.delegate.report()["error"]):
                raise RuntimeError(f"{error}: {cause}") from None
            raise

    return call


def _following_resizes(method: Callable[..., Any]) -> Callable[..., Any]:
    """After a resize, LiteRT learns an input's new size only when it next makes an output."""

    @functools.wraps(method)
    def create(model: Any, *arguments: Any, **keywords: Any) -> Any:
        try:
            return method(model, *arguments, **keywords)
        except RuntimeError:
            for signature in range(model.get_num_signatures()):
                model.create_output_buffers(signature)
        return method(model, *arguments, **keywords)

    return create


@functools.cache
def _model_class() -> Any:
    from ai_edge_litert.compiled_model import CompiledModel

    wrappers = {
        "run_by_index": _naming_the_cause,
        "run_by_name": _naming_the_cause,
        "create_output_buffers": _naming_the_cause,
        "create_output_buffer_by_name": _naming_the_cause,
        "create_input_buffers": _following_resizes,
        "create_input_buffer_by_name": _following_resizes,
    }
    methods = {name: wrap(getattr(CompiledModel, name)) for name, wrap in wrappers.items()}
    return type(CompiledModel.__name__, (CompiledModel,), methods)
