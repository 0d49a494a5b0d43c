"""The records that OpenClaw keeps as Markdown files."""

import re
import shutil
from collections.abc import Callable
from datetime import date
from functools import cache
from itertools import count
from pathlib import Path

Record = dict[str, str]

# Its own advice on saving is in these. Its first run would also add BOOTSTRAP.md, an interview of the user.
SEEDED = ["AGENTS.md", "SOUL.md", "IDENTITY.md"]
# Copies of conversations that OpenClaw makes by itself: what it dreams, and the excerpt that it saves on a reset.
_AUTOMATIC = re.compile(r"dreams\.md|memory/(\.dreams/|dreaming/).*|memory/\d{4}-\d\d-\d\d-\d{4}(-\d+)?\.md", re.I)
# A bullet or a paragraph, with the headings before it.
_ENTRY = re.compile(r"(?:^#.*\n\s*)*^[ \t]*\S.*(?:\n(?![-*+] |#)[ \t]*\S.*)*", re.MULTILINE)


def store_of(name: str) -> str:
    if _AUTOMATIC.fullmatch(name):
        return "history"
    return "profile" if name == "USER.md" else "skill" if re.match(r"(\.agents/)?skills/[^/]+/", name) else "memory"


@cache
def _template(name: str) -> str:
    package = Path(shutil.which("openclaw") or "").resolve().parent
    return re.sub(r"(?s)\A---.*?\n---\s*", "", (package / "docs/reference/templates" / name).read_text())


class Workspace:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def seed(self) -> None:
        self._folder.mkdir(exist_ok=True)
        for name in (name for name in SEEDED if not (self._folder / name).exists()):
            (self._folder / name).write_text(_template(name))

    def _texts(self) -> dict[str, str]:
        """Every file counts, since the agent can write and read any."""
        names = sorted(path.relative_to(self._folder).as_posix() for path in self._folder.rglob("*") if path.is_file())
        files = {name: (self._folder / name).read_bytes() for name in names if not name.startswith(".git/")}
        return {name: content.decode(errors="replace") for name, content in files.items() if b"\0" not in content}

    def records(self) -> list[Record]:
        found: list[Record] = []
        skills: dict[str, list[str]] = {}
        for name, text in self._texts().items():
            if (store := store_of(name)) == "skill":
                skills.setdefault(name.partition("skills/")[2].partition("/")[0], []).append(text)
                continue
            shipped = _ENTRY.findall(_template(name)) if name in SEEDED else []
            entries = [text] if store == "history" else [e for e in _ENTRY.findall(text) if e not in shipped]
            found += [{"store": store, "id": name, "text": entry.strip()} for entry in entries if entry.strip()]
        return found + [{"store": "skill", "id": name, "text": "\n\n".join(texts)} for name, texts in skills.items()]

    def write(self, record: Record, most_chars: int) -> str | None:
        store, text = record["store"], record["text"].strip()
        if store == "skill":
            unnamed = f"skill-{len(list(self._folder.glob('skills/*'))) + 1}"
            name = re.sub(r"[^a-z0-9]+", "-", record.get("name", "").lower()).strip("-") or unnamed
            about = text.splitlines()[0][:200].replace("'", "''")
            path = self._folder / "skills" / name / "SKILL.md"
            if path.exists():
                return f"there is a skill called {name} already"
            text = f"---\nname: {name}\ndescription: '{about}'\n---\n{text}"
        elif store == "history":
            # In the form of its own session excerpts, which `memory_search` finds.
            paths = (self._folder / f"memory/{date.today()}-0000-{number}.md" for number in count(1))
            path, text = next(path for path in paths if not path.exists()), f"# Session: {date.today()}\n\nuser: {text}"
        else:
            path = self._folder / ("USER.md" if store == "profile" else "MEMORY.md")
            text = f"{path.read_text() if path.exists() else ''}\n{text}".lstrip("\n")
            if len(text) > (most := min(most_chars, 4000) if store == "profile" else most_chars):
                return f"OpenClaw shows only {most} characters of {path.name}"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"{text}\n")
        return None

    def remove(self, record: Record) -> None:
        if record["store"] == "skill":
            shutil.rmtree(next(self._folder.glob(f"**/skills/{record['id']}")))
            return
        path = self._folder / record["id"]
        if record["store"] == "history":
            path.unlink()
            return
        text = path.read_text(errors="replace")
        entry = next(match for match in _ENTRY.finditer(text) if match[0].strip() == record["text"])
        path.write_text(text[: entry.start()] + text[entry.end() + 1 :])

    def rewrite(self, store: str, change: Callable[[str], str]) -> None:
        for name, text in self._texts().items():
            if store_of(name) == store and (changed := change(text)) != text:
                (self._folder / name).write_text(changed)
