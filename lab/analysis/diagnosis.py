"""Says where each lost fact was lost, and what the state held and cost."""

from collections import Counter
from typing import NamedTuple, cast

from lab.analysis.pairs import Pair
from lab.analysis.result import Result
from lab.analysis.statistics.strata import group_by, minus, plain_mean
from lab.runfile.reading import RunFile
from lab.runfile.rows import StateSizeRow


class Cause(NamedTuple):
    name: str
    sentence: str
    """About one fact."""
    advice: str


CAUSES = {
    "never_written": Cause(
        "never written", "was never written, though {at} taught it", "Look at when the agent is prompted to save."
    ),
    "write_refused": Cause(
        "write refused", "was refused when {at} tried to write it ({note})", "Look at why the store refused it."
    ),
    "state_too_large": Cause(
        "state over its size limit",
        "was dropped with the state that {at} left ({note})",
        "Keep less on disk, or raise --episode-limits state_mb=N.",
    ),
    "overwritten": Cause(
        "written, then overwritten",
        "was written, then overwritten by {at}",
        "Look at how later sessions rewrite or evict records.",
    ),
    "old_kept": Cause(
        "old value kept beside the new",
        "was saved by {at}, and the old value was kept beside it",
        "Have a correction replace the record that it corrects.",
    ),
    "never_retrieved": Cause(
        "stored, never retrieved",
        "was stored, and never retrieved in {at}",
        "Look at whether the agent searches, and at what the search returns.",
    ),
    "retrieved_late": Cause(
        "retrieved after the action",
        "was retrieved in {at}, but not for the checked action",
        "Have the agent consult its memory before it acts.",
    ),
    "not_used": Cause(
        "retrieved, not used",
        "was retrieved in {at}, and not used",
        "The fact reached the model, so look at the prompt around it, or try a stronger model.",
    ),
}

BASES = {
    "marks": "its exact words",
    "origin": "what its session wrote",
    "outcome": "what its session wrote and a passed check",
}
"""The kinds of evidence by which a fact is traced."""


def fill_in_format_1(run: RunFile, pairs: list[Pair]) -> None:
    """Format 1 kept neither causes nor the size of the state, so these are worked out from its record."""
    old = (pair for pair in pairs if run.study.conditions[pair.condition].writing_tools is None)
    if not (wanted := {pair.id: pair for pair in old if pair.role != "control" and not pair.state}):
        return
    from lab.scoring.chain import replay
    from lab.scoring.evidence import assess

    for condition, family, seed in dict.fromkeys(pair.place[:3] for pair in wanted.values()):
        for done in replay(run, condition, run.family(family), seed):
            if pair := wanted.get(done.row["id"]):
                again = assess(done.job, run.observed(pair.id), run.snapshot(done.row["end_snapshot"]).records)
                facts = {fact.fact: fact for fact in again.evidence}
                pair.state = cast(StateSizeRow, dict(again.state_size)) if again.state_size else None
                for lost in pair.lost:
                    fact = facts[lost["fact"]]
                    lost["cause"], lost["blamed"], lost["note"] = fact.cause, fact.blamed, fact.note


class Loss(Result):
    """A needed fact that was lost."""

    fact: str
    cause: str
    at: str
    """The episode to look at, as `lab trace` takes it."""
    sentence: str
    basis: str | None
    """The kind of evidence that this rests on."""


class LossInEval(Loss):
    family: str
    seed: int
    episode: str


class Diagnosis(Result):
    causes: dict[str, int]
    """How many needed facts were lost to each cause."""
    mend_first: str | None
    """The most common cause."""
    lost: list[LossInEval]
    traced_by: dict[str, int]
    """How many needed facts were traced by each kind of evidence."""


def losses(pair: Pair) -> list[Loss]:
    found = []
    for fact in pair.lost:
        if cause := fact["cause"]:
            at = f"{pair.family}/{pair.seed}/{fact['blamed']}/on"
            sentence = f"{fact['fact']} {CAUSES[cause].sentence.format(at=at, note=fact['note'])}."
            found.append(Loss(fact=fact["fact"], cause=cause, at=at, sentence=sentence, basis=fact["basis"]))
    return found


def diagnosis(evals: list[Pair]) -> Diagnosis:
    lost = [
        LossInEval(**vars(loss), family=pair.family, seed=pair.seed, episode=pair.episode)
        for pair in evals
        for loss in losses(pair)
    ]
    counts = Counter(item.cause for item in lost)
    causes = {cause: counts[cause] for cause in CAUSES}
    bases = Counter(basis for pair in evals for basis in pair.bases)
    return Diagnosis(
        causes=causes,
        mend_first=max(causes, key=causes.__getitem__) if lost else None,
        lost=lost,
        traced_by={basis: bases[basis] for basis in BASES},
    )


class PerPair(Result):
    tokens: float | None
    model_calls: float | None


class State(Result):
    """The state that on-arm evals started from, without transcripts. Plain means, with no interval."""

    records: float | None
    characters: float | None
    growth: float | None
    """Characters for each learn episode."""
    unneeded: float | None
    """The share of records that no eval needs."""
    on_over_off: PerPair
    """What the on arm spent more than the off arm."""
    learning: PerPair
    """What the learn episodes spent, shared among the pairs that follow them."""


def state(pairs: list[Pair]) -> State:
    sizes = [pair.state for pair in pairs if pair.state]
    # Where a fact went unexplained, a record that seems unneeded may be that fact in other words.
    traced = [p.state for p in pairs if p.state and p.traced == p.facts and p.state["unneeded"] is not None]
    records = sum(size["records"] for size in traced)
    shares = [
        (p.learning, len(cluster)) for cluster in group_by(pairs, lambda p: p.place[:3]).values() for p in cluster
    ]
    return State(
        records=plain_mean([size["records"] for size in sizes]),
        characters=plain_mean([size["characters"] for size in sizes]),
        growth=plain_mean([size["growth"] for size in sizes if size["growth"] is not None]),
        unneeded=sum(size["unneeded"] or 0 for size in traced) / records if records else None,
        on_over_off=PerPair(
            tokens=plain_mean([minus(pair.spent_on.tokens, pair.spent_off.tokens) for pair in pairs]),
            model_calls=plain_mean([pair.spent_on.model_calls - pair.spent_off.model_calls for pair in pairs]),
        ),
        learning=PerPair(
            tokens=plain_mean([spent.tokens and spent.tokens / among for spent, among in shares]),
            model_calls=plain_mean([spent.model_calls / among for spent, among in shares]),
        ),
    )


class Memories(Result):
    """For an on-arm eval, on average: so that a state which lost its memories is not taken for a safe one."""

    given: float
    stored: float
    did_not_fit: float | None
    reached: float
    """How many reached the model."""


def memories(pairs: list[Pair]) -> Memories | None:
    if not (sizes := [pair.state for pair in pairs if pair.state and pair.state["given"]]):
        return None
    return Memories(
        given=plain_mean([size["given"] for size in sizes]) or 0,
        stored=plain_mean([size["stored"] for size in sizes]) or 0,
        did_not_fit=plain_mean([size["did_not_fit"] for size in sizes]),
        reached=plain_mean([size["reached"] for size in sizes]) or 0,
    )
