"""Turns options into a study: its conditions, their frameworks and interventions, and its families."""

import re
import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from lab.core import settings
from lab.core.errors import BadInput
from lab.core.paths import typed_path
from lab.engine.studies.options import Pins, StudyOptions
from lab.episodes import Limits
from lab.gateway.models import resolve
from lab.interventions import loading
from lab.runfile import study
from lab.runfile.study import Condition, ConditionCode, Study
from lab.sandbox.build import Say, room_for
from lab.scoring.grading import verdicts
from lab.suites import Options, catalogue

PROVIDER = "provider"
"""As --judge-url: the judge is at its own provider, whatever --base-url says."""


@dataclass(frozen=True)
class StudyPlan:
    study: Study
    used: list[ConditionCode]
    scenarios: catalogue.Scenarios
    reused: Sequence[Path] = ()


def plan(options: StudyOptions, say: Say, dry_run: bool = False) -> StudyPlan:
    for key, example in {"framework": "hermes", "model": "minimax"}.items():
        if not getattr(options, key):
            raise BadInput(f"Missing option --{key}. Add one, as in --{key} {example}. `lab list` shows them.")
    for warning in options.warnings:
        say(warning)
    unbuilt: dict[str, str] = {}
    variants = study.vary(loading.load(options.intervention), options.vary)
    crossed = study.cross(options.framework, options.model, options.base_url, variants, unbuilt, say)
    used = [parts for _, parts in crossed]
    data = [typed_path(path) for path in options.data]
    for_suites = Options(
        data=data, limit=options.limit, seeds=options.seeds, dry_run=dry_run, sandbox=options.sandbox, say=say
    )
    scenarios = catalogue.choose(options.scenarios, for_suites, options.memories)
    room = room_for(*(parts.framework.manifest for parts in used))
    planned = Study(
        id=uuid.uuid4().hex,
        conditions=[condition for condition, _ in crossed],
        limits=settings.validate(Limits, room | options.episode_limits, "--episode-limits"),
        judges=[verdicts.find(options.judge, judge_url(options.judge_url, options.base_url))] if options.judge else [],
        embedder=resolve(options.embeddings, options.base_url) if options.embeddings else None,
        suites=scenarios.suites,
        unbuilt=unbuilt,
        **options.model_dump(include={"seeds", "settle", "sandbox", "max_cost", "max_tokens"}),
    )
    if planned.embedder and planned.embedder.local_size:
        planned.embedder = None  # the default is on this machine already
    if options.base_url and not any(model.own_server for model in planned.models):
        raise BadInput("--model local starts its own server. For the one at --base-url, write --model openai/NAME.")
    for note in dict.fromkeys(model.note for model in planned.models if model.note):
        say(f"Warning: {note}")
    pins = Pins(
        versions={name: version(name) for name in ("ablation-lab", "litellm", "ray")},
        families={file.name: file.hash for file in scenarios.families},
        frameworks=_framework_pins(planned.conditions),
        interventions={p.name: " ".join([p.hash, *p.text_hashes.values()]) for c in used for p in c.interventions},
    )
    _hold_to(options.pins or Pins(), pins, say)
    planned.recipe = options.recorded(pins)
    study.check(planned, used, scenarios.families, needs_judge=not dry_run)
    return StudyPlan(planned, used, scenarios)


def judge_url(own: str | None, base_url: str | None) -> str | None:
    return None if own == PROVIDER else own or base_url


def _framework_pins(conditions: list[Condition]) -> dict[str, str]:
    """By the label without its hashes, or an edited framework would pass for one that has no pin."""
    pins: dict[str, str] = {}
    for label, own in {condition.framework: condition.framework_hash for condition in conditions}.items():
        name = re.sub(r"#[0-9a-f]{6}\b|@[^:#]*\+(checkout|git)\.\w+", "", label)
        while name in pins:
            name += "'"
        pins[name] = " ".join([own, *re.findall(r"(?<==)#[0-9a-f]{6}\b", label)])  # and the files of its settings
    return pins


def _hold_to(then: Pins, now: Pins, say: Say) -> None:
    changed = [
        name
        for kind in ("families", "frameworks", "interventions")
        for name, pinned in getattr(then, kind).items()
        if getattr(now, kind).get(name, pinned) not in {pinned, loading.successor(pinned)}
    ]
    if changed:
        more = f" and {len(changed) - 5} more" if len(changed) > 5 else ""
        raise BadInput(
            f"These have changed since the study was recorded: {', '.join(changed[:5])}{more}. "
            "Put them back, or remove `pins` from the file."
        )
    for name, pinned in then.versions.items():
        if now.versions.get(name, pinned) != pinned:
            say(f"Note: the study was recorded with {name} {pinned}, and this is {now.versions[name]}.")
