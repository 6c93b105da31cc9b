"""Times invoke() with Litejet and with its peers, and checks every answer against the CPU's."""

import argparse
import json
import sys
from dataclasses import asdict
from pathlib import Path

import litejet

from bench.accuracy import FLOAT_LIMITS, Reference
from bench.networks import NETWORKS, network_path
from bench.peers import PEERS, Peer, litejet_with
from bench.timing import Measurement, measure

ROW = "{:<30} {:<14} {:>10} {:>10} {:>12} {:>10} {:>8}  {}"
HEADINGS = (
    "model",
    "runner",
    "median us",
    "p99 us",
    "start-up ms",
    "dispatches",
    "error",
    "device",
)


def key_and_value(text: str) -> tuple[str, str]:
    key, value = text.split("=", 1)
    return key, value


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    add = parser.add_argument
    add("models", nargs="*", metavar="MODEL", help=f"a .tflite file, or of {', '.join(NETWORKS)}")
    add("--backend", action="append", help="repeatable; default: each one that has a GPU")
    add("--precision", action="append", choices=FLOAT_LIMITS, help="repeatable; default: f16")
    add("--peer", action="append", choices=[*PEERS, "none"], help="repeatable; default: xnnpack")
    add("--batch", type=int, default=1, help="batch size of the generated networks")
    add("--seconds", type=float, default=2.5, help="time spent measuring each row")
    add("--json", type=Path, metavar="FILE", help="write the measurements there too")
    add(
        "-o",
        dest="options",
        action="append",
        default=[],
        type=key_and_value,
        metavar="KEY=VALUE",
        help="a delegate option, such as allow_software=1",
    )
    arguments = parser.parse_args()
    for model in arguments.models:
        if model not in NETWORKS and not Path(model).is_file():
            parser.error(f"{model} is neither a file nor one of {', '.join(NETWORKS)}")
    return arguments


def contenders(arguments: argparse.Namespace) -> dict[str, Peer]:
    gpus = [device["backend"] for device in litejet.devices() if not device["software"]]
    peers = {name: PEERS[name] for name in arguments.peer or ["xnnpack"] if name != "none"}
    for backend in arguments.backend or dict.fromkeys(gpus or ["auto"]):
        for precision in arguments.precision or ["f16"]:
            options = {"backend": backend, "precision": precision, **dict(arguments.options)}
            peers[f"{options['backend']} {options['precision']}"] = litejet_with(options)
    return peers


def row(model: str, runner: str, result: Measurement) -> str:
    report = result.report
    notes = [report["device"]]
    if declined := report.get("ops_declined"):
        notes.append(f"{len(declined)} ops on the CPU")
    if not result.agrees:
        notes.append(f"WRONG: the limit is {result.limit:g}")
    times = (f"{value:,.0f}" for value in (result.median_us, result.p99_us, result.startup_ms))
    dispatches = report.get("kernels", "-")
    return ROW.format(model, runner, *times, dispatches, f"{result.error:.1e}", "; ".join(notes))


def main() -> int:
    arguments = parse_arguments()
    peers = contenders(arguments)
    records = []
    print(ROW.format(*HEADINGS))
    for model in arguments.models or NETWORKS:
        path = network_path(model, arguments.batch) if model in NETWORKS else Path(model)
        name = Path(model).stem
        reference = Reference(path)
        for runner, peer in peers.items():
            try:
                result = measure(peer, path, reference, arguments.seconds)
            except ValueError as error:
                sys.exit(f"{name}, {runner}: {error}")
            print(row(name, runner, result), flush=True)
            records.append(
                {"model": name, "runner": runner, "agrees": result.agrees} | asdict(result)
            )
    if arguments.json:
        arguments.json.write_text(json.dumps(records, indent=2) + "\n")
    return int(not all(record["agrees"] for record in records if record["runner"] not in PEERS))


if __name__ == "__main__":
    sys.exit(main())
