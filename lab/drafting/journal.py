"""What a folder's drafts have cost, and what became of each. A line is added at each step, so work can be continued."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, TypeAdapter, ValidationError

from lab.core.errors import BadInput

NAME = ".drafts.jsonl"


class Spent(BaseModel):
    tokens: int
    cost_usd: float


class Outcome(BaseModel):
    key: str
    model: str
    result: Literal["kept", "nothing", "dropped", "unsound"]
    """An unsound draft is still to be repaired."""
    reasons: list[str] = []
    drafts: int = 1
    reply: str | None = None
    """The last draft, if it failed. It holds real values."""
    file: str | None = None
    facts: str | None = None
    """A hash of what a kept family asks to be remembered."""


_LINE = TypeAdapter[Spent | Outcome](Spent | Outcome)


class Journal:
    def __init__(self, folder: Path) -> None:
        self.folder, self._path = folder, folder / NAME
        if folder.exists() and not self._path.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise BadInput(f"{folder} is there already, and was not drafted from logs. Choose another name.")
        self._read()

    def _read(self) -> int:
        """Returns the size of the whole lines. The last one may have been cut short."""
        self.outcomes: dict[str, Outcome] = {}
        self.tokens, self.cost_usd = 0, 0.0
        whole, end, _ = (self._path.read_bytes() if self._path.exists() else b"").rpartition(b"\n")
        for number, line in enumerate(whole.splitlines(), 1):
            try:
                if line.strip():
                    self._note(_LINE.validate_json(line))
            except ValidationError:
                raise BadInput(f"{self._path}:{number}: is not a line that the lab wrote. Remove it.") from None
        return len(whole + end)

    def _note(self, line: Spent | Outcome) -> None:
        if isinstance(line, Outcome):
            self.outcomes[line.key] = line
        else:
            self.tokens, self.cost_usd = self.tokens + line.tokens, self.cost_usd + line.cost_usd

    @contextmanager
    def writing(self) -> Iterator[None]:
        """One command at a time. It holds pieces of the logs, so other users and git are kept from it."""
        self.folder.mkdir(parents=True, exist_ok=True)
        with open(self._path, "ab", opener=lambda path, flags: os.open(path, flags, 0o600)) as self._file:
            try:
                fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise BadInput(f"Another command is drafting into {self.folder}. Wait for it to end.") from None
            self._file.truncate(self._read())
            if not (ignore := self.folder / ".gitignore").exists():
                ignore.write_text(f"{NAME}\n")
            yield

    def add(self, line: Spent | Outcome) -> None:
        self._file.write(f"{line.model_dump_json(exclude_none=True)}\n".encode())
        self._file.flush()
        self._note(line)

    def charge(self, tokens: int, cost_usd: float) -> None:
        self.add(Spent(tokens=tokens, cost_usd=cost_usd))
