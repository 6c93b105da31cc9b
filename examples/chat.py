"""Chats with a language model from Hugging Face, in LiteRT-LM, on Litejet.

The first run exports the model, which takes a few minutes. See docs/language-models.md.
"""

import argparse
import importlib.util
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import litejet

EXPORT_FLAGS = (
    "--cache_length=1024",
    "--prefill_lengths=128",
    "--use_jinja_template=False",  # LiteRT-LM fails on templates that take messages for strings
    "--quantization_recipe=dynamic_wi8_afp32",
)


def export(model: str, path: Path) -> None:
    if importlib.util.find_spec("litert_torch") is None:
        raise RuntimeError("exporting needs litert-torch; see docs/language-models.md")
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        exporter = Path(sys.executable).with_name("litert-torch")
        environment = {**os.environ, "USE_HUB_KERNELS": "0"}
        command = [str(exporter), "export_hf", model, folder, *EXPORT_FLAGS]
        subprocess.run(command, env=environment, stdout=sys.stderr, check=True)
        Path(folder, "model.litertlm").replace(path)


def chat(path: Path, most_tokens: int) -> None:
    import litert_lm

    litert_lm.set_min_log_severity(litert_lm.LogSeverity.ERROR)
    with (
        litert_lm.Engine(str(path), litert_lm.Backend.GPU()) as engine,
        engine.create_conversation(max_output_tokens=most_tokens) as conversation,
    ):
        print("Type a message. Ctrl-D ends the chat.", file=sys.stderr)
        for line in filter(None, map(str.strip, sys.stdin)):
            for piece in conversation.send_message_async(line):
                print(piece["content"][0]["text"], end="", flush=True)
            print("\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add(
        "model",
        nargs="?",
        default="HuggingFaceTB/SmolLM2-135M-Instruct",
        help="its name on Hugging Face, or a .litertlm file",
    )
    add("--folder", type=Path, default=Path("build/chat"), help="where exports are kept")
    add("--tokens", type=int, default=256, help="the most in one answer")
    arguments = parser.parse_args()
    try:
        litejet.use_in_litert_lm()
        path = Path(arguments.model)
        if path.suffix != ".litertlm":
            path = arguments.folder / f"{arguments.model.replace('/', '--')}.litertlm"
            if not path.exists():
                export(arguments.model, path)
        chat(path, arguments.tokens)
    except (ImportError, OSError, RuntimeError, ValueError, subprocess.SubprocessError) as error:
        sys.exit(f"chat: {error}")


if __name__ == "__main__":
    main()
