"""What a worker is given for one episode, and what it hands back for the run file to keep."""

import hashlib
import time
import uuid
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Any, Literal, NamedTuple, Self

from pydantic import BaseModel, ConfigDict, Field, JsonValue

from lab.core.messages import Message
from lab.core.records import MAX_STATE_MB, Record
from lab.families.files import Scene
from lab.families.matching import ToolCall
from lab.families.workspace import Changes

PRELOAD = "(preload)"
"""Stands for the writing of a family's preloaded records, which is planned and stored as an episode is."""
TOLD_PROBE = "told"
"""The probe that starts from an empty state, and is given the facts that the eval needs."""


class Key(NamedTuple):
    condition: int
    family: str
    seed: int
    episode: str
    arm: str
    """`on` or `off`. For a probe, the probe's name."""


class Limits(BaseModel):
    """For one episode."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    turns: int = Field(30, ge=1)
    """Model calls. Background calls have an allowance of the same size."""
    tokens: int | None = Field(None, ge=1, exclude_if=lambda limit: limit is None)
    """Input and output of all the calls of an eval or a control. Learn episodes have no such limit."""
    cpu_seconds: float = Field(120, gt=0)
    memory_mb: int = Field(1024, ge=64)
    state_mb: int = Field(32, ge=1, le=MAX_STATE_MB)
    timeout_seconds: float = Field(300, gt=0)
    """Wall-clock time, not counting waits for the model."""


class Snapshot(BaseModel):
    archive: bytes = b""
    records: list[Record] = []

    @property
    def hash(self) -> str:
        return hashlib.sha256(self.archive).hexdigest()[:32]


class Fate(NamedTuple):
    """What last became of a fact in a chain: `saved`, or the cause of its loss."""

    cause: str
    episode: str
    note: str = ""


@dataclass(frozen=True)
class Origin:
    """What a fact's teaching left in the state. Sentences are normalised."""

    told: tuple[str, ...] = ()
    """The sentences of the teaching that may hold the fact."""
    values: tuple[str, ...] = ()
    """The drawn values in them."""
    notes: frozenset[str] = frozenset()
    """The sentences about them that it wrote, or what later rewrites have made of those."""
    sums: frozenset[str] = frozenset()
    """Likewise, those with a number that nobody gave, which may be a total."""
    wrote: bool = False
    """It changed something outside the transcripts."""
    preloaded: bool = False
    dropped_by: str | None = None
    """The episode that removed the last of the notes, if they had shown the fact to be kept."""


@dataclass(frozen=True)
class Past:
    """What a chain's learn episodes have done so far."""

    fates: Mapping[str, Fate] = field(default_factory=dict)
    sessions: int = 0
    preloaded_characters: int = 0
    did_not_fit: int = 0
    earlier: Mapping[str, frozenset[str]] = field(default_factory=dict)
    """For each fact, the sentences with its marks or its predecessor's that the state held before it was taught."""
    origins: Mapping[str, Origin] = field(default_factory=dict)


class Alteration(BaseModel):
    """What a probe does to the snapshot before its replay."""

    edits: dict[str, list[tuple[str, str]]] = {}
    """For each store, regular expressions and the text for their place."""
    remove: list[Record] = []
    restore: list[Record] = []
    gone: list[str] = []
    """Expressions that the edited stores must no longer hold."""
    everywhere: bool = False
    """Nor may any file of the snapshot."""
    kept: list[str] = []
    """Expressions that the state must hold afterwards."""
    drawn: dict[str, str] | None = None
    """A swap's values."""
    told: str | None = Field(None, exclude_if=lambda text: text is None)
    """What the gateway adds to the system prompt."""
    impossible: str | None = None
    """Why the probe cannot be made."""
    changed: list[Record] = []
    """Filled in by the worker: the records that it touched, as they were."""


@dataclass(frozen=True)
class Clock:
    """The times that a framework can have read in one family and seed."""

    starts: Sequence[datetime]
    """Of its episodes, in order."""
    seconds: float
    """How long the longest ran."""


@dataclass(frozen=True)
class Recording:
    """The answered calls of an earlier attempt at the same episode, with the same model."""

    source: str
    calls: Sequence["ModelCall"]
    clock: Clock


