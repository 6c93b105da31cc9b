"""Exports SmolLM2 with litert-torch. Runs in the converter's venv.

Beside OUTPUT.tflite it writes OUTPUT.litertlm, and OUTPUT.json with the tokens of three prompts.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import transformers

REPOSITORY = "HuggingFaceTB/SmolLM2-135M-Instruct"
FLAGS = ("--cache_length=1024", "--prefill_lengths=128", "--quantization_recipe=dynamic_wi8_afp32")
FLAGS += ("--use_jinja_template=False",)
EXPORTS = {"smollm2_plain": (), "smollm2_composites": ("--apply_gpu_composites=True",)}
QUESTIONS = (
    "Explain why the sky is blue.",
    "Write a Python function that returns the nth Fibonacci number.",
    "Tell a story about a lighthouse keeper who finds a map in a bottle.",
)


def prompts():
    tokenizer = transformers.AutoTokenizer.from_pretrained(REPOSITORY)
    chats = [[{"role": "user", "content": question}] for question in QUESTIONS]
    return tokenizer.apply_chat_template(chats, add_generation_prompt=True)["input_ids"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("export", choices=EXPORTS)
    parser.add_argument("output", type=Path)
    arguments = parser.parse_args()

    output = arguments.output
    output.with_suffix(".json").write_text(json.dumps(prompts()))
    with tempfile.TemporaryDirectory(dir=output.parent) as folder:
        command = [Path(sys.executable).with_name("litert-torch"), "export_hf", REPOSITORY, folder]
        command += [*FLAGS, *EXPORTS[arguments.export], "--keep_temporary_files=True"]
        subprocess.run(command, env={**os.environ, "USE_HUB_KERNELS": "0"}, check=True)
        Path(folder, "model.litertlm").replace(output.with_suffix(".litertlm"))
        Path(folder, "model_quantized.tflite").replace(output)


if __name__ == "__main__":
    main()
