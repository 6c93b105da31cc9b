"""Turns the names on the command line into model files."""

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from bench.inputs import TEST_DATA
from bench.networks import CLASSIFIERS, DECODERS, GENERATED, network_path

PUBLIC_MODELS = TEST_DATA / "models"
# With the classifiers, these are the float models by whose geometric mean speed is judged.
NINE = "nine"
_PUBLIC_SIX = (
    "blazeface_short_range_f16",
    "palm_detection_lite_f16",
    "blazepose_landmark_lite_f16",
    "hand_landmark_full_f16",
    "deeplabv3_257_f32",
    "magenta_style_transfer_f16",
)
NAMES = (*GENERATED, NINE, *DECODERS)


def model_files(models: Sequence[str], batch: int) -> Iterator[tuple[str, Path]]:
    """Each model's name and file."""
    for model in models:
        if model in GENERATED:
            yield model, network_path(model, batch)
        elif model == NINE:
            yield from model_files(list(CLASSIFIERS), batch)
            for name in _PUBLIC_SIX:
                if (path := PUBLIC_MODELS / f"{name}.tflite").exists():
                    yield name, path
                else:
                    print(f"{name} is skipped: it is not in LITEJET_TEST_DATA", file=sys.stderr)
        else:
            yield Path(model).stem, Path(model)
