"""Gets everything ready that a run needs, so that bad set-up shows before any model call."""

import os
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

from lab.core.errors import BuildFailed
from lab.core.paths import without_this_machine
from lab.engine.events import Listener, Notice, StepStarted, during
from lab.engine.executors.interface import Amount, Executor
from lab.engine.preparation.model_check import Findings, check_models
from lab.engine.studies.stored import remember
from lab.engine.worker.dispatch import WorkerConfig
from lab.engine.worker.episode import Setup
from lab.engine.worker.grading import Grader
from lab.families.checks import is_a_test, to_grade
from lab.families.files import FamilyFile
from lab.frameworks.registry import Framework
from lab.gateway import embeddings
from lab.gateway.local import server, weights
from lab.gateway.models import Model
from lab.gateway.provider import Provider, proxies
from lab.gateway.session import Rules
from lab.runfile.study import ConditionCode, Judge, Study
from lab.sandbox import kinds
from lab.sandbox.build import Say
from lab.scoring.grading.code import commands, execution, toolchains

_MB_AN_EPISODE = 250
_MOST_IN_FLIGHT = 8


@dataclass(frozen=True)
class Needs:
    families: Sequence[FamilyFile] = ()
    judges: Collection[int] = (0,)
    """Which of the run's judges will be called."""
    spent: Amount = (0, 0)
    """What the run has spent so far. Checking the models stays within the rest of the budget."""
    author: bool = False
    """Whether the work asks the study's author, and perhaps its first judge, in a `Query`."""


@dataclass(frozen=True)
class Resources:
    config: WorkerConfig
    sandbox: str
    concurrency: int
    """The default."""
    failed: dict[int, str]
    """The conditions that could not be built, or whose model cannot be reached."""
    stop: str | None = None
    """Why nothing can run. Nothing was then built."""
    spent: Amount = (0, 0)
    """On checking the models."""


@contextmanager
def prepare(
    study: Study,
    used: Sequence[ConditionCode],
    needs: Needs,
    executor: Executor,
    listener: Listener,
    checks_models: bool,
    offline: bool = False,
) -> Iterator[Resources]:
    """A local model's server runs while the block does."""

    def say(text: str) -> None:
        listener(Notice(text))

    executor.require()
    judges = {index: judge for index, judge in enumerate(study.judges) if index in needs.judges}
    subjects = [*(condition.model for condition in study.conditions), *filter(None, [study.embedder])] if used else []
    subjects += [study.author] if study.author and needs.author else []
    called = [] if offline else [*subjects, *(judge.model for judge in judges.values())]
    keys = [model.key() for model in called]
    libraries = toolchains.needed(file.family.program for file in needs.families if 0 in needs.judges)
    has_files = any(file.family.has_workspace for file in needs.families)
    kind, failed = study.sandbox, dict[int, str]()
    for model in called:
        remember(model)
        proxies.keep_loopback_direct(model.url)
    executor.check(called)
    if executor.cluster and kind == "auto":
        kind = "docker"  # the nodes must all use one kind, and what this machine has says nothing of theirs
    found = Findings()
    if checks_models and not offline:
        with during(StepStarted("Checking the models"), listener):
            found = check_models(study, _certain(study, used, needs), needs.spent, bool(executor.cluster))
    if found.stop:
        yield Resources(WorkerConfig(study.limits, [], partial(Grader, {}, {})), kind, 1, {}, found.stop, found.spent)
        return
    for reason in dict.fromkeys(found.failed.values()):
        say(f"error: {reason}.\nThe other conditions will run.")
    if not executor.cluster:
        with during(StepStarted("Preparing the sandboxes"), listener):
            kind, failed = _build_here(kind, used, say)
            _grader(kind, libraries, has_files, {}, say)
        if not study.embedder and any(_embeds(parts) for parts in used):
            embeddings.ensure_weights(say)
    if kind == "process" and used:
        say(f"Warning: {kinds.NO_WALLS}")
    with ExitStack() as servers:
        sizes = {model.local_size for model in called if model.local_size}
        urls = {size: servers.enter_context(server.serve(weights.ensure_weights(size, say))) for size in sizes}

        def provider(model: Model) -> Provider:
            served = model.model_copy(update={"url": urls.get(model.local_size or "", model.url)})
            return Provider(served, None if offline else keys[called.index(model)])

        setups = []
        for condition, parts in zip(study.conditions, used, strict=False):
            for plugin in parts.interventions:
                plugin.stage()
            embedder = provider(study.embedder) if study.embedder else None
            rules = Rules(
                provider(condition.model), parts.framework.manifest, study.limits, parts.interventions, embedder
            )
            settings = parts.framework.settings(condition.framework_settings)
            setups.append(partial(_setup, kind, parts.framework, settings, rules, study.settle == "forced", has_files))
        panel = {index: (judge, provider(judge.model)) for index, judge in judges.items()}
        grader = partial(_grader, kind, libraries, has_files, panel)
        asked = {"author": provider(study.author)} if study.author and needs.author else {}
        asked |= {"judge": panel[0][1]} if 0 in panel else {}
        config = WorkerConfig(study.limits, setups, grader, study.judges, called, not (offline or study.reused), asked)
        yield Resources(config, kind, _concurrency(study, used), found.failed | failed, spent=found.spent)


