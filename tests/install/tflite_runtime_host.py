"""Usage: tflite_runtime_host.py FOLDER OPTIONS

Runs FOLDER/model.tflite in tflite-runtime on each of FOLDER/input*.npy, and prints the report.
"""

import json
import sys
from pathlib import Path

import litejet
import numpy as np
from tflite_runtime.interpreter import Interpreter, load_delegate

folder, options = Path(sys.argv[1]), json.loads(sys.argv[2])
delegates = {
    "own": litejet.load_delegate(**options),
    "stock": load_delegate(litejet.library_path(), options),
}
for loader, delegate in delegates.items():
    interpreter = Interpreter(str(folder / "model.tflite"), experimental_delegates=[delegate])
    (x,), (y,) = interpreter.get_input_details(), interpreter.get_output_details()
    for path in sorted(folder.glob("input*.npy")):
        value = np.load(path)
        interpreter.resize_tensor_input(x["index"], value.shape)
        interpreter.allocate_tensors()
        interpreter.set_tensor(x["index"], value)
        interpreter.invoke()
        np.save(folder / f"{loader}_{path.name}", interpreter.get_tensor(y["index"]))
    if loader == "own":
        print(json.dumps(delegate.report()))
