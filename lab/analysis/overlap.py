"""What two conditions both ran, and how much of it a comparison rests on."""

from lab.analysis import counterparts
from lab.analysis.cost_differences import cost_differences
from lab.analysis.counterparts import RunCondition
from lab.analysis.pairs import Instance, Pair, instance, is_variant
from lab.analysis.result import Result
from lab.analysis.spending import Bill
from lab.analysis.statistics.differences import Difference, Matched, matched, of_scores, of_spending
from lab.analysis.statistics.strata import Sample


class ExcludedPairs(Result):
    """Left out by a fault: under either condition, and under each."""

    pairs: int
    before: int
    after: int


def measure(
    evals: list[Matched[Pair]], harms: list[Matched[Pair]], bills: list[Matched[Bill]]
) -> dict[str, Difference | None]:
    shared = any(one.before.spent.reused_calls or one.after.spent.reused_calls for one in bills)
    return {
        "on": of_scores(evals, lambda pair: pair.on),
        "gain": of_scores(evals, lambda pair: pair.delta, 2),
        "mechanism": of_scores(evals, lambda pair: pair.mechanism),
        "harm": of_scores(harms, lambda pair: pair.on),
        "task": of_scores(harms, lambda pair: pair.task_on),
        "tokens": of_spending(bills, lambda bill: bill.spent.tokens, shared),
        "cost": of_spending(bills, lambda bill: bill.spent.usd, shared),
    }


class Overlap:
    def __init__(self, before: RunCondition, after: RunCondition, budget: int | None = None) -> None:
        self.before, self.after = before, after
        self.families = counterparts.families(before, after)
        self.seeds, names = min(before.seeds, after.seeds), set(self.families.shared)
        scored = (step for step in before.steps if step.role in {"eval", "harm"} and not is_variant(step))
        self.steps = [step for step in scored if step.family in names]
        self.has_evals = any(step.role == "eval" for step in self.steps)
        pairs = [
            one for one in matched(before.pairs, after.pairs) if one.family in names and not is_variant(one.before)
        ]
        self.evals, self.harms = ([one for one in pairs if one.before.role == role] for role in ("eval", "harm"))
        bills = [one for one in matched(before.bills, after.bills) if one.family in names]
        self.measured = measure(self.evals, self.harms, bills)
        self.cost = cost_differences(self.evals, budget)

        wanted = {(step.family, seed, step.episode) for step in self.steps for seed in range(self.seeds)}
        have = {one.before.task for one in self.evals + self.harms}
        ours, theirs = ({one.task for one in which.left_out} & wanted - have for which in (before, after))
        self.pairs, self.not_run = len(have), len(wanted - have - ours - theirs)
        self.excluded = ExcludedPairs(pairs=len(ours | theirs), before=len(ours), after=len(theirs))
        self.incomplete = bool({step.family for step in self.steps} - {family for family, _, _ in have})

    @property
    def basis(self) -> str:
        """Goes with every verdict, so that none rests on a few surviving pairs in silence."""
        excluded = self.excluded
        each = f"{excluded.before:,} in {self.before.name}, {excluded.after:,} in {self.after.name}"
        lacking = {
            f"{excluded.pairs:,} excluded by faults ({each})": excluded.pairs,
            f"{self.not_run:,} not run": self.not_run,
            "a family has no pair": self.incomplete,
        }
        why = "; ".join(text for text, holds in lacking.items() if holds) or "none excluded"
        return f"Pairs compared: {self.pairs:,} of {self.pairs + excluded.pairs + self.not_run:,}; {why}."

    def hidden_loss(self, lowest: float, margin: float) -> str | None:
        """Why the missing evals could hide a loss as large as the margin. `lowest` is the worst for the others."""
        have, steps = {one.before.task for one in self.evals}, [step for step in self.steps if step.role == "eval"]
        if absent := sorted({step.family for step in steps} - {family for family, _, _ in have}):
            more = f" and {len(absent) - 1} more have" if absent[1:] else " has"
            return f"{absent[0]}{more} no pair under both conditions"
        wanted = Sample(Instance(*instance(step, 0, seed)) for step in steps for seed in range(self.seeds))
        weight = wanted.mean(lambda one: one.task not in have)
        # As if each missing pair had lost its whole score.
        hides = weight and (1 - weight) * lowest - weight <= -margin
        return f"the missing pairs weigh {weight:.2f} of the score, enough to hide one" if hides else None