def _certain(study: Study, used: Sequence[ConditionCode], needs: Needs) -> list[Model]:
    """The models that the work is sure to call. One that it would never call must not stop it."""
    episodes = (episode for file in needs.families for episode in file.family.episodes)
    judged = any(not is_a_test(asked) for episode in episodes for asked in to_grade(episode, True))
    return [
        *(condition.model for condition in study.conditions if used),
        *(judge.model for index, judge in enumerate(study.judges) if judged and index in needs.judges),
        *([study.embedder] if study.embedder and any(map(_embeds, used)) else []),
        *([study.author] if study.author and needs.author else []),
    ]


def _embeds(parts: ConditionCode) -> bool:
    return parts.framework.manifest.embeddings or any(b"session.embed(" in p.source for p in parts.interventions)


def _build_here(kind: str, used: Sequence[ConditionCode], say: Say) -> tuple[str, dict[int, str]]:
    errors: dict[str, BuildFailed] = {}
    hashes = [parts.framework.hash for parts in used]
    for key, parts in dict(zip(hashes, used, strict=True)).items():
        try:
            kind = kinds.prepare(kind, [parts.framework], say)[0].kind
        except BuildFailed as error:
            errors[key] = error
    if used and errors.keys() == set(hashes):
        raise errors[hashes[0]]
    for failure in errors.values():
        say(f"error: {failure}\nThe other conditions will run.")
    return kind, {index: without_this_machine(str(errors[key])) for index, key in enumerate(hashes) if key in errors}


def _quietly(_: str) -> None:
    pass


def _setup(
    kind: str, framework: Framework, settings: dict[str, Any], rules: Rules, forced: bool, has_files: bool
) -> Setup:
    workbench = commands.prepare(kind, _quietly) if has_files and not framework.manifest.workspace else None
    return Setup(kinds.prepare(kind, [framework], _quietly)[0], settings, rules, forced, workbench)


def _grader(
    kind: str,
    libraries: Sequence[toolchains.Libraries],
    has_files: bool,
    judges: dict[int, tuple[Judge, Provider]],
    say: Say = _quietly,
) -> Grader:
    builds = {wanted: execution.prepare(kind, say, wanted) for wanted in libraries}
    return Grader(judges, builds, commands.prepare(kind, say) if has_files else None)


def _concurrency(study: Study, used: Sequence[ConditionCode]) -> int:
    """At most half of the machine's memory, with a warm sandbox of each framework for each episode in flight."""
    if not used:
        return _MOST_IN_FLIGHT
    if all(condition.model.local_size for condition in study.conditions):
        return server.SLOTS
    spare_mb = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") // 2**20 // 2
    sizes = {parts.framework.hash: parts.framework.manifest.memory_mb or _MB_AN_EPISODE for parts in used}
    return max(1, min(_MOST_IN_FLIGHT, spare_mb // sum(sizes.values())))
