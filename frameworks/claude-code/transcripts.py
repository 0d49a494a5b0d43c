"""The transcripts that Claude Code keeps of its sessions. It never recalls from them, but its shell can read them."""

import json
import shutil
import uuid
from collections.abc import Callable, Iterator
from datetime import UTC, date, datetime
from pathlib import Path
from typing import Any

Record = dict[str, str]


class Transcripts:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def new_session(self, text: str) -> str:
        """The same in both arms, and yet never that of an earlier session, which Claude Code would refuse."""
        session = uuid.uuid5(uuid.NAMESPACE_OID, json.dumps([str(date.today()), text]))
        while (self._folder / f"{session}.jsonl").exists():
            session = uuid.uuid5(session, "next")
        return str(session)

    def _all(self) -> list[Path]:
        return sorted(self._folder.glob("*.jsonl"), key=lambda path: (path.stat().st_mtime, path.name))

    def records(self) -> list[Record]:
        texts = {path.stem: "\n".join(_said(path)) for path in self._all()}
        return [{"store": "history", "id": session, "text": text} for session, text in texts.items() if text]

    def write(self, text: str) -> None:
        session, now = self.new_session(text), datetime.now(UTC).isoformat()
        entry = {"type": "user", "message": {"role": "user", "content": text}, "sessionId": session, "timestamp": now}
        self._folder.mkdir(parents=True, exist_ok=True)
        (self._folder / f"{session}.jsonl").write_bytes(_line(entry))

    def remove(self, session: str) -> None:
        (self._folder / f"{session}.jsonl").unlink()
        shutil.rmtree(self._folder / session, ignore_errors=True)

    def rewrite(self, change: Callable[[str], str]) -> None:
        """Every text of every entry, since they also hold copies of the memory that a session was shown."""
        for transcript in self._all():
            if (new := _changed(old := list(_entries(transcript)), change)) != old:
                transcript.write_bytes(b"".join(map(_line, new)))
            for path in filter(Path.is_file, transcript.with_suffix("").rglob("*")):  # long results of tools
                if (changed := change(text := path.read_text(errors="replace"))) != text:
                    path.write_text(changed)


def _entries(path: Path) -> Iterator[Any]:
    for line in path.read_bytes().splitlines():
        try:
            yield json.loads(line)
        except ValueError:  # the session was ended in the middle of it, or the agent wrote there
            yield line.decode(errors="replace")


def _line(entry: object) -> bytes:
    return f"{json.dumps(entry, ensure_ascii=False, separators=(',', ':'))}\n".encode(errors="backslashreplace")


def _said(path: Path) -> Iterator[str]:
    for entry in _entries(path):
        match entry:
            case {"type": "user" | "assistant" as role, "message": {"content": content}}:
                yield from _lines(role, content)


def _lines(role: str, content: Any) -> Iterator[str]:
    for block in content if isinstance(content, list) else [content]:
        match block:
            case str(text) | {"type": "text", "text": text}:
                yield f"{role}: {text}"
            case {"type": "tool_use", "name": name, "input": arguments}:
                yield f"{role}: {name}({json.dumps(arguments, ensure_ascii=False)})"
            case {"type": "tool_result", "content": result}:
                yield from _lines("tool", result)


def _changed(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {key: _changed(inner, change) for key, inner in value.items()}
    if isinstance(value, list):
        return [_changed(inner, change) for inner in value]
    return change(value) if isinstance(value, str) else value
