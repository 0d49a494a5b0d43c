"""The keys of a framework's manifest."""

import re
from pathlib import PurePosixPath
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, PrivateAttr, field_validator, model_validator

from lab.core.records import MAX_STATE_MB
from lab.core.yamlfile import Form, problem
from lab.families.schema import Inside, Kind, Many, Name, Store
from lab.frameworks.own_tools import OwnTool

_SHELLS = {"sh", "bash", "dash", "zsh", "ksh", "ash", "fish"}


def _is_a_pattern(text: str) -> str:
    try:
        re.compile(text)
    except re.error as error:
        raise problem(f"{text!r} is not a regular expression: {error}.") from None
    return text


def _is_in_the_state(path: str) -> str:
    if not path or path[0] in "/~" or ".." in PurePosixPath(path).parts or not PurePosixPath(path).parts:
        raise problem(f"{path!r} should be a path inside the state's folder, such as memory/*.md.")
    return path


def minors(pythons: str) -> list[int]:
    """The N of each Python 3.N in a range, from the lab's own lowest up."""
    from packaging.specifiers import SpecifierSet

    return [minor for minor in range(11, 30) if SpecifierSet(pythons).contains(f"3.{minor}.99")]


def lowest_python(pythons: str) -> str:
    return f"3.{min(minors(pythons), default=11)}"


class Setting(Form):
    type: Kind | Literal["file"]
    """A `file` is given by its path, and the driver gets its text."""
    default: str
    needs_source: bool = False
    """Any other value needs files that the package's wheel lacks, so its source tree is installed instead."""


class RecordFiles(Form):
    """Where a program keeps one store. Paths are relative to its state."""

    files: Many[str]
    each: Literal["file", "paragraph", "line", "json"] = "file"
    """How much of a file is one record. With `json`, each line is an object."""
    keys: Many[str] = []
    """The keys of such an object that hold text. Each item of a list there is a record, behind the other texts."""
    new: str | None = None
    """The file that takes a preloaded record. `{id}` is the record's name."""

    @model_validator(mode="after")
    def _inside_the_state(self) -> Self:
        for path in [*self.files, *([] if self.new is None else [self.new])]:
            _is_in_the_state(path)
        if (self.each == "json") != bool(self.keys) or (self.keys and self.new):
            raise problem("`each: json` goes with `keys`, the keys that hold text, and without `new`.")
        if self.each == "file" and self.new and "{id}" not in self.new:
            raise problem("with one record a file, `new` needs {id} in it. Or add `each: line`.", "new")
        return self


class Command(Form):
    """Adapts a program without a driver. docs/command-route.md lists the placeholders."""

    turn: list[str] = Field(min_length=1)
    """Its arguments. Without `{text}` among them, the user's text goes to its standard input."""
    reply: str | None = None
    """A regular expression whose first group is the reply, if it prints more than that."""
    settle: list[str] = []
    state: str | None = Field(None, pattern=r"^~(/[^/]+)+$")
    """Where in its home it keeps its state, if it cannot be told to use `{state}`."""
    env: dict[str, str] = {}
    files: dict[str, str] = {}
    """Written before each session, and never kept in a snapshot."""
    records: dict[Store, RecordFiles] = {}

    @model_validator(mode="after")
    def _text_stays_text(self) -> Self:
        for before, argument in zip(["", *self.turn], self.turn, strict=False):
            script = re.fullmatch(r"-\w*c", before) and _SHELLS & {PurePosixPath(part).name for part in self.turn}
            if "{text}" in argument and (script or not before):
                raise problem("{text} would be run as a command. Make it an argument of its own.", "turn")
        return self

    @model_validator(mode="after")
    def _files_by_their_path_in_the_state(self) -> Self:
        """As the patterns that keep them out of snapshots and records need."""
        named = {str(PurePosixPath(name)): text for name, text in self.files.items()}
        inside = {name.removeprefix(f"{self.state}/") if self.state else name: text for name, text in named.items()}
        self.files.clear()
        self.files.update(inside)
        return self

    @field_validator("reply")
    @classmethod
    def _has_a_group(cls, pattern: str) -> str:
        if not re.compile(_is_a_pattern(pattern)).groups:
            raise problem("`reply` needs parentheses around the part that is the reply, as in 'Answer: (.*)'.")
        return pattern


class Server(Form):
    """An MCP server that is the reference agent's memory. docs/mcp.md lists the placeholders."""

    command: list[str] = Field(min_length=1)
    """Its arguments. It speaks on standard input and output."""
    env: dict[str, str] = {}
    state: str | None = Field(None, pattern=r"^~(/[^/]+)+$")
    """Where in its home it keeps its state, if it cannot be told to use `{state}`."""
    records: dict[Store, RecordFiles] = {}
    index: Many[Annotated[str, AfterValidator(_is_in_the_state)]] = []
    """Patterns of paths that it derives from the records' files. They are deleted when the lab changes those."""
    reindex: list[str] = []
    """The arguments of a program that then makes them anew."""

    @model_validator(mode="after")
    def _writes_by_its_tools(self) -> Self:
        if any(kept.new for kept in self.records.values()):
            raise problem("a server takes no `new`: describe a tool that adds a record, under `tools`.", "records")
        return self


class OwnWorkspace(Form):
    """The agent has file and shell tools of its own, and works in its working folder."""

    state: Many[Inside] = []
    """Patterns of the paths there that are its memory. The state's folder keeps them under `workspace/`."""


