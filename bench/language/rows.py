"""Chooses what to time for each language model, and gives every row a process of its own."""

import argparse
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from bench.isolation import Isolated
from bench.language.anatomy import Anatomy, is_decoder
from bench.networks import DECODERS, decoder_path
from bench.table import Record

# Of the logits, from XNNPACK's. It rounds activations to 8 bits, which is most of the difference.
ERROR_LIMIT = 0.1
COMPILING_SECONDS = 300
MOST_THREADS = 8
REFERENCE = "xnnpack"
LITERT_LM_PEERS = {"litert-lm-cpu": "litert_lm:on_cpu", "litert-lm-gpu": "litert_lm:on_gpu"}

Delegates = dict[str, dict[str, str]]
# A function of this package, and its arguments after the file and the time to take.
Job = tuple[str, tuple[Any, ...]]


def is_language_model(model: str) -> bool:
    path = Path(model)
    return model in DECODERS or path.suffix == ".litertlm" or (path.is_file() and is_decoder(path))


def _jobs(path: Path, peers: list[str], delegates: Delegates, banks: list[int]) -> dict[str, Job]:
    """The reference comes first."""
    if path.suffix == ".litertlm":
        own: dict[str, Job] = {
            f"litert-lm-{options['backend']}": (
                "litert_lm:on_litejet",
                ({key: value for key, value in options.items() if key != "precision"},),
            )
            for options in delegates.values()
        }
        return own | {name: (job, ()) for name, job in LITERT_LM_PEERS.items() if name in peers}
    threads = min(len(os.sched_getaffinity(0)), MOST_THREADS)
    jobs: dict[str, Job] = {REFERENCE: ("signatures:on_xnnpack", (threads,))}
    for name, options in delegates.items():
        for count in banks:
            runner = name if count == 1 else f"{name} 2 banks"
            jobs[runner] = ("signatures:on_litejet", (options, count))
    others = {"litert-gpu": "signatures:on_litert_gpu", "pytorch": "pytorch:on_pytorch"}
    return jobs | {name: (job, ()) for name, job in others.items() if name in peers}


def _ask(function: str, patience: float, *arguments: Any) -> Record:
    try:
        with Isolated(f"bench.language.{function}", patience) as process:
            record: Record = process.ask(*arguments)
            return record | {"report": process.with_adapter(record["report"])}
    except RuntimeError as error:
        return {"failure": str(error)}


def _judge(logits: Any, reference: Any) -> Record:
    if reference is None:
        return {"agrees": False}
    error = float(np.linalg.norm(logits - reference) / np.linalg.norm(reference))
    return {"error": error, "limit": ERROR_LIMIT, "agrees": error <= ERROR_LIMIT}


def measure_language_models(
    models: list[str], peers: list[str], delegates: Delegates, arguments: argparse.Namespace
) -> Iterator[Record]:
    card: Record = {}
    if not arguments.no_floor and any(not model.endswith(".litertlm") for model in models):
        card = _ask("pytorch:bandwidth", arguments.patience)
    for model in models:
        path = decoder_path(model) if model in DECODERS else Path(model)
        reference = None
        for runner, (function, rest) in _jobs(
            path, peers, delegates, arguments.banks or [1]
        ).items():
            seconds = arguments.seconds if runner != REFERENCE or runner in peers else 0
            patience = arguments.patience + seconds + COMPILING_SECONDS * (runner == "pytorch")
            record: Record = {"model": model if model in DECODERS else path.name, "runner": runner}
            record |= _ask(function, patience, path, seconds, *rest)
            if (logits := record.pop("logits", None)) is not None:
                reference = logits if runner == REFERENCE else reference
                record |= _judge(logits, reference)
                record["weight_rate"] = 1e6 * Anatomy(path).weight_bytes() / record["decode_us"]
                record["bandwidth"] = card.get("bandwidth")
            if seconds or runner != REFERENCE or "failure" in record:
                yield record
