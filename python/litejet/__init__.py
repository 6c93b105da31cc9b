"""A GPU delegate for TensorFlow Lite and LiteRT.

interpreter = Interpreter(model_path, experimental_delegates=[litejet.load_delegate()])
"""

from litejet._compiled_model import compiled_model
from litejet._delegate import Delegate, load_delegate
from litejet._library import devices, library_path
from litejet._litert_lm import use_in_litert_lm

__all__ = [
    "Delegate",
    "compiled_model",
    "devices",
    "library_path",
    "load_delegate",
    "use_in_litert_lm",
]
