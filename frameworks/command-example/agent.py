"""A small agent that knows nothing of the lab: it takes an OpenAI base URL and an MCP server from its config.

agent.py FOLDER chat SESSION     answers the message on its standard input
agent.py FOLDER close SESSION    files the session away, for later searches
"""

import json
import subprocess
import sys
import urllib.request
from datetime import date
from pathlib import Path
from typing import Any

Json = dict[str, Any]

OWN_TOOLS = {
    "memory_save": ("Keep a note for later sessions.", ["text"]),
    "memory_edit": ("Replace a passage of your notes. An empty replacement deletes it.", ["old", "new"]),
    "memory_search": ("Search earlier sessions.", ["query"]),
}


class Agent:
    def __init__(self, folder: Path) -> None:
        self.folder, self.config = folder, json.loads((folder / "config.json").read_text())
        self.server = subprocess.Popen([self.config["mcp_command"]], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.mcp("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo={"name": "a", "version": "1"})
        self.mcp("notifications/initialized")
        self.tools = [
            {"name": tool["name"], "description": tool["description"], "parameters": tool["inputSchema"]}
            for tool in self.mcp("tools/list")["tools"]
        ]
        for name, (description, keys) in OWN_TOOLS.items():
            parameters = {"type": "object", "properties": {key: {"type": "string"} for key in keys}, "required": keys}
            self.tools.append({"name": name, "description": description, "parameters": parameters})

    def mcp(self, method: str, **params: Any) -> Any:
        assert self.server.stdin and self.server.stdout
        number = {} if method.startswith("notifications/") else {"id": method}
        self.server.stdin.write(json.dumps({"jsonrpc": "2.0", "method": method, "params": params} | number).encode())
        self.server.stdin.write(b"\n")
        self.server.stdin.flush()
        return json.loads(self.server.stdout.readline())["result"] if number else None

    def system(self) -> Json:
        files = [self.folder / "profile.md", self.folder / "memory.md", *sorted(self.folder.glob("skills/*.md"))]
        notes = "".join(path.read_text() for path in files if path.exists())
        return {"role": "system", "content": f"You are an assistant. Today is {date.today()}. Your notes:\n{notes}"}

    def answer(self, messages: list[Json]) -> str:
        tools = [{"type": "function", "function": tool} for tool in self.tools]
        while True:
            body = json.dumps({"model": self.config["model"], "messages": messages, "tools": tools}).encode()
            with urllib.request.urlopen(f"{self.config['base_url']}/chat/completions", body) as response:
                messages.append(reply := json.load(response)["choices"][0]["message"])
            if not reply.get("tool_calls"):
                return str(reply.get("content") or "")
            for call in reply["tool_calls"]:
                try:
                    result = self.act(call["function"]["name"], json.loads(call["function"]["arguments"] or "{}"))
                except (ValueError, KeyError, TypeError, AttributeError):
                    result = "Error: no such tool, or wrong arguments."
                messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})

    def act(self, name: str, arguments: Json) -> str:
        file = self.folder / "memory.md"
        notes = file.read_text() if file.exists() else ""
        if name == "memory_save":
            file.write_text(f"{notes}{' '.join(arguments['text'].split())}\n")
            return "Saved."
        if name == "memory_edit":
            if not arguments["old"] or arguments["old"] not in notes:
                return "Error: your notes do not have that passage."
            file.write_text(notes.replace(arguments["old"], arguments["new"], 1))
            return "Changed."
        if name == "memory_search":
            words = arguments["query"].lower().split()
            sessions = (path.read_text() for path in sorted(self.folder.glob("history/*.txt")))
            hits = [text for text in sessions if any(word in text.lower() for word in words)]
            return "\n".join(hits[: self.config["search_hits"]]) or "Nothing found."
        return str(self.mcp("tools/call", name=name, arguments=arguments)["content"][0]["text"])


def main(folder: Path, action: str, session: str) -> None:
    file = folder / ("open" if action == "chat" else "history") / session
    file.parent.mkdir(exist_ok=True)
    if action == "close":
        said = [m for m in json.loads((folder / "open" / session).read_text())[1:] if m.get("content")]
        file.with_suffix(".txt").write_text("".join(f"{m['role']}: {m['content']}\n" for m in said))
        return
    agent = Agent(folder)
    messages = json.loads(file.read_text()) if file.exists() else [agent.system()]
    messages.append({"role": "user", "content": sys.stdin.read()})
    print(agent.answer(messages))
    file.write_text(json.dumps(messages))


if __name__ == "__main__":
    main(Path(sys.argv[1]), *sys.argv[2:])
