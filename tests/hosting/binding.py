"""A delegate from the C API that shares an application's context, and binds its buffers."""

import ctypes

from litejet._dlpack import Buffer
from litejet._library import last_error

from modelkit import open_model, serialize
from tests.hosting.applications import application_on
from tests.support.c_api import CDelegate, library

SHARING = ("UseOpenClContext", "UseVulkanDevice", "UseEglContext")
for function in ("Bind", "BindInSubgraph", "BindTensor", *SHARING):
    getattr(library, f"LitejetDelegate{function}").restype = ctypes.c_bool


def raise_unless(succeeded):
    if not succeeded:
        raise ValueError(last_error())


class BindingDelegate(CDelegate):
    def __init__(self, gpu, shares=True, **options):
        super().__init__(keys=";".join(f"{k}={v}" for k, v in gpu.options(**options).items()))
        self.application = application_on(gpu)
        if shares:
            self.share()

    def share(self):
        raise_unless(self.application.share_with(library, self._handle))

    def open(self, model):
        return open_model(model if isinstance(model, bytes) else serialize(model), delegate=self)

    def bind(self, index, array, subgraph=None, **fields):
        """`fields` replace those of the LitejetBuffer."""
        own = array and {
            "kind": self.application.kind,
            "handle": array.handle,
            "bytes": array.bytes,
        }
        buffer = array and ctypes.byref(Buffer(**own | fields))
        if subgraph is None:
            raise_unless(library.LitejetDelegateBind(self._handle, int(index), buffer))
        else:
            bind = library.LitejetDelegateBindInSubgraph
            raise_unless(bind(self._handle, subgraph, int(index), buffer))


def indices(interpreter):
    """Of the inputs, then the outputs."""
    details = *interpreter.get_input_details(), *interpreter.get_output_details()
    return [detail["index"] for detail in details]
