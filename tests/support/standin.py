"""A provider on loopback. Its scripted model is a function of the request and of nothing else."""

import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from lab.gateway.access import GREETING


@dataclass
class Http:
    """What a script returns in place of a message, to answer with any status and body."""

    status: int
    body: object = field(default_factory=lambda: {"error": {"message": "scripted failure"}})
    headers: dict = field(default_factory=dict)


@dataclass
class Drop:
    """What a script returns to close the connection: at once, or part of the way through a reply."""

    after: str = ""


@dataclass
class Seen:
    path: str
    headers: dict
    body: dict


def say(text):
    return {"role": "assistant", "content": text}


def call(*calls):
    """Each call is a name and its arguments."""
    functions = [{"name": name, "arguments": json.dumps(arguments)} for name, arguments in calls]
    return {
        "role": "assistant",
        "content": None,
        "tool_calls": [{"type": "function", "function": f} for f in functions],
    }


def completion(request, message):
    message = json.loads(json.dumps(message))
    for index, tool_call in enumerate(message.get("tool_calls", [])):
        tool_call["id"] = f"call_{len(request['messages'])}_{index}"
    finish = message.pop("finish_reason", "tool_calls" if "tool_calls" in message else "stop")
    return {
        "id": "scripted",
        "object": "chat.completion",
        "created": 1,
        "model": request["model"],
        "choices": [{"index": 0, "message": message, "finish_reason": finish}],
        "usage": {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110},
    }


class StandIn(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, script):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script = script
        self.seen = []
        self.greetings = []
        """The calls with which a run checks its models before it starts. No script sees them."""
        self.url = f"http://127.0.0.1:{self.server_port}/v1"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    @property
    def requests(self):
        return [seen.body for seen in self.seen]

    def refusal(self, seen):
        """What a strict provider answers before its model sees the request."""

    def completion(self, request, message):
        return completion(request, message)

    def listing(self, headers):
        return Http(404, "404 page not found")

    def answer(self, seen):
        if seen.body.get("messages") == [{"role": "user", "content": GREETING}]:
            self.greetings.append(seen)
            usage = {"prompt_tokens": 9, "completion_tokens": 1}
            return self.refusal(seen) or Http(200, completion(seen.body, say("OK")) | {"usage": usage})
        self.seen.append(seen)
        answer = self.refusal(seen) or self.script(seen.body)
        return answer if isinstance(answer, Http | Drop) else Http(200, self.completion(seen.body, answer))


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self._send(self.server.listing({k.lower(): v for k, v in self.headers.items()}))

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self._send(self.server.answer(Seen(self.path, {k.lower(): v for k, v in self.headers.items()}, request)))

    def _send(self, answer):
        if isinstance(answer, Drop):
            self.wfile.write(answer.after.encode())
            return
        body = answer.body.encode() if isinstance(answer.body, str) else json.dumps(answer.body).encode()
        try:
            self.send_response(answer.status)
            for name, value in {
                "Content-Type": "application/json",
                "Content-Length": len(body),
                **answer.headers,
            }.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(body)
        except ConnectionError:
            pass  # the lab has ended the episode

    def log_message(self, *_):
        pass
