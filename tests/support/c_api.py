"""Delegates made through the C API, in a form that the stock interpreter takes."""

import ctypes
import json

import litejet


class Options(ctypes.Structure):
    _fields_ = (
        ("is_precision_loss_allowed", ctypes.c_int32),
        ("inference_preference", ctypes.c_int32),
        ("inference_priority1", ctypes.c_int32),
        ("inference_priority2", ctypes.c_int32),
        ("inference_priority3", ctypes.c_int32),
        ("experimental_flags", ctypes.c_int64),
        ("max_delegated_partitions", ctypes.c_int32),
        ("serialization_dir", ctypes.c_char_p),
        ("model_token", ctypes.c_char_p),
    )


library = ctypes.CDLL(litejet.library_path())
library.TfLiteGpuDelegateOptionsV2Default.restype = Options
library.TfLiteGpuDelegateV2Create.restype = ctypes.c_void_p
library.LitejetDelegateCreate.restype = ctypes.c_void_p
library.LitejetDelegateReport.restype = ctypes.c_void_p


def options_with(**fields):
    options = library.TfLiteGpuDelegateOptionsV2Default()
    for name, value in fields.items():
        setattr(options, name, value)
    return ctypes.pointer(options)


class CDelegate:
    """From TfLiteGpuDelegateV2Create, or from LitejetDelegateCreate if there are `keys`."""

    def __init__(self, options=None, keys=None):
        if keys is None:
            self._handle = ctypes.c_void_p(library.TfLiteGpuDelegateV2Create(options))
        else:
            self._handle = ctypes.c_void_p(library.LitejetDelegateCreate(options, keys.encode()))
        assert self._handle

    def __del__(self):
        library.TfLiteGpuDelegateV2Delete(self._handle)

    def report(self):
        text = ctypes.c_void_p(library.LitejetDelegateReport(self._handle))
        report = json.loads(ctypes.string_at(text))
        library.LitejetFreeText(text)
        return report

    def _get_native_delegate_pointer(self):
        return self._handle.value