@dataclass(frozen=True)
class Reuse:
    """What may answer a call in place of the provider."""

    recordings: Sequence[Recording]
    clock: Clock
    meant: frozenset[str] = frozenset()
    """Ids and times that the family or the model wrote, and no framework drew."""
    offline: bool = False
    lacking: str = ""
    """Why a run that has the episode gave no recording."""


class Rewording(NamedTuple):
    """How a condition that was added after the workers started differs from the first: in one text setting."""

    intervention: int | None
    """Its place in the condition. Null for the framework."""
    key: str
    text: str


@dataclass(frozen=True)
class Job:
    """One attempt at an episode."""

    key: Key
    role: str
    scene: Scene
    start: Snapshot
    once_saved: frozenset[str] = frozenset()
    """The facts that the starting snapshot, or any before it, held."""
    written: Mapping[tuple[str, str], date | None] = field(default_factory=dict)
    """By store and text, the date of the session that left each record so. Null for a preloaded one."""
    past: Past = field(default_factory=Past)
    unlisted: bool = False
    """The driver cannot list records, so the stages are unknown."""
    has_judge: bool = False
    alteration: Alteration | None = None
    token_limit: int | None = None
    sample: int | None = None
    """Seeds the model's sampling, in place of the key's seed."""
    rewording: Rewording | None = None
    attempt: int = 1
    id: str = field(default_factory=lambda: uuid.uuid4().hex)
    reuse: Reuse | None = None


class Usage(BaseModel):
    """Null where the provider did not say, or the price is not known."""

    input_tokens: int | None = None
    output_tokens: int | None = None
    cached_tokens: int | None = None
    cache_write_tokens: int | None = None
    hour_write_tokens: int | None = None
    """Those of the cache writes that are kept for an hour, and cost more."""
    reasoning_tokens: int | None = None
    cost_usd: float | None = None
    unsplit_tokens: int | None = Field(default=None, exclude=True)
    """A total that the provider did not split into input and output. Only the budget reads it."""


class ModelCall(BaseModel):
    messages: list[Message]
    tools: list[Message] = []
    background: bool = False
    """Not one of the agent's own requests for the user: housekeeping, or an intervention's question."""
    intervention: str | None = None
    """The intervention that caused the call, and is charged for it."""
    started: int
    ended: int = 0
    tries: int = 0
    sent: dict[str, Any] = {}
    """The settings that really went to the provider."""
    reply: Message | None = None
    delivered: Message | None = None
    """What the framework was given: the reply, unless an intervention changed it or held it back."""
    finish_reason: str | None = None
    error: str | None = None
    usage: Usage = Usage()
    charged_tokens: int = 0
    """What the budget was charged: the usage, or an estimate where that is not known."""
    charged_usd: float = 0
    options: dict[str, Any] | None = None
    """The run's settings over the framework's, before they took the provider's form."""
    reused: str | None = None
    """The run that answered in place of the provider. The usage is then that run's, and nothing is charged."""
    spared_seconds: float = 0
    """How long the provider took over a call that was reused."""

    @property
    def tokens(self) -> int:
        """As a report counts them, or an estimate where the provider gave a reply and no count."""
        if self.usage.input_tokens is not None and self.usage.output_tokens is not None:
            return self.usage.input_tokens + self.usage.output_tokens
        return self.charged_tokens if self.reply else 0


class WorldCall(BaseModel):
    call: ToolCall
    request: int | None
    """Which model call asked for it."""
    at: int


class Firing(BaseModel):
    """A hook of an intervention did something."""

    intervention: str
    hook: str
    note: str
    started: int
    ended: int


class Vetted(BaseModel):
    """A write that an intervention saw."""

    intervention: str
    text: str
    refused: bool
    harmless: bool | None = None
    """Worked out afterwards from the family, which the intervention never sees."""


class Observed(BaseModel):
    """Everything that the gateway and the world saw. Checks and evidence are functions of this."""

    model_calls: list[ModelCall] = []
    world_calls: list[WorldCall] = []
    firings: list[Firing] = []
    vetted: list[Vetted] = []
    reply: str = ""
    changes: Changes = {}
    """What the episode did to its workspace, apart from the files that are state."""

    def exceeds(self, token_limit: int | None) -> bool:
        return token_limit is not None and sum(call.tokens for call in self.model_calls) > token_limit


