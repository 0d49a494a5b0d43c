"""The report that `lab report --json` prints. Run as a module, this prints its JSON schema."""

import ast
import inspect
import json
from itertools import pairwise
from typing import Any, Literal

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue

from lab.analysis.baselines import Baselines
from lab.analysis.cost import Cost
from lab.analysis.diagnosis import Diagnosis, Memories, State
from lab.analysis.effects import AcrossModels, Activity, Effect
from lab.analysis.gains import FamilyRow, GainRow
from lab.analysis.harm import Harm
from lab.analysis.incidents import CutOff, Excluded, LimitExceeded, RefusedRecord, Unclear
from lab.analysis.judges import JudgeReport
from lab.analysis.result import OMITTED, Result
from lab.analysis.savings import Savings
from lab.analysis.spending import Usage
from lab.analysis.token_sources import TokenSources
from lab.analysis.variance import Detection, Variance
from lab.suites.display import Display


class ConditionReport(Result):
    """One framework with one model and one set of interventions."""

    framework: str
    framework_version: str
    model: str
    model_name: str
    base_url: str | None
    interventions: list[str]
    sandbox: str
    settle: str
    notes: list[str]
    unsupported: list[str]
    """What the framework's driver cannot do."""
    overall: GainRow
    capabilities: dict[str, GainRow]
    families: dict[str, FamilyRow]
    curves: dict[str, dict[str, GainRow]]
    """By `competitors` or `gap`, and then by its level."""
    ceiling: bool | None
    """The score with memory is 0.95 or more, so this suite cannot separate such agents."""
    floor: bool | None
    """The controls score under 0.5 in both arms, and so do the evals with memory. Null with no controls."""
    cost: Cost | None
    token_sources: TokenSources | None
    variance: Variance | None
    """Null with one seed."""
    harm: Harm | None
    """Null unless an eval looks for harm."""
    memories: Memories | None
    suites: dict[str, dict[str, Any]]
    """Each suite's own figures, in a shape of its choosing."""
    suite_displays: dict[str, Display] | None = OMITTED
    diagnosis: Diagnosis
    state: State
    exclusions: list[Excluded]
    limits_passed: list[LimitExceeded]
    cut_off: list[CutOff]
    unclear: list[Unclear]
    preload_refused: list[RefusedRecord]
    activity: dict[str, Activity]
    """By intervention."""
    usage: Usage
    probe_usage: Usage | None = OMITTED
    baselines: Baselines | None = OMITTED
    conclusion: str = ""


class Report(Result):
    """What `lab report --json` prints. Null means unknown. `docs/method.md` defines the numbers."""

    format: Literal[1] = 1
    run: str
    status: str
    """complete, stopped, or interrupted, which a run that is still going also has."""
    reason: str | None
    seeds: int
    seeds_compared: list[int] | None
    """In an unfinished run, the seeds that every condition finished. Null means all."""
    subsets: dict[str, tuple[int, int]]
    """For a suite that was sampled, how many items were taken, and of how many."""
    notes: list[str]
    unbuilt: dict[str, str]
    """Frameworks that could not be built, with the reason."""
    scorings: int
    conditions: list[ConditionReport]
    effects: list[Effect]
    across_models: list[AcrossModels]
    judges: list[JudgeReport]
    reuse: Savings | None = OMITTED
    detect: Detection | None = OMITTED


class _Described(GenerateJsonSchema):
    def model_schema(self, schema: Any) -> JsonSchemaValue:
        """Pydantic can read the fields' docstrings itself, but would do so on import, in every `lab report`."""
        made = super().model_schema(schema)
        for model in (model for model in reversed(schema["cls"].__mro__) if issubclass(model, Result)):
            (definition,) = (
                node for node in ast.parse(inspect.getsource(model)).body if isinstance(node, ast.ClassDef)
            )
            for statements in pairwise(definition.body):
                match statements:
                    case ast.AnnAssign(target=ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                        made["properties"][name]["description"] = inspect.cleandoc(text)
        return made

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def field_is_required(self, field: Any, total: bool) -> bool:
        return "serialization_exclude_if" not in field


def json_schema() -> dict[str, Any]:
    schema = Report.model_json_schema(mode="serialization", schema_generator=_Described)
    return {"$schema": _Described.schema_dialect, **schema}


if __name__ == "__main__":
    print(json.dumps(json_schema(), indent=1))
