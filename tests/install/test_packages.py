"""Installs Litejet with pip, in a clean environment outside the checkout, and uses it."""

import json
import re
import sys

import pytest

from tests.support.commands import output_of
from tests.support.data import MILITARY_UNIFORM, ROOT, data_file, model_path

CLASSIFY = """
import sys
import litejet, numpy as np
from ai_edge_litert.interpreter import Interpreter
from PIL import Image

model, photo, backend = sys.argv[1:]
x = np.asarray(Image.open(photo))[None]
delegate = litejet.load_delegate(backend=backend, allow_software=1)
interpreter = Interpreter(model, experimental_delegates=[delegate])
interpreter.allocate_tensors()
interpreter.set_tensor(interpreter.get_input_details()[0]["index"], x)
interpreter.invoke()
print(interpreter.get_tensor(interpreter.get_output_details()[0]["index"]).argmax())

compiled = litejet.compiled_model(model, backend=backend, allow_software=1)
inputs, outputs = compiled.create_input_buffers(0), compiled.create_output_buffers(0)
inputs[0].write(x)
compiled.run_by_index(0, inputs, outputs)
print(np.argmax(outputs[0].read(1001, np.uint8)))
for report in (delegate.report(), compiled.delegate.report()):
    assert report["ops_taken"] > 60 and not report["ops_declined"]
assert litejet.library_path().startswith(sys.prefix)
"""


def wheel(pip, folder):
    output_of(pip, "wheel", "--no-deps", "--wheel-dir", folder, ROOT)
    (built,) = folder.glob("litejet-*-py3-none-linux_*.whl")
    return built.as_uri()


def repository(_pip, _folder):
    return f"git+file://{ROOT}"


@pytest.mark.long
@pytest.mark.parametrize(
    ("source", "runtime"), [(wheel, []), (repository, ["ai-edge-litert==2.3.0"])]
)
def test_installed_package_classifies_a_photo(gpus, tmp_path, source, runtime):
    """Left to itself, the extra brings the newest runtime, which may be newer than CI's."""
    model = model_path("mobilenet_v2_1_0_224_uint8")
    photo = data_file("images/grace_hopper_224.jpg")
    backend = gpus[-1].backend
    programs = tmp_path / "environment" / "bin"
    output_of(sys.executable, "-m", "venv", programs.parent)
    pip = programs / "pip"
    requirement = f"litejet[litert] @ {source(pip, tmp_path)}"
    output_of(pip, "install", requirement, *runtime, "pillow", PYTHONPATH="")

    clean = ["env", "--ignore-environment", f"--chdir={tmp_path}", "PATH=/usr/bin:/bin"]
    classes = output_of(*clean, programs / "python", "-c", CLASSIFY, model, photo, backend)
    assert list(map(int, classes.split())) == [MILITARY_UNIFORM] * 2
    labels = ["--labels", data_file("images/imagenet_labels_1001.txt"), "--backend", backend]
    answer = output_of(*clean, programs / "litejet", "run", model, photo, *labels, "--json")
    assert "military uniform" in json.dumps(json.loads(answer))

    (package,) = programs.parent.glob("lib/python*/site-packages/litejet")
    for binary in (*package.glob("*.so"), package / "bin" / "litejet"):
        needed = re.findall(r"\(NEEDED\).*\[(.*?)\.so", output_of("readelf", "--dynamic", binary))
        assert {name for name in needed if not name.startswith("ld-")} <= {
            "libc",
            "libm",
            "liblitejet",
        }
