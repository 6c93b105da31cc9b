"""Times models with Litejet and with its peers, and checks every answer against the CPU's."""

import argparse
import json
import sys
from collections.abc import Callable, Iterator
from dataclasses import asdict
from functools import partial
from itertools import groupby
from pathlib import Path

import litejet

from bench import table
from bench.accuracy import FLOAT_LIMITS, Reference
from bench.chart import chart
from bench.floor import Floor, workload_of
from bench.isolation import IsolatedPeer
from bench.language import table as language_table
from bench.language.rows import LITERT_LM_PEERS, is_language_model, measure_language_models
from bench.memory import needed_bytes
from bench.models import NAMES, model_files
from bench.networks import CLASSIFIERS, ENCODERS, FLOAT_NETWORKS, LARGE_NETWORKS, NETWORKS
from bench.options import add_delegate_options
from bench.peers.interpreter import litejet_with, xnnpack
from bench.peers.on_device import OnDevice
from bench.table import Record
from bench.timing import Measurement, measure

ISOLATED_PEERS = {
    "litert-gpu": "bench.peers.litert_gpu:LitertGpu",
    "pytorch": "bench.peers.pytorch:CudaGraph",
    "torch-compile": "bench.peers.pytorch:CompiledGraph",
}
ON_DEVICE_PEERS = {
    "pytorch": "bench.peers.pytorch:GraphOnDevice",
    "pytorch-f32": "bench.peers.pytorch:Float32GraphOnDevice",
}
PEERS = ("xnnpack", *(ISOLATED_PEERS | ON_DEVICE_PEERS), *LITERT_LM_PEERS)
DEFAULT_PEERS = tuple(peer for peer in PEERS if peer != "torch-compile")  # it takes minutes

Contenders = dict[str, Callable[[Path, Reference, float], Measurement]]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    add = parser.add_argument
    names = ", ".join(NAMES)
    add(
        "models",
        nargs="*",
        default=list(CLASSIFIERS),
        metavar="MODEL",
        help=f"a .tflite or .litertlm file, or one of {names}; default: the first three. "
        "nine is those three and six public models from LITEJET_TEST_DATA. "
        f"{', '.join(LARGE_NETWORKS)} keep their inputs and outputs on the device. "
        "A language model is timed on a prompt, and then on each token",
    )
    add("--backend", action="append", help="repeatable; default: each one that has a GPU")
    add("--precision", action="append", choices=FLOAT_LIMITS, help="repeatable; default: f16")
    add(
        "--peer",
        action="append",
        choices=[*PEERS, "none"],
        help="repeatable; default: not torch-compile",
    )
    add("--batch", type=int, default=1, help="batch size of the generated networks")
    add(
        "--banks",
        action="append",
        type=int,
        choices=[1, 2],
        help="of a decoder's caches: updated in place, or taking turns; repeatable; default: 1",
    )
    add("--seconds", type=float, default=2.5, help="time spent measuring each row")
    add("--patience", type=float, default=300, help="further seconds before a GPU peer has hung")
    add("--no-floor", action="store_true", help="do not measure the floor, or the card's bandwidth")
    add("--json", type=Path, metavar="FILE", help="write the measurements there too")
    add("--from-json", type=Path, metavar="FILE", help="show saved measurements and take none")
    add("--chart", type=Path, metavar="FILE.svg", help="draw the medians")
    add_delegate_options(parser)
    arguments = parser.parse_args()
    for model in arguments.models:
        if model not in NAMES and not Path(model).is_file():
            parser.error(f"{model} is neither a file nor one of {names}")
    return arguments


def chosen_peers(arguments: argparse.Namespace) -> tuple[Contenders, Contenders]:
    """Those that are timed from host to host, and those whose tensors stay on the device."""
    names = arguments.peer or DEFAULT_PEERS

    def isolated(peers: dict[str, str]) -> Contenders:
        return {one: IsolatedPeer(peers[one], arguments.patience) for one in names if one in peers}

    on_cpu: Contenders = {"xnnpack": partial(measure, xnnpack)} if "xnnpack" in names else {}
    return on_cpu | isolated(ISOLATED_PEERS), isolated(ON_DEVICE_PEERS)


