"""Fixes what a framework adds to a user's message by chance or by the clock, as its manifest says."""

import json
import re
from datetime import datetime


def steadied(body: str, volatile: dict[str, str], now: datetime) -> str:
    if not volatile:
        return body

    def steady(text: str) -> str:
        for pattern, fixed in volatile.items():
            text = re.sub(pattern, now.strftime(fixed).replace("\\", r"\\"), text)
        return text

    try:
        request = json.loads(body)
        for message in (message for message in request["messages"] if message["role"] == "user"):
            if isinstance(content := message["content"], str):
                message["content"] = steady(content)
            else:
                message["content"] = [part | {"text": steady(part["text"])} for part in content]
    except (ValueError, LookupError, TypeError):
        return body  # the gateway says what is wrong with it
    return json.dumps(request, ensure_ascii=False)
