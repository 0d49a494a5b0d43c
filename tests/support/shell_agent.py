"""A coding agent at its smallest: one shell tool, and AGENTS.md in its prompt. Its manifest is `MANIFEST`."""

import json
import subprocess
import sys
import urllib.request
from pathlib import Path

MANIFEST = """
format: 1
name: shell-agent
version: "1"
workspace: {state: [AGENTS.md, notes]}
command:
  turn: [python3, "{framework}/agent.py", "{base_url}", "{workspace}"]
  records:
    memory: {files: workspace/AGENTS.md, each: line, new: workspace/AGENTS.md}
"""
SHELL = {"name": "shell", "parameters": {"type": "object", "properties": {"command": {"type": "string"}}}}


def install(folder):
    folder.mkdir()
    (folder / "framework.yaml").write_text(MANIFEST)
    (folder / "agent.py").write_bytes(Path(__file__).read_bytes())
    return str(folder)


def main(url, workspace):
    notes = Path(workspace, "AGENTS.md")
    messages = [
        {"role": "system", "content": f"Project notes:\n{notes.read_text() if notes.exists() else ''}"},
        {"role": "user", "content": sys.stdin.read()},
    ]
    while True:
        body = {"model": "any", "messages": messages, "tools": [{"type": "function", "function": SHELL}]}
        with urllib.request.urlopen(f"{url}/chat/completions", json.dumps(body).encode()) as response:
            messages.append(reply := json.load(response)["choices"][0]["message"])
        if not reply.get("tool_calls"):
            return reply["content"]
        for call in reply["tool_calls"]:
            command = json.loads(call["function"]["arguments"])["command"]
            done = subprocess.run(command, shell=True, capture_output=True, text=True, check=False)
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": done.stdout + done.stderr})


if __name__ == "__main__":
    print(main(*sys.argv[1:]))
