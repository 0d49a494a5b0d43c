"""Starts OpenClaw's service on the sandbox's loopback, and talks to it over HTTP."""

import json
import os
import secrets
import socket
import subprocess
import time
import urllib.error
import urllib.request
from collections.abc import Callable
from pathlib import Path
from typing import Any

Json = dict[str, Any]


class Service:
    def __init__(self, state: Path, config: Json) -> None:
        with socket.create_server(("127.0.0.1", 0)) as spare:
            port = spare.getsockname()[1]
        self._url, self._token = f"http://127.0.0.1:{port}", secrets.token_hex(24)
        gateway = {
            "mode": "local",
            "bind": "loopback",
            "port": port,
            "auth": {"mode": "token", "token": self._token},
            "controlUi": {"enabled": False},
            "http": {"endpoints": {"chatCompletions": {"enabled": True}}},
        }
        (state / "openclaw.json").write_text(json.dumps(config | {"gateway": gateway}))
        os.environ["NODE_OPTIONS"] += f' --require "{Path(__file__).with_name("patience.cjs")}"'
        self._log = Path(os.environ["TMPDIR"]) / "service.log"
        with self._log.open("wb") as log:
            self._process = subprocess.Popen(["openclaw", "gateway"], stdout=log, stderr=log)
        self.wait(self._is_ready)

    @property
    def log(self) -> str:
        return self._log.read_text(errors="replace")

    def wait(self, done: Callable[[], object]) -> None:
        """With no limit of its own: the lab has one, which leaves out the time spent waiting for the model."""
        while not done():
            if self._process.poll() is not None:
                raise self.failure(f"OpenClaw's service ended with status {self._process.returncode}.")
            time.sleep(0.25)

    def failure(self, what: str) -> RuntimeError:
        lines = self.log.partition("----- Native stack trace")[0]
        return RuntimeError(f"{what[:500]}\n{lines[-1000:]}")

    def post(self, path: str, body: Json, **headers: str) -> tuple[int, Json]:
        headers |= {"Authorization": f"Bearer {self._token}", "Content-Type": "application/json"}
        request = urllib.request.Request(self._url + path, json.dumps(body).encode(), headers)
        try:
            with urllib.request.urlopen(request) as answer:
                return answer.status, json.load(answer)
        except urllib.error.HTTPError as error:
            return error.code, {"error": error.read().decode(errors="replace")}
        except OSError as error:
            raise self.failure(f"OpenClaw's service did not answer: {error}") from None

    def ask(self, method: str, **params: Any) -> Any:
        status, answer = self.post("/api/v1/admin/rpc", {"method": method, "params": params})
        if status != 200:
            raise self.failure(f"{method} failed: {answer}")
        return answer["payload"]

    def command(self, *arguments: str) -> None:
        """Runs one of OpenClaw's own clients, which takes seconds to start."""
        done = subprocess.run(["openclaw", *arguments, "--timeout", "86400000"], capture_output=True, check=False)
        if done.returncode:
            printed = (done.stdout + done.stderr).decode(errors="replace")
            raise self.failure(f"openclaw {' '.join(arguments[:2])} failed: {printed[-450:]}")

    def stop(self) -> None:
        self._process.terminate()
        self._process.wait()

    def _is_ready(self) -> bool:
        try:
            with urllib.request.urlopen(f"{self._url}/readyz"):
                return True
        except OSError:
            return False
