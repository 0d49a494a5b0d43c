"""What a model's name means: its address, key, settings and prices."""

from lab.gateway.models.model import LITELLM_ENV, LOCAL, Model, ModelSettings, resolve

__all__ = ["LITELLM_ENV", "LOCAL", "Model", "ModelSettings", "resolve"]
