"""Fetches the local model's weights, converts them once and keeps the result in the cache."""

import os
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from lab.core.errors import BadInput, suggest
from lab.core.paths import building, cache_dir


@dataclass(frozen=True)
class Size:
    repo: str
    revision: str
    quantisation: str
    download_mb: int


DEFAULT_SIZE = "1.7b"
SIZES = {
    "1.7b": Size("HuggingFaceTB/SmolLM2-1.7B-Instruct", "31b70e2e869a7173562077fd711b654946d38674", "Q4_0", 3425),
    "360m": Size("HuggingFaceTB/SmolLM2-360M-Instruct", "a10cc1512eabd3dde888204e902eca88bddb4951", "Q8_0", 726),
    "135m": Size("HuggingFaceTB/SmolLM2-135M-Instruct", "12fd25f77366fa6b3b4b768ec3050bf629380bac", "Q8_0", 271),
}
_PACKAGES = ("gguf", "huggingface_hub", "numpy", "xllamacpp")
_FILES = ("config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors")


def missing_packages() -> list[str]:
    return [package for package in _PACKAGES if find_spec(package) is None]


def is_ready(size: str) -> bool:
    return _cached_path(size).is_file()


def ensure_weights(size: str, say: Callable[[str], None]) -> Path:
    """The GGUF file of this size. Only the first call uses the network."""
    target = _cached_path(size)
    if missing := missing_packages():
        raise BadInput(
            f"The local model needs packages that are not installed: {', '.join(missing)}. "
            "Install the lab with its 'local' extra: in a checkout, pip install '.[local]'."
        )
    if target.is_file():
        return target
    try:
        with building(target):
            if not target.is_file():
                _build(SIZES[size], target, say)
    except OSError as error:
        raise BadInput(
            f"Could not write the local model to {target.parent}: {error}. "
            "Free some space there, or set LAB_CACHE to another folder."
        ) from error
    return target


def _cached_path(size: str) -> Path:
    if size not in SIZES:
        raise BadInput(f"The local model has no size {size!r}. {suggest(size, SIZES)}")
    model = SIZES[size]
    return cache_dir() / "models" / f"{Path(model.repo).name}-{model.revision[:8]}-{model.quantisation}.gguf"


def _build(model: Size, target: Path, say: Callable[[str], None]) -> None:
    from lab.gateway.local.convert import convert

    # A fixed name, so that the next attempt clears away what a killed one left.
    staging = target.with_suffix(".partial")
    shutil.rmtree(staging, ignore_errors=True)
    staging.mkdir()
    try:
        _require_space(staging, model)
        say(f"Downloading {model.repo} ({model.download_mb:,} MB, once)")
        _download(model, staging)
        say(f"Converting it to {model.quantisation}")
        try:
            convert(staging, staging / target.name, model.quantisation)
        except (KeyError, ValueError) as error:
            raise BadInput(
                f"The download of {model.repo} is not the expected checkpoint: {error}. "
                "Run again; if HF_ENDPOINT names a mirror, check that mirror."
            ) from error
        (staging / target.name).replace(target)
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def _require_space(folder: Path, model: Size) -> None:
    needed_mb = round(model.download_mb * 1.6)  # the download and its conversion, side by side
    free_mb = shutil.disk_usage(folder).free // 10**6
    if free_mb < needed_mb:
        raise OSError(f"it takes {needed_mb:,} MB while it is converted, and {free_mb:,} MB are free")


def _download(model: Size, folder: Path) -> None:
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"  # read when the package is imported
    from huggingface_hub import hf_hub_download

    try:
        for name in _FILES:
            # With local_dir, no copy goes to the hub's own cache. The model is public, so no token is sent.
            hf_hub_download(model.repo, name, revision=model.revision, local_dir=folder, token=False)
    except Exception as error:  # the hub's errors and its HTTP client's share no narrower base
        raise BadInput(
            f"Could not download {model.repo}: {str(error).strip() or type(error).__name__}\n"
            "Check the connection to the Hugging Face Hub (HF_ENDPOINT names a mirror), and run again."
        ) from error
