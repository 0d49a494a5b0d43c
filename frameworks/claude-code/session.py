"""One session of Claude Code: a single process, which takes turns and reports on them as lines of JSON."""

import json
import math
import subprocess
from contextlib import suppress
from typing import Any

Json = dict[str, Any]


class Session:
    def __init__(self, arguments: list[str], env: dict[str, str]) -> None:
        formats = ["--input-format=stream-json", "--output-format=stream-json", "--verbose"]
        # It is a native program, which dates its prompt and its memories by the system's clock. Python and Node
        # have the episode's date already.
        clock = ["faketime", "-m", "--exclude-monotonic", "-f", f"{math.ceil(float(env['LAB_CLOCK_OFFSET'])):+}"]
        env = env | {"FAKETIME_ONLY_CMDS": "claude,date", "NO_FAKE_STAT": "1"}
        command = [*clock, "claude", "--print", *formats, *arguments]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=env)
        assert self._process.stdin and self._process.stdout
        self._input, self._output = self._process.stdin, self._process.stdout

    def turn(self, text: str) -> list[Json]:
        """Its events, of which the last is the result."""
        line = json.dumps({"type": "user", "message": {"role": "user", "content": text}})
        with suppress(BrokenPipeError):
            self._input.write(f"{line}\n".encode())
            self._input.flush()
        events = []
        for event in map(json.loads, self._output):
            events.append(event)
            if event["type"] == "result":
                return events
        raise RuntimeError(f"Claude Code exited with status {self._process.wait()} before it had answered.")

    def close(self) -> None:
        """At the end of its input it finishes its work, writes its transcript and exits."""
        self._input.close()
        self._output.read()
        self._process.wait()  # its status only repeats that of the last turn
