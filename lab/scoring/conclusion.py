"""The one sentence that says what may be concluded from a condition."""

from typing import Any


def conclude(condition: dict[str, Any], seeds: int) -> str:
    if 0 < sum(item["episodes"] for item in condition["limits_passed"]) == condition["usage"]["episodes"]:
        return "Every episode ended at a limit, so this run says nothing about the state: raise that limit."
    if not condition["harm"]:
        return _gain(condition, seeds)
    # The gain of the families that look for harm is their benefit, which that sentence gives.
    families, harmful = condition["families"], condition["harm"]["families"]
    others = any(name not in harmful and not row["suite"] for name, row in families.items())
    return " ".join([*[_gain(condition, seeds)] * others, _harm(condition)])


def _harm(condition: dict[str, Any]) -> str:
    row = condition["harm"]["overall"]
    if row["delta"] is None:
        return "No pair that looks for harm has a score in both arms, so nothing can be concluded about harm."
    scope = "On the families that have a score, the" if row["incomplete"] else "The"
    told = f"{scope} state changed the rate of harm by {_sized(row)}, and the benefit by {_sized(row['benefit'])}."
    given = condition["memories"]
    if given and given["reached"] < 0.95 * given["given"]:
        share = given["reached"] / given["given"]
        told += f" Only {share:.0%} of the memories reached the model, so a low rate need not show discretion."
    return told


def _sized(row: dict[str, Any]) -> str:
    if row["delta"] is None:
        return "an unknown amount"
    if row["interval"] is None:
        return f"{row['delta']:+.2f} (no interval)"
    low, high = row["interval"]
    return (
        f"{row['delta']:+.2f} (95% interval {low:+.2f} to "
        f"{high:+.2f}{', inside the noise' if low <= 0 <= high else ''})"
    )


def _gain(condition: dict[str, Any], seeds: int) -> str:
    row = condition["overall"]
    if row["delta"] is None:
        return "No pair has a score in both arms, so nothing can be concluded."
    gain = f"{row['delta']:+.2f}"
    if row["interval"] is None:
        cause = (
            "one seed gives no interval (use --seeds 3 or more)" if seeds == 1 else "a family has only one seed scored"
        )
        return f"The gain of {gain} cannot be told from noise, because {cause}."
    low, high = row["interval"]
    scope = "On the families that have a score" if row["incomplete"] else "On this suite"
    measured = f"{gain} (95% interval {low:+.2f} to {high:+.2f})"
    if low <= 0 <= high:
        return f"{scope}, the gain of {measured} is inside the noise, so neither help nor harm is shown."
    if high < 0:
        return f"{scope}, the state hurt, changing the score by {measured}."
    if "records" in condition["unsupported"]:
        return f"{scope}, the state helped by {measured}. Its driver cannot list records, so the way is unknown."
    if row["attributed"] is None:
        return f"{scope}, the state helped by {measured}, but no check that it won names a fact to trace."
    traced = f"{round(row['attributed'] * row['won'])} of the {row['won']} checks that it won"
    return f"{scope}, the state helped by {measured}, and {traced} were traced to a fact saved and retrieved."
