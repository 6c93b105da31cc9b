"""Times a .litertlm file inside LiteRT-LM, by its own clock. That includes sampling."""

import os
import re
import time
from pathlib import Path
from typing import Any

import litejet
import litert_lm

from bench.isolation import logged
from bench.table import Record

CACHE_LENGTH = 1024
PROMPT = " one" * 127
TOKENS = 64
LEAST_ROUNDS = 2  # the first may compile
GREEDY = litert_lm.SamplerConfig(top_k=1)


def _time_engine(path: Path, seconds: float, backend: Any, device: str) -> Record:
    start = time.perf_counter()
    options = {"max_num_tokens": CACHE_LENGTH, "cache_dir": ":nocache", "enable_benchmark": True}
    with litert_lm.Engine(str(path), backend, **options) as engine:
        loaded = time.perf_counter()
        rounds: list[Any] = []
        while len(rounds) < LEAST_ROUNDS or time.perf_counter() < loaded + seconds:
            with engine.create_session(
                apply_prompt_template=False, sampler_config=GREEDY, max_output_tokens=TOKENS
            ) as session:
                session.run_prefill([PROMPT])
                session.run_decode()
                rounds.append(session.get_benchmark_info())
    prompt = rounds[0].last_prefill_token_count
    return {
        "startup_ms": 1e3 * (loaded - start + rounds[0].time_to_first_token_in_second),
        "prompt_tokens": prompt,
        "prefill_us": 1e6 * prompt / max(one.last_prefill_tokens_per_second for one in rounds),
        "decode_us": 1e6 / max(one.last_decode_tokens_per_second for one in rounds),
        "report": {"device": device, "notes": [f"{rounds[0].last_decode_token_count} tokens"]},
    }


def on_cpu(path: Path, seconds: float) -> Record:
    return _time_engine(path, seconds, litert_lm.Backend.CPU(), "the CPU")


def on_gpu(path: Path, seconds: float) -> Record:
    return _time_engine(path, seconds, litert_lm.Backend.GPU(), "WebGPU")


def on_litejet(path: Path, seconds: float, options: dict[str, str]) -> Record:
    """LiteRT-LM chooses the precision, and keeps the delegate, so only the log tells of it."""
    options = options | {"log": "info"}
    os.environ["LITEJET_OPTIONS"] = ";".join(f"{key}={value}" for key, value in options.items())
    litejet.use_in_litert_lm()
    record = _time_engine(path, seconds, litert_lm.Backend.GPU(), "Litejet")
    log = logged()
    if not re.search("(built|loaded) a plan", log):
        raise RuntimeError("LiteRT-LM did not run Litejet")
    record["report"]["device"] = re.findall("running on (.*)", log)[-1]
    record["report"]["notes"] += re.findall("litejet warning: (.*)", log)
    return record
