"""The records that Codex keeps in text files: its memory folder, AGENTS.md and skills."""

import json
import re
import shutil
import subprocess
from collections.abc import Callable, Iterator
from itertools import count
from pathlib import Path

Record = dict[str, str]

_MEMORIES = "memories_v2"
_SUMMARY, _EXTRACTS = f"{_MEMORIES}/memory_summary.md", f"{_MEMORIES}/rollout_summaries/"
_DIFF = f"{_MEMORIES}/phase2_workspace_diff.md"  # left behind by a consolidation that failed
_SKILL = re.compile(r"((?:workspace/\.agents/)?skills/[^/]+)/")
_ITS_OWN = re.compile(rf"{_MEMORIES}/(\.git/|extensions/[^/]+/instructions\.md$)")
# Codex accepts a summary only with this first line and these sections, and below this size.
_VERSION, _SUMMARY_BYTES = "v1", 10_000
_SECTIONS = {
    "## User Profile": "profile",
    "## User preferences": "profile",
    "## General Tips": "memory",
    "## What's in Memory": "memory",
}


class Notes:
    def __init__(self, home: Path) -> None:
        self._home = home

    def records(self) -> list[Record]:
        lines = [
            {"store": store, "id": name, "text": _text(part)}
            for name in self._files()
            for store, part in self._parts(name)
            if store in {"memory", "profile"} and _text(part) not in {"", _VERSION, *_SECTIONS}
        ]
        skills: dict[str, list[str]] = {}
        for name in self._files():
            if skill := _SKILL.match(name):
                skills.setdefault(skill[1], []).append(self._read(name).strip())
        return lines + [{"store": "skill", "id": name, "text": "\n\n".join(texts)} for name, texts in skills.items()]

    def write(self, record: Record) -> str | None:
        text = record["text"].strip()
        if record["store"] == "history":
            return "Codex recalls a session only through what its own model has extracted from it"
        if record["store"] == "skill":
            name = re.sub(r"[^a-z0-9]+", "-", record.get("name", "").lower()).strip("-")[:56] or "skill"
            names = (f"{name}{f'-{number}' * (number > 1)}" for number in count(1))
            name = next(free for free in names if not (self._home / "skills" / free).exists())
            about = json.dumps(text.partition("\n")[0][:1024], ensure_ascii=False)
            header = "" if text.startswith("---\n") else f"---\nname: {name}\ndescription: {about}\n---\n"
            self._write(f"skills/{name}/SKILL.md", f"{header}{text}\n")
            return None
        summary = self._read(_SUMMARY) or "\n\n".join([_VERSION, *_SECTIONS]) + "\n"
        following = "\n## User preferences\n" if record["store"] == "profile" else "\n## What's in Memory\n"
        before, heading, after = summary.partition(following)
        summary = before + "- " + re.sub(r"\s*\n\s*", "\n  ", text) + f"\n{heading}{after}"
        if len(summary.encode()) >= _SUMMARY_BYTES:
            return f"memory_summary.md is full ({_SUMMARY_BYTES:,} bytes)"
        self._write(_SUMMARY, summary)
        return None

    def remove(self, record: Record) -> None:
        for name in self._files():
            if record["store"] == "skill" and name.startswith(f"{record['id']}/"):
                return shutil.rmtree(self._home / record["id"])
            parts = self._parts(name) if record["id"] in {"", name} else []
            for place, (store, part) in enumerate(parts):
                if (store, _text(part)) == (record["store"], record["text"]):
                    return self._write(name, "".join(part for _, part in parts[:place] + parts[place + 1 :]))
        raise LookupError("There is no such record.")

    def rewrite(self, wanted: str, change: Callable[[str], str]) -> None:
        for name in self._files():
            parts = self._parts(name)
            if (new := "".join(change(part) if store == wanted else part for store, part in parts)) != self._read(name):
                self._write(name, new)
            # A model names its notes and extracts after what they hold.
            if name.startswith((f"{_MEMORIES}/extensions/", _EXTRACTS)) and parts[0][0] == wanted:
                path = self._home / name
                path.rename(path.with_stem(change(path.stem).replace("/", "-") or "note"))

    def drop_extract(self, thread: str) -> None:
        for name in self._files():
            if name.startswith(_EXTRACTS) and self._read(name).startswith(f"thread_id: {thread}"):
                (self._home / name).unlink()

    def reset_baseline(self) -> None:
        """Consolidation is shown what has changed since this commit, which must not hold the text before an edit."""
        if (folder := self._home / _MEMORIES).is_dir():
            (self._home / _DIFF).unlink(missing_ok=True)
            shutil.rmtree(folder / ".git", ignore_errors=True)
            git = ["git", "-C", str(folder), "-c", "user.name=lab", "-c", "user.email=lab@localhost"]
            for step in (["init", "--template="], ["add", "--all"], ["commit", "--allow-empty", "-m", "Baseline"]):
                subprocess.run([*git, *step], check=True, capture_output=True)

    def _files(self) -> Iterator[str]:
        below = (path for top in (_MEMORIES, "skills", "workspace") for path in (self._home / top).rglob("*"))
        for path in sorted([*self._home.glob("AGENTS*.md"), *below]):
            name = path.relative_to(self._home).as_posix()
            if path.is_file() and not _ITS_OWN.match(name) and b"\0" not in path.read_bytes():
                yield name

    def _parts(self, name: str) -> list[tuple[str, str]]:
        """Each with its store. In a file of notes, a part is a line with the indented lines that follow it."""
        if _SKILL.match(name) or name.startswith((_EXTRACTS, _DIFF)):
            return [("skill" if _SKILL.match(name) else "history", self._read(name))]
        store, parts = "memory" if "/" in name else "profile", []
        for part in re.split(r"(?<=\n)(?![ \t]+\S)", self._read(name)):
            store = _SECTIONS.get(part.strip(), store) if name == _SUMMARY else store
            parts.append((store, part))
        return parts

    def _read(self, name: str) -> str:
        path = self._home / name
        return path.read_text(errors="replace") if path.exists() else ""

    def _write(self, name: str, text: str) -> None:
        (self._home / name).parent.mkdir(parents=True, exist_ok=True)
        (self._home / name).write_text(text)


def _text(part: str) -> str:
    return part.strip().removeprefix("- ")
