"""Embeddings for frameworks and interventions: from a provider, or by default from a small model on this machine."""

import asyncio
import os
from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from lab.core.errors import BadInput
from lab.core.paths import cache_dir, cached

NAME = "all-MiniLM-L6-v2"
Vector = list[float]

_REPO = f"Xenova/{NAME}"
_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
# Not the quantised file, whose vectors change with the batch.
_FILES = ("onnx/model.onnx", "tokenizer.json")
_LONGEST = 256  # tokens, as the model was published


def ensure_weights(say: Callable[[str], None] = lambda _: None) -> Path:
    def fill(folder: Path) -> None:
        os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"  # read when the package is imported
        from huggingface_hub import hf_hub_download

        say(f"Downloading {_REPO} (90 MB, once)")
        try:
            for name in _FILES:
                hf_hub_download(_REPO, name, revision=_REVISION, local_dir=folder, token=False)
        except Exception as error:  # the hub's errors and its HTTP client's share no narrower base
            raise BadInput(
                f"Could not download {_REPO}: {error}\nCheck the connection to the Hugging Face Hub (HF_ENDPOINT names "
                "a mirror), or name a provider's model with --embeddings."
            ) from None

    return cached(cache_dir() / "models" / f"{NAME}-{_REVISION[:8]}", fill)


@cache
def _model() -> tuple[Any, Any]:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime
    from tokenizers import Tokenizer

    weights, words = (str(ensure_weights() / name) for name in _FILES)
    tokenizer = Tokenizer.from_file(words)
    tokenizer.no_padding()
    tokenizer.enable_truncation(_LONGEST)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return tokenizer, onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])


@lru_cache(maxsize=4096)
def _vector(text: str) -> tuple[float, ...]:
    """One text at a time, so that a vector never depends on what came with it."""
    import numpy as np

    tokenizer, session = _model()
    ids = np.array([tokenizer.encode(text.encode(errors="replace").decode()).ids], dtype=np.int64)
    inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
    pooled = session.run(None, inputs)[0][0].mean(axis=0)
    return tuple((pooled / np.linalg.norm(pooled)).tolist())


async def embed_here(texts: Sequence[str]) -> list[Vector]:
    return await asyncio.to_thread(lambda: [list(_vector(text)) for text in texts])
