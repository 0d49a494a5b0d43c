"""The lab: measures whether an agent's memory helps. Its public surface is the `lab` command, and these names."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from lab.api import Run, ablate, load
    from lab.core.errors import BadInput

__all__ = ["BadInput", "Run", "ablate", "load"]


def __getattr__(name: str) -> Any:
    """Every command imports this package, and only a notebook needs pandas."""
    if name not in __all__:
        raise AttributeError(f"module 'lab' has no attribute {name!r}")
    return getattr(import_module("lab.core.errors" if name == "BadInput" else "lab.api"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
