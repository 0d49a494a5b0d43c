"""The provider's side: sends a call through LiteLLM, and reads the reply or the failure into one form."""

from lab.gateway.provider.client import Provider, load_litellm

__all__ = ["Provider", "load_litellm"]
