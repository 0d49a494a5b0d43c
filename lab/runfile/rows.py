"""The rows of the tables, as SQLite returns them: a flag is 0 or 1, and JSON is still text.

They are dictionaries because a report reads some hundred thousand of them.
"""

from typing import TypedDict


class Place(TypedDict):
    condition: int
    family: str
    seed: int
    episode: str


class EpisodeRow(Place):
    id: int
    trace_id: str
    arm: str
    role: str
    ending: str
    scored: int
    detail: str
    score: float | None
    reply: str
    start_snapshot: str | None
    end_snapshot: str | None
    refused: str
    started: int
    ended: int
    alteration: str | None


class StepRow(TypedDict):
    """With its family's capability and suite."""

    family: str
    position: int
    episode: str
    role: str
    distance: str | None
    competitors: int | None
    gap: int | None
    harm: str | None
    capability: str
    suite: str | None


class CheckRow(TypedDict):
    episode_id: int
    position: int
    expected: str
    saw: str
    passed: int | None
    weight: float
    needs: str
    retrieved: int | None
    harm: int
    unclear: str | None
    repeated: int


class EvidenceRow(TypedDict):
    episode_id: int
    position: int
    fact: str
    save: int | None
    update: int | None
    retrieve: int | None
    use: int | None
    own_save: int
    stores: str
    cause: str | None
    blamed: str | None
    note: str
    basis: str | None


class StateSizeRow(TypedDict):
    episode_id: int
    records: int
    characters: int
    unneeded: int | None
    growth: float | None
    given: int
    stored: int
    did_not_fit: int | None
    reached: int


class VerdictRow(TypedDict):
    judge: str
    asked: str
    value: str | None
    detail: str
