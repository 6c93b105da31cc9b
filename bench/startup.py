"""Times a cold start and warm starts, each in a new process, up to the first result.

Opening the device (loading its driver and creating a context) is shown apart, and taken off both.
"""

import argparse
import hashlib
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import asdict, dataclass
from pathlib import Path

import litejet
import numpy as np

from bench.inputs import random_input
from bench.networks import CLASSIFIERS, NETWORKS, network_path
from bench.options import add_delegate_options
from modelkit import Kernels, open_model, run

DRIVER_CACHES_OFF = {"CUDA_CACHE_DISABLE": "1", "__GL_SHADER_DISK_CACHE": "0"}
# With its cache off Mesa gives out no compiled programs, so it gets an empty one, as PoCL does.
DRIVER_CACHE_FOLDERS = ("MESA_SHADER_CACHE_DIR", "POCL_CACHE_DIR")
CHILD = "import sys, bench.startup as s; s.print_first_result(*sys.argv[1:])"
ROW = "{:<30} {:<14} {:>10} {:>9} {:>8} {:>7} {:>13} {:>5} {:>6}"
HEADINGS = (
    "model",
    "back end",
    "context ms",
    "cold ms",
    "warm ms",
    "share",
    "compilations",
    "equal",
    "wrote",
)


@dataclass(frozen=True)
class Start:
    backend: str
    device: str
    compilations: int
    outputs_sha256: str
    total_ms: float
    context_ms: float

    @property
    def own_ms(self) -> float:
        return self.total_ms - self.context_ms


@dataclass(frozen=True)
class Comparison:
    backend: str
    device: str
    context_ms: float
    cold_ms: float
    warm_ms: float
    cold_compilations: int
    warm_compilations: int
    warm_equals_cold: bool
    warm_wrote: bool

    @property
    def is_sound(self) -> bool:
        return self.warm_equals_cold and not self.warm_compilations and not self.warm_wrote


def print_first_result(model: str, options: str) -> None:
    """The body of each new process."""
    content = Path(model).read_bytes()
    details = open_model(content).get_input_details()
    inputs = [random_input(tuple(d["shape"]), np.dtype(d["dtype"]), seed=0) for d in details]
    began = time.perf_counter()
    delegate = litejet.load_delegate(**json.loads(options))
    interpreter = open_model(content, Kernels.XNNPACK, delegate)
    outputs = run(interpreter, inputs)
    total_ms = 1e3 * (time.perf_counter() - began)
    digest = hashlib.sha256(b"".join(output.tobytes() for output in outputs)).hexdigest()
    facts = {key: delegate.report()[key] for key in ("backend", "device", "compilations")}
    print(json.dumps({**facts, "outputs_sha256": digest, "total_ms": total_ms}))


def start(model: Path, options: dict[str, str]) -> Start:
    with tempfile.TemporaryDirectory() as empty:
        own = dict.fromkeys(DRIVER_CACHE_FOLDERS, empty) | {"PYTHONPATH": os.pathsep.join(sys.path)}
        child = subprocess.run(
            [sys.executable, "-c", CHILD, model, json.dumps({**options, "log": "debug"})],
            env={**os.environ, **DRIVER_CACHES_OFF, **own},
            capture_output=True,
            text=True,
            check=False,
        )
    opened = re.search(r"opened .* in ([\d.]+) ms$", child.stderr, re.MULTILINE)
    if child.returncode or not opened:
        sys.exit(f"{model.name} did not start, or logged no opened device:\n{child.stderr}")
    return Start(**json.loads(child.stdout), context_ms=float(opened[1]))


def versions_of_files(folder: str) -> dict[Path, tuple[int, int]]:
    return {path: (path.stat().st_ino, path.stat().st_mtime_ns) for path in Path(folder).iterdir()}


def compare(model: Path, options: dict[str, str], runs: int) -> Comparison:
    with tempfile.TemporaryDirectory() as folder:
        options = {**options, "serialization_dir": folder, "model_token": model.stem}
        cold = start(model, options)
        written = versions_of_files(folder)
        warm = [start(model, options) for _ in range(runs)]
        return Comparison(
            backend=cold.backend,
            device=cold.device,
            context_ms=statistics.median(one.context_ms for one in (cold, *warm)),
            cold_ms=cold.own_ms,
            warm_ms=statistics.median(one.own_ms for one in warm),
            cold_compilations=cold.compilations,
            warm_compilations=max(one.compilations for one in warm),
            warm_equals_cold=all(one.outputs_sha256 == cold.outputs_sha256 for one in warm),
            warm_wrote=versions_of_files(folder) != written,
        )


def row(model: str, asked: str, result: Comparison) -> str:
    return ROW.format(
        model,
        asked if asked == result.backend else f"{asked}: {result.backend}",
        *(f"{ms:,.1f}" for ms in (result.context_ms, result.cold_ms, result.warm_ms)),
        f"{result.warm_ms / result.cold_ms:.1%}",
        f"{result.cold_compilations}, {result.warm_compilations}",
        "yes" if result.warm_equals_cold else "NO",
        "YES" if result.warm_wrote else "no",
    )


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m bench.startup", description=__doc__)
    add = parser.add_argument
    add("models", nargs="*", metavar="MODEL", help=f"a .tflite file, or of {', '.join(NETWORKS)}")
    add("--backend", action="append", help="repeatable; default: each one with a GPU, and auto")
    add("--runs", type=int, default=3, metavar="N", help="warm starts, whose median is shown")
    add("--json", type=Path, metavar="FILE", help="write the measurements there too")
    add_delegate_options(parser)
    arguments = parser.parse_args()
    if arguments.runs < 1:
        parser.error("--runs must be at least 1")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    given = dict(arguments.options)
    gpus = dict.fromkeys(d["backend"] for d in litejet.devices() if not d["software"])
    records = []
    print(ROW.format(*HEADINGS))
    for model in arguments.models or CLASSIFIERS:
        path, name = network_path(model, 1) if model in NETWORKS else Path(model), Path(model).stem
        for backend in arguments.backend or [*gpus, "auto"]:
            options = {"backend": backend, "precision": "f16", "inference_preference": "0", **given}
            result = compare(path, options, arguments.runs)
            print(row(name, options["backend"], result), flush=True)
            facts = {"model": name, "asked": options["backend"], "is_sound": result.is_sound}
            records.append(facts | asdict(result))
    if arguments.json:
        arguments.json.write_text(json.dumps(records, indent=2) + "\n")
    return int(not all(record["is_sound"] for record in records))


if __name__ == "__main__":
    sys.exit(main())
