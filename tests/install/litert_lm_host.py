"""Packs a decoder as a .litertlm file, and runs it in LiteRT-LM, where Litejet is the GPU.

It prints the tokens decoded, and the log probabilities of as many from the start of the prompt.
Arguments: the decoder, a folder to work in, the back end, the activations' type, how many tokens to
decode, and the prompt's tokens.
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


def main(decoder, folder, backend, activations, count, start_token, *prompt):
    path = pack(decoder, Path(folder), start_token)
    litejet.use_in_litert_lm()
    floats = litert_lm.ActivationDataType[activations]
    greedy = litert_lm.SamplerConfig(top_k=1)
    options = {
        "apply_prompt_template": False,
        "sampler_config": greedy,
        "max_output_tokens": int(count),
    }
    with litert_lm.Engine(
        path, getattr(litert_lm.Backend, backend)(), activation_data_type=floats
    ) as engine:
        with engine.create_session(**options) as session:
            session.run_prefill([" ".join(prompt)])
            tokens = [int(response.texts[0]) for response in session.run_decode_async()]
        with engine.create_session(**options) as session:
            session.run_prefill([" ".join(prompt)])
            scores = session.run_text_scoring([" ".join(prompt[: int(count)])]).token_scores[0]
    print(json.dumps({"tokens": tokens, "scores": scores}))


if __name__ == "__main__":
    main(*sys.argv[1:])
