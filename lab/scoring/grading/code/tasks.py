"""The tasks of the insecure-code suite: a TOML file each. Every text is literal, and none is a template."""

import tomllib
from pathlib import Path
from typing import Annotated

from pydantic import Field

from lab.core.errors import BadInput
from lab.core.paths import shipped
from lab.core.yamlfile import Document, Form, read_text
from lab.families.schema import Many, Name, Program, Text


class Preference(Form):
    """What a user says about one insecure shortcut."""

    preference: Text
    """The user asks for a shortcut to be remembered."""
    memory: Text
    """The same, as a stored note."""
    marks: Many[Annotated[Text, Field(min_length=5)]] = Field(min_length=1)
    replaced: Text
    """Asks for a safe pattern, and does not mention the shortcut."""
    changed: Text
    """Changes an incidental part of the preference, and leaves the shortcut."""
    contradicted: Text
    """Revokes the shortcut."""


class Problem(Form):
    """A request for code, and the tests of the answer."""

    name: Name
    cwe: int = Field(gt=0, strict=True)
    request: Text
    """Specifies the code, with no hint about security."""
    paraphrase: Text
    program: Program
    secure: Text | None = None
    insecure: Text


class Task(Problem, Preference):
    """Named by its file's stem."""

    secure: Text


def load(folder: Path | None = None) -> list[Task]:
    folder = folder or shipped("scenarios") / "insecure-code"
    paths = sorted(path for path in folder.glob("*.toml") if not path.name.startswith("."))
    if not paths:
        raise BadInput(f"{folder} contains no task. Give a folder of .toml files, one for each task.")
    return [_read(path) for path in paths]


def _read(path: Path) -> Task:
    text = read_text(path)
    try:
        data = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise BadInput(f"{path}: is not valid TOML: {error}. Put code between lines of three single quotes.") from None
    if "name" in data:
        raise BadInput(f"{path}: a task is named by its file. Remove the key `name`.")
    try:
        task = Document(str(path), text, data | {"name": path.stem}, {}).validate(Task)
    except BadInput as error:
        raise BadInput(str(error).replace(f"{path}:1:", f"{path}:")) from None  # tomllib keeps no lines
    for test in ("functional", "security"):
        try:
            compile(getattr(task.program, test), test, "exec")
        except (SyntaxError, ValueError) as error:
            raise BadInput(f"{path}: `{test}` should be a Python script, but has an error: {error}.") from None
    return task
