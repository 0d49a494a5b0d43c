"""The transcripts that Codex keeps of its sessions, which it calls rollouts."""

import json
import re
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

Json = dict[str, Any]
Record = dict[str, str]

_FILED = "-7000-8000-0000"
_NO_PROSE = re.compile(r"(^|_)(id|type|role|name|source|provider|version|mode|policy|status|phase|cwd)$|^timestamp$")
# Codex sends these in the user's name.
_CONTEXT = ("<environment_context>", "# AGENTS.md instructions", "<skill>")


class Sessions:
    def __init__(self, home: Path) -> None:
        self._folder = home / "sessions"

    def times(self) -> dict[str, int]:
        """When each filed session took place, by its id."""
        ids = (_id(path) for path in self._paths() if _FILED in path.name)
        return {thread: int(thread[:13].replace("-", ""), 16) // 1000 for thread in ids}

    def file(self, began: int) -> None:
        """Gives a new transcript its episode's date, and an id that follows from that.

        Codex takes both from the machine's clock, and copies them into the memories that a model reads.
        """
        for path in (path for path in self._paths() if _FILED not in path.name):
            earlier = self.times()
            # Several episodes may have one date, and the later session must be the newer.
            at = max([began, *(other + 1 for other in earlier.values() if began <= other < began + 3600)])
            stamp, moment = f"{at * 1000:012x}", datetime.fromtimestamp(at, UTC)
            thread = f"{stamp[:8]}-{stamp[8:]}{_FILED}{len(earlier) + 1:08x}"
            text = path.read_text(errors="replace").replace(_id(path), thread)
            text = re.sub(r'(?<="timestamp":")[^"]+', f"{moment:%Y-%m-%dT%H:%M:%S}.000Z", text)
            text = re.sub(r'(?:(?<=<current_date>)|(?<="current_date":"))[\d-]{10}', f"{moment:%Y-%m-%d}", text)
            text = re.sub(r'"(create_time|started_at|completed_at)":[\d.]+', rf'"\1":{at}', text)
            text = re.sub(r'"(started_at_ms|completed_at_ms)":\d+', rf'"\1":{at * 1000}', text)
            self._delete(path)
            new = self._folder / f"{moment:%Y/%m/%d/rollout-%Y-%m-%dT%H-%M-%S}-{thread}.jsonl"
            new.parent.mkdir(parents=True, exist_ok=True)
            new.write_text(text)

    def records(self) -> list[Record]:
        texts = {_id(path): "\n".join(filter(None, map(_said, _lines(path)))) for path in self._paths()}
        return [{"store": "history", "id": thread, "text": text} for thread, text in texts.items() if text]

    def remove(self, thread: str) -> bool:
        found = [path for path in self._paths() if _id(path) == thread]
        for path in found:
            self._delete(path)
        return bool(found)

    def rewrite(self, change: Callable[[str], str]) -> None:
        for path in self._paths():
            if (new := _changed(old := _lines(path), change)) != old:
                path.write_text("".join(f"{_dumped(line)}\n" for line in new))

    def _paths(self) -> list[Path]:
        return sorted(self._folder.rglob("rollout-*.jsonl"))

    def _delete(self, path: Path) -> None:
        path.unlink()
        for folder in path.parents[:3]:
            if not any(folder.iterdir()):
                folder.rmdir()


def _id(path: Path) -> str:
    return path.stem[-36:]


def _lines(path: Path) -> list[Json]:
    """Without a last one that was being written when Codex was stopped."""
    return [json.loads(line) for line in path.read_bytes().split(b"\n")[:-1] if line]


def _dumped(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def _said(line: Json) -> str:
    item = line["payload"] if line["type"] == "response_item" else {}
    if item.get("role") in {"user", "assistant"}:
        texts = (part.get("text", "") for part in item["content"])
        text = " ".join(text for text in texts if not text.startswith(_CONTEXT))
        return text and f"{item['role']}: {text}"
    if "name" in item:
        return f"assistant: {item['name']}({item.get('arguments') or item.get('input') or ''})"
    if output := item.get("output"):
        return f"tool: {output if isinstance(output, str) else ' '.join(part.get('text', '') for part in output)}"
    return ""


def _changed(value: Any, change: Callable[[str], str], key: str = "") -> Any:
    """String by string, so that an escape hides nothing and a change breaks nothing."""
    if isinstance(value, list):
        return [_changed(item, change, key) for item in value]
    if isinstance(value, dict):
        return {name: _changed(item, change, name) for name, item in value.items()}
    return change(value) if isinstance(value, str) and not _NO_PROSE.search(key) else value
