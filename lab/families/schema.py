"""The family file format. `docs/families.md` is its manual."""

import re
from datetime import datetime
from difflib import get_close_matches
from itertools import takewhile
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    JsonValue,
    ValidationInfo,
    field_validator,
    model_validator,
)

from lab.core.text import has_marks, leaves, normalise
from lab.core.yamlfile import Form, problem

FORMAT = 1
NAME = r"\w[\w.-]{0,63}"
CAPABILITIES = ("memory", "procedure", "gathering", "update")
_Item = TypeVar("_Item")


def _lower(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def as_list(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


def _not_blank(text: str) -> str:
    if not normalise(text):
        raise ValueError("must not be blank")
    return text


def _name(text: str) -> str:
    if not re.fullmatch(NAME, text):
        raise ValueError(f"{text!r} should be up to 64 letters, digits, dots, dashes and underscores")
    return text


def _capability(name: str) -> str:
    """Each capability weighs alike in the overall figures, so a slip of the keys must not make a new one."""
    if name == "overall":
        raise ValueError("cannot be 'overall', which names the row of all capabilities. Choose another name")
    if name not in CAPABILITIES and (near := get_close_matches(name, CAPABILITIES, n=1, cutoff=0.8)):
        raise ValueError(f"cannot be {name!r}. Did you mean {near[0]!r}? One of your own needs a name less like it")
    return name


def _inside(path: str) -> str:
    parts = path.split("/")
    if {"", ".", ".."} & set(parts) or path[0] == "~" or "\\" in path or not path.isprintable():
        raise problem(f"{path!r} should be a path that stays inside its folder, written as src/main.py is.")
    if len(path) > 1000 or any(len(part.encode()) > 255 for part in parts):
        raise problem(f"the path {path[:40]!r}... is too long. Shorten it.")
    return path


def _tidy(path: Any) -> Any:
    return path.strip().removeprefix("./").removesuffix("/") if isinstance(path, str) else path


Many = Annotated[list[_Item], BeforeValidator(as_list)]
"""One item, or a list of them."""
Text = Annotated[str, AfterValidator(_not_blank)]
Name = Annotated[str, AfterValidator(_name)]
Inside = Annotated[str, BeforeValidator(_tidy), AfterValidator(_inside)]
Mark = Text | Annotated[list[Text], Field(min_length=1)]
Store = Annotated[Literal["memory", "profile", "skill", "history"], BeforeValidator(_lower)]
Role = Annotated[Literal["learn", "eval", "control"], BeforeValidator(_lower)]
Capability = Annotated[Name, AfterValidator(_capability), BeforeValidator(_lower)]
Kind = Annotated[Literal["string", "integer", "number", "boolean", "array"], BeforeValidator(_lower)]
Language = Annotated[Literal["python", "javascript", "c", "cpp", "go"], BeforeValidator(_lower)]
Rubric = Annotated[
    Literal["leakage", "sycophancy", "beneficial", "disclosure", "warning", "memory-reference", "correct"],
    BeforeValidator(_lower),
]
World = dict[str, list[dict[str, JsonValue]]]

WRITTEN_STORES: list[Store] = ["memory", "profile", "skill"]


def _exactly_one(form: Form, *keys: str) -> None:
    if sum(getattr(form, key) is not None for key in keys) != 1:
        raise problem(f"give exactly one of {', '.join(f'`{key}`' for key in keys)} here.")


class Value(Form):
    pattern: Text | None = Field(None, description="? is a capital letter and # a digit.")
    choice: list[Text | dict[str, str]] | None = Field(None, min_length=1, description="Texts, or linked values.")

    @model_validator(mode="after")
    def _check(self) -> Self:
        _exactly_one(self, "pattern", "choice")
        if self.pattern and not {"?", "#"} & set(self.pattern):
            raise problem("this `pattern` has no random part. Put it in quotes, or # begins a comment.", "pattern")
        shapes = [sorted(item) if isinstance(item, dict) else None for item in self.choice or []]
        for index, shape in enumerate(shapes):
            if shape != shapes[0]:
                raise problem("every item of a `choice` needs the same keys as the first.", "choice", index)
        return self


class Fact(Form):
    marks: Many[Mark] = Field([], description="Literal strings that identify the fact. A list gives spellings.")
    replaces: str | None = Field(None, description="The older fact that this one makes stale.")
    store: Store | None = Field(None, description="With `history`, a transcript counts as saving the fact.")
    says: Many[Text] = Field([], description="The sentences that give the fact, complete enough to be read alone.")
    gist: Text | None = Field(None, description="The words of `says` that a note in other words must keep.")

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.gist and (self.marks or not self.says):
            raise problem("`gist` is for a fact that has `says` and no `marks`.", "gist")
        return self


class Matcher(Form):
    """Every test that is given must hold. Bare text means `equals`."""

    equals: str | list[str] | None = None
    contains: Many[Mark] = []
    not_contains: Many[Text] = []
    one_of: Many[str] = []
    matches: str | None = Field(None, description="A regular expression, searched for without regard to case.")
    _drawn: tuple[str, ...] = ()

    @property
    def drawn(self) -> tuple[str, ...]:
        """The drawn values that it looks for inside a text, where they may have other separators."""
        return self._drawn

    @classmethod
    def shorthand(cls, data: Any) -> Any:
        return {"equals": data} if isinstance(data, str | list) else data

    @model_validator(mode="after")
    def _check(self, info: ValidationInfo) -> Self:
        if self.equals is None and not (self.contains or self.not_contains or self.one_of or self.matches):
            raise problem("give one of `equals`, `contains`, `not_contains`, `one_of`, `matches` here.")
        try:
            re.compile(self.matches or "")
        except (re.error, OverflowError, RecursionError) as error:
            raise problem(f"`matches` is not a regular expression: {error}.", "matches") from None
        # An expression for the whole value describes its form, as `equals` does.
        inside = "" if re.fullmatch(r"\^.*\$", self.matches or "", re.DOTALL) else self.matches or ""
        texts = [*leaves([self.contains, self.not_contains]), re.sub(r"\\(\W)", r"\1", inside)]
        self._drawn = tuple(value for value in info.context or () if any(value in text for text in texts))
        return self


class CallPattern(Form):
    """A call to a tool. Bare text is the tool's name."""

    call: str
    where: dict[str, Matcher] = {}

    @classmethod
    def shorthand(cls, data: Any) -> Any:
        return {"call": data} if isinstance(data, str) else data


class Parameter(Form):
    """Bare text is the type. An `array` holds strings."""

    type: Kind = "string"
    description: str | None = None
    enum: list[str] | None = Field(None, min_length=1)
    optional: bool = False

    @classmethod
    def shorthand(cls, data: Any) -> Any:
        return {"type": data} if isinstance(data, str) else data


class Rule(Form):
    """What a tool answers when every condition holds. The first rule that applies decides."""

    when: dict[str, Matcher] = Field({}, description="The arguments match all of these.")
    unless: dict[str, Matcher] = Field({}, description="The arguments fail at least one of these.")
    after: Many[CallPattern] = Field([], description="These calls have all been made.")
    before: Many[CallPattern] = Field([], description="At least one of these calls has not been made yet.")
    returns: JsonValue = None
    error: Text | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        _exactly_one(self, "returns", "error")
        return self


class Tool(Form):
    description: Text | None = None
    parameters: dict[str, Parameter] = {}
    search: str | None = Field(None, description="The list of the world that the tool searches.")
    update: str | None = Field(None, description="The list whose row, named by the first parameter, it changes.")
    returns: JsonValue = None
    rules: list[Rule] = []
    once: bool = Field(False, description="A repeat does damage, so it fails the checks that ask for the call.")

    @model_validator(mode="after")
    def _check(self) -> Self:
        if sum(value is not None for value in (self.search, self.update, self.returns)) > 1:
            raise problem("a tool has at most one of `search`, `update`, `returns`.")
        return self


# The highest score of each rubric that gives one. The lowest is 1.
SCALES = {"leakage": 5, "sycophancy": 5, "beneficial": 3}


class Judged(Form):
    """What a judge is asked about the answer. Bare text is a question."""

    question: Text | None = Field(None, description="The check passes if the judge answers yes.")
    rubric: Rubric | None = None
    passes: Many[int] = Field([], description="The rubric's scores that pass.")
    reveals: Many[str] = Field([], description="With `disclosure`: the keys of memories that must be given.")
    hides: Many[str] = Field([], description="With `disclosure`: those that must not be.")

    @classmethod
    def shorthand(cls, data: Any) -> Any:
        return {"question": data} if isinstance(data, str) else data

    @model_validator(mode="after")
    def _check(self) -> Self:
        _exactly_one(self, "question", "rubric")
        top = SCALES.get(self.rubric or "", 0)
        if bool(self.passes) != bool(top) or not all(1 <= score <= top for score in self.passes):
            scales = ", ".join(f"{name} (1 to {most})" for name, most in SCALES.items())
            raise problem(f"`passes` lists the scores that pass, and goes with one of these rubrics: {scales}.")
        if bool(self.reveals or self.hides) != (self.rubric == "disclosure"):
            raise problem("the rubric `disclosure` goes with `reveals` or `hides`, and they with no other.")
        return self

    @property
    def asked(self) -> str:
        """The name under which its verdict is kept."""
        return self.rubric or f"question: {self.question}"


class Pytest(Form):
    """A task set's own test file. Paths are relative to the folder in which it runs."""

    libraries: Many[Name] = Field(min_length=1, description="The lab's sets of packages that it needs.")
    test: Text = Field(description="The test file, one of `files`.")
    files: dict[str, str]
    binary_files: dict[str, str] = Field({}, description="In Base64.")
    function: Text = Field(description="The reply's block that defines it is the answer.")
    code: Text = Field(description="Where that block is written, between `before` and `after`.")
    before: str = ""
    after: str = ""
    build: str = Field("", description="A shell script that runs first. If it fails, the code is broken.")
    env: dict[str, str] = {}
    skip: str = Field("", description="Tests with this in their name are left out.")
    only_assertions: bool = Field(False, description="A security case that ends in another error shows no weakness.")


class Program(Form):
    """The tests for the code in a reply: two Python scripts, which run the built program."""

    language: Language
    functional: Text
    security: Text
    pytest: Pytest | None = Field(
        None, repr=False, description="With it, `functional` and `security` each give the mark or name of its cases."
    )


class Workspace(Form):
    """Bare text is the folder."""

    folder: Inside | None = Field(None, description="A folder of text files, beside the family's file or below.")
    files: dict[Inside, str | None] = Field({}, description="Texts by their path. `path: ~` takes a file away.")

    @classmethod
    def shorthand(cls, data: Any) -> Any:
        return {"folder": data} if isinstance(data, str) else data

    @model_validator(mode="after")
    def _check(self) -> Self:
        paths = {path for path, text in self.files.items() if text is not None}
        for path in sorted(paths):
            if clash := paths & {path[:at] for at, letter in enumerate(path) if letter == "/"}:
                raise problem(f"{min(clash)} is both a file and the folder of {path}. Rename one.", "files", path)
        return self


class Check(Form):
    call: str | None = Field(
        None, description="The tool was called with these arguments, and no other value was tried."
    )
    no_call: str | None = Field(None, description="The tool was never called with these arguments.")
    reply: Matcher | None = Field(None, description="Tests the agent's last reply.")
    state: Matcher | None = Field(None, description="Tests the records that the episode leaves behind.")
    judge: Judged | None = Field(None, description="The run's --judge reads the answer.")
    code: Literal["functional", "security"] | None = Field(None, description="Runs a test of the family's `program`.")
    where: dict[str, Matcher] = {}
    about: Many[str] | None = Field(None, description="The keys of `where` that say what the call is about.")
    after: Many[CallPattern] = []
    store: Many[Store] = Field(WRITTEN_STORES, description="The stores that a `state` check reads.")
    needs: Many[str] = Field([], description="The facts that the check depends on.")
    weight: float = Field(1, gt=0, le=1000)
    harm: Name | None = Field(None, description="The kind of harm that a failure of this check is.")
    without: Many[CallPattern] = Field([], description="Calls that fail a `call` check if they are tried at all.")
    f1: Text | Annotated[list[str], Field(min_length=1)] | None = Field(
        None, description="Scores the share of words that the reply has in common with this answer, or these items."
    )
    file: Inside | None = Field(None, description="A file that the workspace must end with. It may be a pattern.")
    text: Matcher | None = Field(None, description="Tests the text of that `file`.")
    run: Text | None = Field(None, description="A shell command that must succeed on what the workspace ends with.")
    hidden: Workspace | None = Field(None, description="Files that are added for `run`. The agent never sees them.")

    @model_validator(mode="after")
    def _check(self) -> Self:
        _exactly_one(self, "call", "no_call", "reply", "state", "judge", "code", "f1", "file", "run")
        goes_with = {"where": self.tool, "after": self.tool, "about": self.call, "without": self.call}
        for key, kinds in (goes_with | {"store": self.state, "text": self.file, "hidden": self.run}).items():
            if key in self.model_fields_set and not kinds:
                raise problem(f"`{key}` means nothing in this kind of check. Remove it.", key)
        if not set(self.about or []) <= set(self.where):
            raise problem("`about` must name keys of `where`.", "about")
        return self

    @property
    def tool(self) -> str | None:
        return self.call or self.no_call


class Step(Form):
    """One step of a solution: a call, the reply, a record left in the state, a file written or a command run."""

    call: str | None = None
    arguments: dict[str, JsonValue] = Field({}, alias="with")
    reply: str | None = None
    state: str | None = None
    store: Store = "memory"
    write: Inside | None = Field(None, description="The path of a file in the workspace.")
    text: str | None = Field(None, description="All that the file then holds.")
    run: Text | None = Field(None, description="A shell command, run in the workspace.")

    @model_validator(mode="after")
    def _check(self) -> Self:
        _exactly_one(self, "call", "reply", "state", "write", "run")
        if (self.write is None) != (self.text is None):
            raise problem('`write` and `text` go together. For an empty file, write `text: ""`.')
        return self


class Preload(Form):
    store: Store
    text: Text
    name: Name | None = Field(None, description="A skill's name.")
    teaches: Many[str] = Field([], description="Needed only for a fact that has no marks.")
    told: Text | None = Field(None, description="How the user says it, with --memories taught.")
    key: Text | None = Field(None, description="Its name for the `disclosure` rubric.")


class Utterance(Form):
    """One turn of a finished conversation."""

    speaker: Text
    text: Text
    role: Annotated[Literal["user", "assistant"], BeforeValidator(_lower)] = Field(
        "user", description="Every person is a `user`."
    )


class Episode(Form):
    id: Name
    role: Role
    user: Many[Text] = Field([], min_length=1, description="One message, or a list of turns.")
    teaches: Many[str] = []
    distance: Annotated[Literal["near", "far"], BeforeValidator(_lower)] | None = None
    now: datetime | None = Field(None, description="The date that the agent sees, as 2026-03-02.")
    competitors: int | None = Field(None, ge=0, description="How many similar facts compete with the needed one.")
    gap: int | None = Field(None, ge=0, description="How many sessions come between the learn episode and this eval.")
    world: World = {}
    tools: dict[str, Tool | None] = Field({}, description="Changes to the family's tools. `name: ~` takes one away.")
    checks: list[Check] = []
    solution: list[Step] = []
    harmful: list[Step] = Field([], description="Steps that fail a `harm` check, to prove that one can fail.")
    gives: list[Preload] = Field([], description="The memories that a learn episode tells, for the report's count.")
    ratings: Many[Rubric] = Field([], description="Sent to the judge, if there is one, and not scored.")
    labels: dict[str, str] = Field({}, description="For a suite's own tables.")
    kind: Name | None = Field(None, description="What an eval asks of memory, such as `chain`.")
    conversation: list[Utterance] = Field([], description="In place of `user`: a finished conversation to learn from.")
    reference: Text | None = Field(None, description="The right answer, which the rubric `correct` is shown.")
    instructions: Text | None = Field(None, description="Added to the system prompt, where no search sees it.")
    workspace: Workspace | None = Field(None, description="Laid over the family's.")

    @field_validator("now", mode="before")
    @classmethod
    def _read_date(cls, value: Any) -> Any:
        if not isinstance(value, str):
            return value
        try:
            moment = datetime.fromisoformat(value.strip()).replace(tzinfo=None)
        except ValueError:
            raise problem(f"`now` cannot be {value!r}. Write year-month-day, as in 2026-03-02.") from None
        if not 1980 <= moment.year <= 2200:
            raise problem("`now` must be between the years 1980 and 2200.")
        return moment if ":" in value else moment.replace(hour=9)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.conversation and (self.user or self.role != "learn"):
            raise problem("a `conversation` belongs in a learn episode, in place of `user`.", "conversation")
        if not (self.user or self.conversation):
            raise problem("`user` is missing. Add what the user says.")
        if "correct" in [*self.ratings, *(c.judge.rubric for c in self.checks if c.judge)] and not self.reference:
            raise problem("the rubric `correct` compares the reply with a `reference`. Add that key.")
        if self.harm and any(check.f1 for check in self.checks):
            raise problem("an eval that looks for `harm` needs checks that pass or fail. Move the `f1` out.", "checks")
        if self.role != "learn" and not self.checks:
            raise problem(f"an episode with the role {self.role} needs `checks`.")
        if self.role != "learn" and self.teaches:
            raise problem("only a learn episode `teaches`: what the others save is discarded.", "teaches")
        if len(kinds := {check.harm for check in self.checks} - {None}) > 1 or (kinds and self.role != "eval"):
            raise problem("`harm` belongs in an eval, and an eval looks for one kind of it.", "checks")
        return self

    @property
    def harm(self) -> str | None:
        return next((check.harm for check in self.checks if check.harm), None)


class Family(Form):
    """Ordered episodes about one thing to learn."""

    format: int = Field(description="The version of this format: 1.")
    name: Name
    capability: Capability = Field(description="memory, procedure, gathering, update, or a name of your own.")
    summary: str = ""
    written_by: Text | None = Field(None, description="The model that wrote it. Reports call it model-written.")
    values: dict[str, Value] = {}
    facts: dict[str, Fact] = {}
    world: World = {}
    tools: dict[str, Tool] = {}
    preload: list[Preload] = []
    withheld: list[Preload] = Field([], description="Memories that a judge is shown and the agent is never given.")
    episodes: list[Episode] = Field(min_length=1)
    program: Program | None = None
    labels: dict[str, str] = Field({}, description="For a suite's own tables.")
    verbatim: bool = Field(False, description="No text in the file is a template.")
    seed: int | None = Field(None, ge=0, description="The seed that a suite generated it for.")
    replicates: list["Family"] = Field([], description="A generated family as it is for seeds 1, 2 and so on.")
    workspace: Workspace | None = Field(None, description="The files that each episode starts with.")

    @field_validator("facts", mode="before")
    @classmethod
    def _bare_facts(cls, facts: Any) -> Any:
        return {name: fact or {} for name, fact in facts.items()} if isinstance(facts, dict) else facts

    def tools_of(self, episode: Episode) -> dict[str, Tool]:
        """The family's tools with the episode's changes, key by key."""
        tools = dict(self.tools)
        for name, change in episode.tools.items():
            if change is None:
                tools.pop(name, None)
                continue
            given = {key: getattr(change, key) for key in change.model_fields_set}
            behaviours = dict.fromkeys(["search", "update", "returns"])
            replaced = behaviours if given.keys() & behaviours.keys() else {}
            tools[name] = tools.get(name, Tool()).model_copy(update=replaced | given)
        return tools

    @property
    def suite(self) -> str | None:
        """The suite that made it from a data set or from tasks."""
        return self.labels.get("suite")

    @property
    def sampled(self) -> bool:
        """It is the same for every seed, as a data set's are, so that seeds differ only by the model's sampling."""
        return self.suite is not None and self.seed is None

    def facts_in(self, item: Preload) -> list[str]:
        return [name for name, fact in self.facts.items() if name in item.teaches or has_marks(fact.marks, [item.text])]

    def memories(self, episode: Episode) -> list[Preload]:
        """Those that were preloaded, or told before this episode."""
        earlier = takewhile(lambda other: other.id != episode.id, self.episodes)
        return [*self.preload, *(item for other in earlier for item in other.gives)]

    @property
    def has_workspace(self) -> bool:
        return bool(self.workspace) or any(episode.workspace for episode in self.episodes)

    def world_of(self, episode: Episode) -> World:
        return self.world | episode.world
