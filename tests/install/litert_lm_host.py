"""Packs a decoder as a .litertlm file, and prints the tokens that LiteRT-LM decodes on Litejet.

Arguments: the decoder, a folder to work in, how many tokens to decode, and the prompt's tokens.
"""

import json
import sys
from pathlib import Path

import litejet
import litert_lm
from litert_lm_builder import litertlm_builder

VOCABULARY = 512


def pack(decoder, folder, start_token):
    """A token's text is its number."""
    words = {str(token): token for token in range(VOCABULARY)}
    tokenizer = {
        "pre_tokenizer": {"type": "WhitespaceSplit"},
        "decoder": {"type": "WordPiece", "prefix": "##", "cleanup": False},
        "model": {"type": "WordLevel", "vocab": words, "unk_token": "0"},
    }
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    (folder / "metadata.pbtext").write_text(
        f"start_token {{ token_ids {{ ids: {start_token} }} }}"
        "stop_tokens { token_ids { ids: 0 } } max_num_tokens: 64"
    )
    builder = litertlm_builder.LitertLmFileBuilder()
    builder.add_llm_metadata(str(folder / "metadata.pbtext"))
    builder.add_hf_tokenizer(str(folder / "tokenizer.json"))
    builder.add_tflite_model(decoder, litertlm_builder.TfLiteModelType.PREFILL_DECODE)
    with (folder / "model.litertlm").open("wb") as file:
        builder.build(file)
    return file.name


def main(decoder, folder, count, start_token, *prompt):
    path = pack(decoder, Path(folder), start_token)
    litejet.use_in_litert_lm()
    exact = litert_lm.ActivationDataType.FLOAT32
    with (
        litert_lm.Engine(path, litert_lm.Backend.GPU(), activation_data_type=exact) as engine,
        engine.create_session(
            apply_prompt_template=False,
            sampler_config=litert_lm.SamplerConfig(top_k=1),
            max_output_tokens=int(count),
        ) as session,
    ):
        session.run_prefill([" ".join(prompt)])
        words = [response.texts[0] for response in session.run_decode_async()]
    print(json.dumps(list(map(int, words))))


if __name__ == "__main__":
    main(*sys.argv[1:])