def chosen_delegates(arguments: argparse.Namespace) -> dict[str, dict[str, str]]:
    backends = arguments.backend or [d["backend"] for d in litejet.devices() if not d["software"]]
    delegates = {}
    for backend in backends or ["auto"]:
        for precision in arguments.precision or ["f16"]:
            options = {"backend": backend, "precision": precision, **dict(arguments.options)}
            delegates[f"{options['backend']} {options['precision']}"] = options
    return delegates


def reference_for(model: str, path: Path, arguments: argparse.Namespace) -> Reference:
    if model in LARGE_NETWORKS:
        return Reference(path, calls=1)
    is_trained = model not in NETWORKS
    try:
        return Reference(path, is_trained)
    except RuntimeError as error:
        if "unresolved custom op" not in str(error):
            raise
    print(f"{model} has ops that the CPU lacks, so Litejet in f32 gives the answers to check by.")
    options = dict(arguments.options) | {"precision": "f32"}
    return Reference(path, is_trained, litejet.load_delegate(**options))


def measure_networks(models: list[str], arguments: argparse.Namespace) -> Iterator[Record]:
    delegates = chosen_delegates(arguments)
    from_host, on_device = chosen_peers(arguments)
    floors = {}
    for name, options in delegates.items():
        from_host[name] = partial(measure, litejet_with(options))
        on_device[name] = partial(measure, partial(OnDevice, options))
        if not arguments.no_floor:
            floors[name] = Floor(litejet_with(options))
    for model, path in model_files(models, arguments.batch):
        try:
            reference = reference_for(model, path, arguments)
        except (RuntimeError, ValueError) as error:
            yield {"model": model, "runner": "reference", "failure": str(error).splitlines()[0]}
            continue
        is_large = model in LARGE_NETWORKS
        workload = workload_of(path, reference) if floors and not is_large else None
        for runner, contender in (on_device if is_large else from_host).items():
            if "torch" in runner and model not in (*FLOAT_NETWORKS, *LARGE_NETWORKS, *ENCODERS):
                continue
            record: Record = {"model": model, "runner": runner}
            try:
                record |= asdict(contender(path, reference, arguments.seconds))
                if runner in delegates:
                    record["needed_bytes"] = needed_bytes(path, record["report"]["precision"])
                if workload and runner in floors:
                    record["floor_us"] = floors[runner].parts_us(workload)
            except (RuntimeError, ValueError) as error:
                record["floor_failure" if "report" in record else "failure"] = str(error)
            yield record


def take_measurements(arguments: argparse.Namespace) -> Iterator[Record]:
    decoders = list(filter(is_language_model, arguments.models))
    if networks := [model for model in arguments.models if model not in decoders]:
        yield from measure_networks(networks, arguments)
    peers, delegates = list(arguments.peer or DEFAULT_PEERS), chosen_delegates(arguments)
    for record in measure_language_models(decoders, peers, delegates, arguments):
        yield record | {"is_language_model": True}


def main() -> int:
    arguments = parse_arguments()
    saved = arguments.from_json
    source = json.loads(saved.read_text()) if saved else take_measurements(arguments)
    records: list[Record] = []
    for is_language, group in groupby(source, lambda record: "is_language_model" in record):
        form, first = language_table if is_language else table, len(records)
        print(form.HEADING)
        for record in group:
            print(form.row(record), flush=True)
            records.append(record)
            if arguments.json:  # after each row, so that a run cut short keeps what it has
                arguments.json.write_text(json.dumps(records, indent=2) + "\n")
        print(form.summary(records[first:]))
    if arguments.chart:
        arguments.chart.write_text(
            chart([one for one in records if "is_language_model" not in one])
        )
    own = [record for record in records if record["runner"] not in PEERS]
    return int(any("failure" in record or record.get("agrees") is False for record in own))


if __name__ == "__main__":
    sys.exit(main())
