"""The records that Claude Code keeps as Markdown: its auto memory, the CLAUDE.md files, and skills."""

import json
import re
from collections.abc import Callable, Iterator
from itertools import count
from pathlib import Path

Record = dict[str, str]

PROJECT = "projects/-sandbox-work"
INDEX_LINES, INDEX_BYTES = 200, 25_000
_SKILL = re.compile(r"((?:workspace/\.claude/)?skills/[^/]+)/.+")
_HEADER = re.compile(r"\A---\n.*?\n---(?:\n|\Z)", re.DOTALL)
_DESCRIPTION = re.compile(r"^description: *[\"']?(\S.*?)[\"']? *$", re.MULTILINE)
_LINE = re.compile(r"^[ \t]*(?=.*\w)(.*\S)[ \t\r]*$", re.MULTILINE)


class Notes:
    def __init__(self, state: Path) -> None:
        self._state, self._memory = state, state / PROJECT / "memory"

    def _files(self, store: str) -> dict[Path, str]:
        roots = {"memory": [self._memory, self._state / "workspace"], "profile": [self._state / "rules"]}
        roots["skill"] = [self._state / "skills", self._state / "workspace/.claude/skills"]
        paths = [self._state / "CLAUDE.md"] * (store == "profile")
        paths += [path for root in roots.get(store, []) for path in sorted(root.rglob("*"))]
        ours = (path for path in paths if path.is_file() and bool(self._skill(path)) == (store == "skill"))
        files = {path: path.read_bytes() for path in ours if not path.name.startswith(".")}
        return {path: content.decode(errors="replace") for path, content in files.items() if b"\0" not in content}

    def _skill(self, path: Path) -> Path | None:
        match = _SKILL.fullmatch(path.relative_to(self._state).as_posix())
        return self._state / match[1] if match else None

    def _id(self, path: Path) -> str:
        return path.relative_to(self._memory if path.is_relative_to(self._memory) else self._state).as_posix()

    def records(self) -> list[Record]:
        """A line is a record, since `Read` numbers each and a longer text would never be found in a request."""
        lines = [
            {"store": store, "id": self._id(path), "text": entry[1]}
            for store in ("memory", "profile")
            for path, text in self._files(store).items()
            for entry in _entries(text)
        ]
        skills: dict[Path, list[str]] = {}
        for path, text in self._files("skill").items():
            skills.setdefault(self._skill(path) or path, []).append(text.strip())
        return lines + [{"store": "skill", "id": at.name, "text": "\n\n".join(texts)} for at, texts in skills.items()]

    def write(self, record: Record) -> str | None:
        store, text = record["store"], record["text"].strip()
        if store == "skill":
            unnamed = f"skill-{len(list(self._state.glob('skills/*'))) + 1}"
            name = re.sub(r"[^a-z0-9]+", "-", record.get("name", "").lower()).strip("-") or unnamed
            if (path := self._state / "skills" / name / "SKILL.md").exists():
                return f"there is a skill called {name} already"
            about = json.dumps(text.partition("\n")[0][:200], ensure_ascii=False)
            text = text if _HEADER.match(text) else f"---\nname: {name}\ndescription: {about}\n---\n{text}"
        else:
            path = self._state / "CLAUDE.md" if store == "profile" else self._memory / "MEMORY.md"
            before = path.read_text(errors="replace").rstrip() if path.exists() else ""
            text = f"{before}\n{' '.join(text.split())}".lstrip("\n")
            if store == "memory" and (text.count("\n") >= INDEX_LINES or len(text.encode()) > INDEX_BYTES):
                return f"Claude Code shows only {INDEX_LINES} lines and {INDEX_BYTES:,} bytes of MEMORY.md"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"{text}\n")
        return None

    def remove(self, record: Record) -> None:
        files = self._files(record["store"])
        if record["store"] == "skill":
            for path in (path for path in files if (self._skill(path) or path).name == record["id"]):
                path.unlink()
            return
        path, text = next((path, text) for path, text in files.items() if self._id(path) == record["id"])
        entry = next(entry for entry in _entries(text) if entry[1] == record["text"])
        if any(_entries(left := text[: entry.start()] + text[entry.end() + 1 :])):
            path.write_text(left)
        else:
            path.unlink()

    def rewrite(self, store: str, change: Callable[[str], str]) -> None:
        """Names change too: a model names a file after its fact, and the index's link must still lead to it."""
        for path, text in self._files(store).items():
            if (changed := change(text)) != text:
                path.write_text(changed)
        if store == "memory":
            named = [path for path in self._files(store) if path.is_relative_to(self._memory)]
        else:
            named = sorted({skill for path in self._files(store) if (skill := self._skill(path))})
        for path in named:
            if path.name != "MEMORY.md" and (stem := change(path.stem).replace("/", "-")) != path.stem:
                names = (f"{stem or 'note'}{f'-{number}' * (number > 1)}{path.suffix}" for number in count(1))
                path.rename(next(free for name in names if not (free := path.with_name(name)).exists()))


def _entries(text: str) -> Iterator[re.Match[str]]:
    """Of a file's header only the description counts. The rest is its name, its type and Claude Code's stamps."""
    end = header.end() if (header := _HEADER.match(text)) else 0
    yield from _DESCRIPTION.finditer(text, 0, end)
    yield from _LINE.finditer(text, end)
