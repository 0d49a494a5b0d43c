"""The list of models. OpenAI's clients and Anthropic's ask at one path, so it has the fields of both."""

from lab.gateway.models import Model
from lab.gateway.protocols.wire import as_json
from lab.sandbox.pipe import HttpReply


def models(model: Model, whole: bool) -> HttpReply:
    """The run's model answers to every name, so it is also the entry for any one of them."""
    name, settings = model.name, model.settings
    entry = {"id": name, "object": "model", "created": 0, "owned_by": model.provider}
    entry |= {"type": "model", "display_name": name, "created_at": "1970-01-01T00:00:00Z", "lifecycle": "active"}
    entry |= {"max_input_tokens": settings.context, "max_tokens": settings.max_tokens}
    listed = {"object": "list", "data": [entry], "has_more": False, "first_id": name, "last_id": name}
    return as_json(listed if whole else entry)
