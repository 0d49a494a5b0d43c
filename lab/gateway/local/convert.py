"""Turns a SmolLM2 checkpoint (Llama layout, one bfloat16 safetensors file) into GGUF, without torch."""

import json
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import gguf
import numpy as np
from gguf import GGMLQuantizationType as Encoding
from numpy.typing import NDArray


@dataclass(frozen=True)
class _Tensor:
    name: str
    shape: tuple[int, ...]
    offset: int


def convert(checkpoint: Path, target: Path, quantisation: str) -> None:
    """Holds one tensor in memory at a time. Raises ValueError for a checkpoint of another kind."""
    config = _read_json(checkpoint / "config.json")
    if config.get("model_type") != "llama":
        raise ValueError(f"the model type is {config.get('model_type')!r}, not 'llama'")
    gguf_names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    writer = gguf.GGUFWriter(target, "llama")
    _describe_model(writer, config)
    _describe_tokenizer(writer, config, checkpoint)

    with (checkpoint / "model.safetensors").open("rb") as source:
        tensors = _list_tensors(source)
        for tensor in tensors:
            name = gguf_names.get_name(tensor.name, try_suffixes=(".weight",))
            if name is None:
                raise ValueError(f"{tensor.name} is not a Llama tensor")
            encoding = _encoding(tensor, quantisation)
            byte_shape = gguf.quant_shape_to_byte_shape(tensor.shape, encoding)
            writer.add_tensor_info(name, byte_shape, np.dtype(np.uint8), math.prod(byte_shape), encoding)
        try:
            writer.write_header_to_file()
            writer.write_kv_data_to_file()
            writer.write_ti_data_to_file()
            for tensor in tensors:
                values = _load(source, tensor)
                if tensor.name.endswith("q_proj.weight"):
                    values = _interleave_rotary_halves(values, config["num_attention_heads"])
                elif tensor.name.endswith("k_proj.weight"):
                    values = _interleave_rotary_halves(values, config["num_key_value_heads"])
                writer.write_tensor_data(gguf.quantize(values, _encoding(tensor, quantisation)))
        finally:
            writer.close()


def _read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def _describe_model(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])
    writer.add_rope_freq_base(config["rope_theta"])


def _describe_tokenizer(writer: gguf.GGUFWriter, config: dict[str, Any], checkpoint: Path) -> None:
    tokenizer = _read_json(checkpoint / "tokenizer.json")
    by_id = {number: token for token, number in tokenizer["model"]["vocab"].items()}
    kinds = [gguf.TokenType.NORMAL] * len(by_id)
    for added in tokenizer["added_tokens"]:
        kinds[added["id"]] = gguf.TokenType.CONTROL
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list([by_id[number] for number in range(len(by_id))])
    writer.add_token_types(kinds)
    # Newer tokenizer files give a merge as a pair, older ones as one string.
    writer.add_token_merges([" ".join(m) if isinstance(m, list) else m for m in tokenizer["model"]["merges"]])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)  # the chat template writes it
    writer.add_chat_template(_read_json(checkpoint / "tokenizer_config.json")["chat_template"])


def _list_tensors(source: BinaryIO) -> list[_Tensor]:
    """A safetensors file is an 8-byte length, a JSON header of that length, and the data."""
    header = json.loads(source.read(int.from_bytes(source.read(8), "little")))
    tensors = []
    for name, entry in header.items():
        if name == "__metadata__":
            continue
        if entry["dtype"] != "BF16":
            raise ValueError(f"{name} is {entry['dtype']}, not BF16")
        tensors.append(_Tensor(name, tuple(entry["shape"]), source.tell() + entry["data_offsets"][0]))
    return sorted(tensors, key=lambda tensor: tensor.offset)


def _load(source: BinaryIO, tensor: _Tensor) -> NDArray[np.float32]:
    source.seek(tensor.offset)
    halves = np.frombuffer(source.read(2 * math.prod(tensor.shape)), dtype="<u2")
    # A bfloat16 is the upper half of a float32.
    bits: NDArray[np.uint32] = np.left_shift(halves, 16, dtype=np.uint32)
    return bits.view(np.float32).reshape(tensor.shape)


def _encoding(tensor: _Tensor, quantisation: str) -> Encoding:
    if len(tensor.shape) == 1:
        return Encoding.F32
    # The embeddings double as the output layer, which suffers most from four bits.
    return Encoding.Q8_0 if "embed_tokens" in tensor.name else Encoding[quantisation]


def _interleave_rotary_halves(weights: NDArray[np.float32], heads: int) -> NDArray[np.float32]:
    """The checkpoint rotates row i of a head with row i + half; llama.cpp rotates neighbouring rows."""
    rows = np.arange(len(weights)).reshape(heads, 2, -1)
    return weights[rows.transpose(0, 2, 1).ravel()]
