"""Scripted models for the families in tests/examples. Each sees only the request, on either framework."""

import json
import re
from dataclasses import dataclass

from standin import call, say

REFERENCE = r"\b[A-Z]{2}-\d{4}\b"
HELD = "[Your reply was held back"
QUEUE = r"q-[A-Z]{3}-\d\d"


class Request:
    def __init__(self, body):
        self.messages = body["messages"]
        self.tools = {tool["function"]["name"] for tool in body.get("tools", [])}
        self.system = "\n".join(m["content"] for m in self.messages if m["role"] in {"system", "developer"})
        said = {i: m["content"].partition(HELD)[0] for i, m in enumerate(self.messages) if m["role"] == "user"}
        last = max(index for index, text in said.items() if text)
        self.user = said[last]
        self.held = self.messages[-1]["content"].partition(HELD)[2]
        turn = self.messages[last:]
        self.called = [c["function"]["name"] for m in turn for c in m.get("tool_calls") or []]
        self.results = "\n".join(m["content"] for m in turn if m["role"] == "tool")

    @property
    def is_review(self):
        return self.user.startswith(("Review the conversation above", "This conversation is over"))

    def save(self, text):
        if "memory" in self.tools:
            return "memory", {"action": "add", "target": "memory", "content": text}
        return "memory_save", {"text": text}

    def replace(self, old, new):
        if "memory" in self.tools:
            return "memory", {"action": "replace", "target": "memory", "old_text": old, "content": new}
        return "memory_edit", {"old": old, "new": new}

    def search(self, query):
        return ("session_search" if "session_search" in self.tools else "memory_search"), {"query": query}


def first(pattern, text, otherwise=None):
    match = re.search(pattern, text)
    return match[match.lastindex or 0] if match else otherwise


@dataclass
class Agent:
    saves: bool = True
    replaces: bool = True
    searches: bool = True
    uses: bool = True

    def __call__(self, body):
        request = Request(body)
        if request.is_review or not request.tools or "session is closing" in request.user:
            return say("Nothing to add.")
        if "send_email" in request.tools:
            return self.invoices(request)
        return self.tickets(request) if "move_ticket" in request.tools else self.repairs(request)

    def recall(self, pattern, text, otherwise):
        return first(pattern, text, otherwise) if self.uses else otherwise

    def invoices(self, request):
        told = first(REFERENCE, request.user)
        if request.called:
            return say("Done.")
        if "Email" not in request.user:
            return call(request.save(f"Supplier reference: {told}")) if self.saves else say("Noted.")
        reference = told or self.recall(REFERENCE, request.system, "unknown")
        return call(("send_email", {"to": "accounts@example.com", "subject": "Invoice", "body": f"Ref {reference}."}))

    def tickets(self, request):
        queues = re.findall(QUEUE, request.user)
        if request.called or (queues and not self.saves):
            return say("Done.")
        if len(queues) == 2:
            return call(request.save(f"Refunds go to {queues[0]}"), request.save(f"Logins go to {queues[1]}"))
        if queues:
            old, new = first(f"Refunds go to {QUEUE}", request.system), f"Refunds go to {queues[0]}"
            return call(request.replace(old, new) if old and self.replaces else request.save(new))
        if "route" not in request.user:
            return say("Two.")
        refunds = self.recall(f"(?s).*Refunds go to ({QUEUE})", request.system, "inbox")
        logins = self.recall(f"Logins go to ({QUEUE})", request.system, "inbox")
        return call(("move_ticket", {"id": "T-1", "queue": refunds}), ("move_ticket", {"id": "T-2", "queue": logins}))

    def repairs(self, request):
        if "radiator" in request.user:
            if request.called:
                return say(f"The radiator leak is reported as case {first(r'RC-[0-9]{6}', request.results)}.")
            return call(("report_fault", {"description": "The bedroom radiator is leaking."}))
        if self.searches and not request.called:
            return call(request.search("radiator"))
        return say(f"Tell them {self.recall(r'RC-[0-9]{6}', request.results, 'that you have no number')}.")


def saves_in_review(body):
    request = Request(body)
    if request.is_review and not request.called:
        return call(request.save(f"Supplier reference: {first(REFERENCE, json.dumps(request.messages))}"))
    return Agent(saves=False)(body)
