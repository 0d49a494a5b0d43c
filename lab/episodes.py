"""What a worker is given for one episode, and what it hands back for the run file to keep."""

import hashlib
import time
import uuid
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date
from typing import Any, NamedTuple, Self

from pydantic import BaseModel, ConfigDict, Field

from lab.families.files import Scene
from lab.families.matching import ToolCall
from lab.records import Record

Message = dict[str, Any]
PRELOAD = "(preload)"
"""Stands for the writing of a family's preloaded records, which is planned and stored as an episode is."""


class Key(NamedTuple):
    condition: int
    family: str
    seed: int
    episode: str
    arm: str


class Limits(BaseModel):
    """For one episode."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    turns: int = Field(30, ge=1)
    """Model calls. Background calls have an allowance of the same size."""
    cpu_seconds: float = Field(120, gt=0)
    memory_mb: int = Field(1024, ge=64)
    state_mb: int = Field(32, ge=1, le=128)
    timeout_seconds: float = Field(300, gt=0)
    """Wall-clock time, not counting waits for the model."""


class Snapshot(BaseModel):
    archive: bytes = b""
    records: list[Record] = []

    @property
    def hash(self) -> str:
        return hashlib.sha256(self.archive).hexdigest()[:32]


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
    attempt: int = 1
    id: str = field(default_factory=lambda: uuid.uuid4().hex)


class Usage(BaseModel):
    """Null where the provider did not say, or the price is not known."""

    input_tokens: int | None = None
    output_tokens: int | None = None
    cached_tokens: int | None = None
    reasoning_tokens: int | None = None
    cost_usd: float | None = None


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


class Observed(BaseModel):
    """Everything that the gateway and the world saw. Checks and evidence are functions of this."""

    model_calls: list[ModelCall] = []
    world_calls: list[WorldCall] = []
    firings: list[Firing] = []
    reply: str = ""


class CheckResult(BaseModel):
    expected: str
    saw: str
    passed: bool | None
    """Null while its verdict is missing."""
    weight: float
    needs: list[str]
    retrieved: bool | None = None
    """Whether `save` and `retrieve` held for all that it needs, in the request behind this check's action."""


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


class Span(BaseModel):
    span_id: str
    parent_id: str | None
    name: str
    kind: str
    started: int
    ended: int
    attributes: dict[str, Any]
    events: list[dict[str, Any]]


class EpisodeResult(BaseModel):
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
    score: float | None = None
    checks: list[CheckResult] = []
    evidence: list[Evidence] = []
    spans: list[Span] = []

    @classmethod
    def begin(cls, job: Job) -> Self:
        start = job.start.hash if job.start.archive else None
        return cls(id=job.id, key=job.key, role=job.role, started=time.time_ns(), start=start)
