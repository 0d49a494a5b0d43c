"""Finds and opens the runs whose calls a run reuses."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from lab.core.errors import BadInput
from lab.engine.studies import source_files
from lab.gateway.models import Model
from lab.runfile.copying import open_copy
from lab.runfile.reading import RunFile, locate, open_run
from lab.runfile.study import SELF, ReusedRun, Study
from lab.sandbox.build import Say

NONE = "none"
"""As `lab resume --reuse`: go on with no source."""
_SAMPLING = ("temperature", "top_p", "reasoning", "max_tokens")


def difference(then: Model, now: Model) -> str | None:
    """Why a reply of the one is no sample of the other. Prices, retries and a server's address do not bear on it."""
    if (then.litellm_name, then.local_size) != (now.litellm_name, now.local_size):
        return f"its model is {then.label}"
    if then.own_server != now.own_server:
        return f"it called {'a server at --base-url' if then.own_server else 'the provider, with no --base-url'}"
    for name in _SAMPLING:
        if (was := getattr(then.settings, name)) != getattr(now.settings, name):
            return f"its model's {name} is {'not set' if was is None else was}"
    return None


def choose(study: Study, names: Sequence[str], say: Say) -> list[Path]:
    """Puts what --reuse names into the study, and returns the files."""
    study.reuses_itself, study.reused = SELF in names, []
    paths = list(dict.fromkeys(locate(name).resolve() for name in names if name not in {SELF, NONE}))
    for path in paths:
        with open_run(str(path)) as source:
            if source.study.id and source.study.id == study.id:
                raise BadInput(f"{path.name} is this run, or a copy of it. For its other conditions, use --reuse self.")
            study.reused.append(ReusedRun(name=path.name, id=source.study.id))
            for warning in dict.fromkeys(_warnings(study, source)):
                say(f"Warning: {warning}")
    if study.reuses_itself and len(study.conditions) == 1:
        say("Warning: --reuse self shares calls between conditions, and this run has only one.")
    return paths


def _warnings(study: Study, source: RunFile) -> Iterator[str]:
    theirs, name = [condition.model for condition in source.study.conditions], source.path.name
    same = [(old, c.model) for old in theirs for c in study.conditions if not difference(old, c.model)]
    if not same:
        yield f"no agent's call can be reused from {name}: {difference(theirs[0], study.conditions[0].model)}."
    judges = [(old.model, new.model) for old in source.study.judges for new in study.judges]
    for old, new in same + [pair for pair in judges if not difference(*pair)]:
        if new.own_server and old.url != new.url:
            yield f"{name} called {old.url}. Its replies are reused as those of the same model at {new.url}."


def refuse_offline_without_a_source(study: Study) -> None:
    if not study.reused:
        raise BadInput("--offline answers every call from an earlier run. Name one with --reuse RUN.")


def found(run: RunFile) -> dict[ReusedRun, Path | None]:
    """Each is looked for where it was, beside the run, and in traces/."""
    return {reused: _find(reused, run) for reused in run.study.reused}


def _find(reused: ReusedRun, run: RunFile) -> Path | None:
    name = Path(reused.name).name  # a run file from someone else must not choose a folder
    for place in [*source_files.reused_files(run.study), str(run.path.with_name(name)), name]:
        with suppress(BadInput), open_run(place) as source:
            if source.study.id == reused.id and (reused.id or source.path.name == name):
                return source.path
    return None


def refuse_missing(run: RunFile) -> None:
    """Going on without it would pay for what the user expects to be free."""
    for reused, path in found(run).items():
        if path is None:
            raise BadInput(
                f"This run reuses {reused.name}, which was moved or removed. Give it with --reuse RUN, "
                f"or pay for the rest with --reuse {SELF if run.study.reuses_itself else NONE}."
            )


@contextmanager
def opened(run: RunFile, say: Say) -> Iterator[list[RunFile]]:
    """Copies, so that a source which is still being written is not held up."""
    with ExitStack() as stack:
        paths = found(run)
        for reused in (reused for reused, path in paths.items() if path is None):
            say(f"Warning: {reused.name} was moved or removed, so nothing more is reused from it.")
        yield [stack.enter_context(open_copy(str(path))) for path in paths.values() if path]