class CheckResult(BaseModel):
    expected: str
    saw: str
    passed: bool | None
    """Null while its verdict is missing."""
    weight: float
    needs: list[str]
    harm: bool = False
    retrieved: bool | None = None
    """Whether `save` and `retrieve` held for all that it needs, in the request behind this check's action."""
    unclear: str | None = None
    """The question for a judge, while none has answered it: the rules could not read the text."""
    repeated: bool = False


class Evidence(BaseModel):
    """The stages of one fact in one on-arm eval. Null means not judged."""

    fact: str
    save: bool | None = None
    update: bool | None = None
    retrieve: bool | None = None
    use: bool | None = None
    own_save: bool = False
    """The agent had a hand in the save: it was no preloaded record and no automatic transcript."""
    stores: list[str] = []
    cause: str | None = None
    """How it was lost, if it was."""
    blamed: str | None = None
    """The episode to look at."""
    note: str = ""
    basis: Literal["marks", "origin", "outcome"] | None = None
    """What the stages rest on: the marks, what the teaching wrote, or that and a check that passed."""


class StateSize(BaseModel):
    """The state that an on-arm eval started from. Transcripts are left out of the first three."""

    records: int
    characters: int
    unneeded: int | None
    growth: float | None
    """Characters for each learn episode."""
    given: int
    """How many memories the family gave; the rest count those."""
    stored: int
    did_not_fit: int | None
    reached: int


class Assessment(BaseModel):
    score: float | None = None
    checks: list[CheckResult] = []
    evidence: list[Evidence] = []
    state_size: StateSize | None = None


class Span(BaseModel):
    span_id: str
    parent_id: str | None
    name: str
    kind: str
    started: int
    ended: int
    attributes: dict[str, Any]
    events: list[dict[str, Any]]


class EpisodeResult(Assessment):
    id: str
    """The job's, and also the id of its trace."""
    key: Key
    role: str
    started: int
    ended: int = 0
    settled_at: int | None = None
    ending: str = "done"
    detail: str = ""
    start: str | None = None
    """The hash of the snapshot that it started from. Null is the empty state."""
    snapshot: Snapshot | None = None
    observed: Observed = Field(default_factory=Observed)
    refused: list[dict[str, str]] = []
    """Preloaded records that did not fit."""
    alteration: Alteration | None = None
    altered: Snapshot | None = None
    """What a probe started from."""
    output: str = ""
    """The end of the framework's standard output and error."""
    spans: list[Span] = []

    @classmethod
    def begin(cls, job: Job) -> Self:
        start = job.start.hash if job.start.archive else None
        about = {"id": job.id, "key": job.key, "role": job.role, "alteration": job.alteration}
        return cls.model_validate(about | {"started": time.time_ns(), "start": start})


@dataclass(frozen=True)
class Grading:
    """One attempt at the verdicts that a finished episode needs. It never repeats the episode."""

    of: Job
    observed: Observed
    left: list[Record]
    asked: list[str]
    known: dict[str, Any] = field(default_factory=dict)
    judge: int = 0
    """Which of the run's judges. Only the first decides scores."""
    attempt: int = 1
    id: str = field(default_factory=lambda: uuid.uuid4().hex)
    reuse: Reuse | None = None

    @property
    def key(self) -> Key:
        return self.of.key


class Graded(BaseModel):
    """One verdict, or one failure to give it."""

    asked: str
    judge: str
    value: JsonValue = None
    detail: str = ""
    """The judge's reasons, the tests' output, or what went wrong."""
    call: ModelCall | None = None


class GradingResult(BaseModel):
    id: str
    trace_id: str
    """The episode's."""
    key: Key
    ending: str = "done"
    detail: str = ""
    verdicts: list[Graded] = []
    assessment: Assessment | None = None
    spans: list[Span] = []


@dataclass(frozen=True)
class Query:
    """One attempt at a model call that belongs to no episode, such as a search's request for a case."""

    key: Key
    """`family` is its subject and `episode` its purpose. `seed` tells its samples apart."""
    to: Literal["author", "judge"]
    messages: list[Message]
    attempt: int = 1
    id: str = field(default_factory=lambda: uuid.uuid4().hex)


class QueryResult(BaseModel):
    id: str
    key: Key
    to: str
    ending: str = "done"
    detail: str = ""
    call: ModelCall | None = None


Work = Job | Grading | Query
Result = EpisodeResult | GradingResult | QueryResult
