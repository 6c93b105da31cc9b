"""Litejet as the GPU back end of LiteRT-LM."""

from __future__ import annotations

import ctypes

from litejet._delegate import Delegate
from litejet._library import native

# LiteRT registers the accelerator that this points to, which is its own WebGPU one at first.
_ACCELERATOR = "LiteRtStaticLinkedAcceleratorGpuDef"
# Its GPU samplers read only their own kind of buffer. Where these are null, the CPU samples.
_SAMPLERS = ("LiteRtTopKWebGpuSampler_Create_Static", "LiteRtTopKOpenClSampler_Create_Static")


def use_in_litert_lm() -> None:
    """Makes LiteRT-LM's `Backend.GPU()` run on Litejet. Call it before making any engine.

    Options come from LITEJET_OPTIONS. Raises ValueError for a bad one or where there is no usable
    device, and RuntimeError if this LiteRT-LM lets no accelerator in.
    """
    import litert_lm

    try:
        library = litert_lm._ffi._get_lib()
        accelerator, *samplers = (
            ctypes.c_void_p.in_dll(library, name) for name in (_ACCELERATOR, *_SAMPLERS)
        )
    except (AttributeError, ValueError) as error:
        raise RuntimeError(
            "this LiteRT-LM lets no other GPU accelerator in; litert-lm-api 0.18.1 does"
        ) from error
    Delegate()  # LiteRT-LM would say only that it could not make the engine
    accelerator.value = native().LitejetAccelerator()
    for sampler in samplers:
        sampler.value = None
