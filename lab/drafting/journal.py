"""What some drafts have cost, and what became of each. A line is added at each step, so work can be continued."""

import fcntl
import os
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Generic, Literal, TypeVar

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


_Entry = TypeVar("_Entry", bound=BaseModel)


class Journal(ABC, Generic[_Entry]):
    def __init__(self, path: Path, lines: TypeAdapter[Spent | _Entry], target: Path) -> None:
        """`target` is what the work makes."""
        self.path, self._lines, self._target = path, lines, target
        self._read()

    @abstractmethod
    def _forget(self) -> None:
        """Sets what is known when there is no entry."""

    @abstractmethod
    def _note(self, entry: _Entry) -> None: ...

    def _read(self) -> int:
        """Returns the size of the whole lines. The last one may have been cut short."""
        self._forget()
        self.tokens, self.cost_usd = 0, 0.0
        whole, end, _ = (self.path.read_bytes() if self.path.exists() else b"").rpartition(b"\n")
        for number, line in enumerate(whole.splitlines(), 1):
            try:
                if line.strip():
                    self._take(self._lines.validate_json(line))
            except (ValidationError, KeyError):  # or it follows from a line that is gone
                raise BadInput(f"{self.path}:{number}: is not a line that the lab wrote. Remove it.") from None
        return len(whole + end)

    def _take(self, line: Spent | _Entry) -> None:
        if isinstance(line, Spent):
            self.tokens, self.cost_usd = self.tokens + line.tokens, self.cost_usd + line.cost_usd
        else:
            self._note(line)

    @contextmanager
    def writing(self) -> Iterator[None]:
        """One command at a time. It may hold pieces of logs, so other users are kept from it."""
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with open(self.path, "ab", opener=lambda path, flags: os.open(path, flags, 0o600)) as self._file:
            try:
                fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise BadInput(f"Another command is drafting into {self._target}. Wait for it to end.") from None
            self._file.truncate(self._read())
            yield

    def add(self, line: Spent | _Entry) -> None:
        self._file.write(f"{line.model_dump_json(exclude_none=True)}\n".encode())
        self._file.flush()
        self._take(line)

    def charge(self, tokens: int, cost_usd: float) -> None:
        self.add(Spent(tokens=tokens, cost_usd=cost_usd))


class FolderJournal(Journal[Outcome]):
    """Of the families that are drafted from logs."""

    def __init__(self, folder: Path) -> None:
        self.folder, path = folder, folder / NAME
        if folder.exists() and not path.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise BadInput(f"{folder} is there already, and was not drafted from logs. Choose another name.")
        super().__init__(path, TypeAdapter(Spent | Outcome), folder)

    def _forget(self) -> None:
        self.outcomes: dict[str, Outcome] = {}

    def _note(self, entry: Outcome) -> None:
        self.outcomes[entry.key] = entry

    @contextmanager
    def writing(self) -> Iterator[None]:
        with super().writing():
            if not (ignore := self.folder / ".gitignore").exists():
                ignore.write_text(f"{NAME}\n")
            yield