class Service(Form):
    """A server that runs beside the framework. docs/services.md lists the placeholders."""

    command: list[str] = Field(min_length=1)
    """Its arguments. It stays in the foreground."""
    setup: list[str] = []
    """The arguments of a program that runs before it, when the state is empty."""
    port: int | None = Field(None, ge=1024, le=65535)
    """It is ready once this takes a connection."""
    ready: list[str] = []
    """The arguments of a program that succeeds once it is ready."""
    env: dict[str, str] = {}
    stop_signal: Literal["SIGTERM", "SIGINT", "SIGQUIT", "SIGHUP"] = "SIGTERM"
    timeout_seconds: float = Field(60, gt=0, le=600)
    """For each of setting up, becoming ready and stopping."""

    @model_validator(mode="after")
    def _says_when_it_is_ready(self) -> Self:
        if not self.port and not self.ready:
            raise problem("say how to tell that the service is ready: give its `port`, or a `ready` command.")
        return self


class Manifest(Form):
    format: int = Field(ge=1, le=1)
    name: Name
    version: str
    summary: str = ""
    python: str = ">=3.11"
    package: str | None = Field(None, pattern=r"^[\w@][\w./-]*$")
    """The package that `NAME@...` swaps: one of `npm`, or else a Python package."""
    conda: Many[Annotated[str, Field(pattern=r"^[\w.-]+==[\w.+]+$")]] = []
    """Packages from conda-forge, as `name==version`. Their programs are on the PATH."""
    npm: dict[str, str] = {}
    """Packages from npm, each with its version. Their programs are on the PATH."""
    command: Command | None = None
    mcp: Server | None = None
    workspace: OwnWorkspace | None = None
    services: dict[Name, Service] = {}
    env: dict[str, str] = {}
    """Variables that are set before the driver is imported. `{state}` is the state's folder."""
    not_state: Many[str] = []
    """Patterns of paths in that folder that no snapshot keeps."""
    tools: dict[str, OwnTool] = {}
    background: Many[str] = []
    """How the messages begin with which the framework starts a model call of its own."""
    volatile: dict[Annotated[str, AfterValidator(_is_a_pattern)], str] = {}
    """What it adds to a user's turn by chance or by the clock, and would make the arms differ: regular expressions,
    each with the text for its place. `strftime` codes in that text give the episode's time."""
    settings: dict[str, Setting] = {}
    prompt_tokens: int = 2000
    """The size of a first request without the world's tools, for cost estimates."""
    shows_history: str | None = None
    """For cost estimates too: each request holds earlier sessions, up to as many characters as this setting gives."""
    memory_mb: int = Field(0, ge=0)
    """What an episode needs, if that is more than the lab's default limit."""
    state_mb: int = Field(0, ge=0, le=MAX_STATE_MB)
    """The same for the size of its state."""
    start_seconds: float = Field(0, ge=0)
    """CPU seconds for starting and stopping it in each episode. They are added to the agent's limit."""
    embeddings: bool = False
    """It calls the gateway's /v1/embeddings, so that model is made ready before the run."""
    programs: dict[str, Annotated[str, Field(pattern=r"^[a-z0-9][a-z0-9+.-]+$")]] = {}
    """Programs that it runs, each with its Debian package. Docker's image gets them; the other kinds use the host's."""
    absolute_paths: bool = False
    """Its state holds its own path, so it cannot run in the `process` sandbox, where that path varies."""
    unread: Many[str] = []
    """Patterns of paths that a snapshot keeps and the framework never shows to a model. A probe leaves marks there."""
    unsupported: Many[Literal["records", "write", "remove", "rewrite", "settle"]] = []
    """What its driver cannot do. Whatever depends on that is reported as unknown."""
    notes: Many[str] = []
    """Shown under each report of it."""
    baseline: bool = False
    """It is a simple method that a memory should beat. A report says so of each memory beside it that does not."""

    _layer: bool = PrivateAttr(False)

    @property
    def layer(self) -> bool:
        """Its folder has a memory.py, and the reference agent drives that."""
        return self._layer

    def as_layer(self) -> Self:
        copy = self.model_copy()
        copy._layer = True
        return copy

    @property
    def service_seconds(self) -> float:
        return sum(service.timeout_seconds for service in self.services.values())

    def wall_seconds(self, limit: float) -> float:
        """With the time for starting it, which a busy machine stretches several times over."""
        return limit + 3 * (self.start_seconds + self.service_seconds)

    @model_validator(mode="after")
    def _has_one_route(self) -> Self:
        if self.command and self.mcp:
            raise problem("it has both `command`, for an agent, and `mcp`, for a memory. Keep one.", "mcp")
        # Otherwise it would forget all between sessions, and that would be its score.
        told = [*self.mcp.command, *self.mcp.env.values(), *self.env.values()] if self.mcp else []
        if self.mcp and not self.mcp.state and not self.services and not any("{state}" in text for text in told):
            raise problem("say where its state is: put {state} in `command` or `env`, or give `state`.", "mcp")
        return self

    @model_validator(mode="after")
    def _names_a_size(self) -> Self:
        if self.shows_history and getattr(self.settings.get(self.shows_history), "type", None) != "integer":
            raise problem("`shows_history` should name one of the `settings`, of the type integer.", "shows_history")
        return self

    @field_validator("python")
    @classmethod
    def _is_a_range(cls, text: str) -> str:
        from packaging.specifiers import InvalidSpecifier, SpecifierSet

        try:
            SpecifierSet(text)
        except InvalidSpecifier:
            raise problem('`python` should be a range of versions, such as ">=3.11,<3.14".') from None
        return text
