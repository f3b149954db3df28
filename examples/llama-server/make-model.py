"""make-model.py FOLDER: writes F16.gguf and its tokenizer, from the first two layers of SmolLM2-135M-Instruct.

Such a model talks nonsense, but is small enough to serve on one core. With a GGUF of your own you need none of this.
"""

import json
import sys
from pathlib import Path

import gguf
import numpy as np
from huggingface_hub import snapshot_download
from numpy.typing import NDArray
from safetensors import deserialize

LAYERS = 2


def describe_model(writer: gguf.GGUFWriter, config: dict[str, int]) -> None:
    writer.add_block_count(LAYERS)
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])


def add_tokenizer(writer: gguf.GGUFWriter, folder: Path) -> None:
    tokenizer = json.loads((folder / "tokenizer.json").read_text(encoding="utf-8"))
    numbers = tokenizer["model"]["vocab"]
    special = {token["content"] for token in tokenizer["added_tokens"]}
    tokens = sorted(numbers, key=numbers.get)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens])
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer, quiet=True)


def from_bfloat16(data: bytes, shape: list[int]) -> NDArray[np.float32]:
    return (np.frombuffer(data, np.uint16).astype(np.uint32) << 16).view(np.float32).reshape(shape)


def add_weights(writer: gguf.GGUFWriter, folder: Path) -> None:
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, LAYERS)
    tensors = deserialize((folder / "model.safetensors").read_bytes())  # type: ignore[no-untyped-call, unused-ignore]
    for name, tensor in tensors:
        if known := names.get_name(name, try_suffixes=[".weight"]):
            values = from_bfloat16(tensor["data"], tensor["shape"])
            writer.add_tensor(known, values if values.ndim == 1 else values.astype(np.float16))


def main() -> None:
    folder = Path(sys.argv[1])
    snapshot_download(
        "HuggingFaceTB/SmolLM2-135M-Instruct",
        local_dir=folder,
        allow_patterns=["config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"],
    )
    writer = gguf.GGUFWriter(folder / "F16.gguf", "llama")
    describe_model(writer, json.loads((folder / "config.json").read_text(encoding="utf-8")))
    add_tokenizer(writer, folder)
    add_weights(writer, folder)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    (folder / "model.safetensors").unlink()


if __name__ == "__main__":
    main()
