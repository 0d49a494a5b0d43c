"""The kinds of sandbox, and the choice between them."""

from collections.abc import Sequence
from typing import Protocol

from lab.core.errors import BadInput, CannotStart, suggest
from lab.episodes import Limits
from lab.frameworks.registry import Framework
from lab.sandbox.build import Build, NoBaseImage, Say
from lab.sandbox.host import Bubblewrap, Process
from lab.sandbox.pipe import Channel


class Kind(Protocol):
    def missing(self) -> str | None:
        """Why it cannot be used here, with the fix."""

    def prepare(self, framework: Framework, say: Say) -> Build: ...

    def launch(self, build: Build, limits: Limits) -> Channel: ...


class _Docker:
    """Imports the Docker SDK only when it is used."""

    def _kind(self) -> Kind:
        from lab.sandbox.containers import Docker

        return Docker()

    def missing(self) -> str | None:
        return self._kind().missing()

    def prepare(self, framework: Framework, say: Say) -> Build:
        return self._kind().prepare(framework, say)

    def launch(self, build: Build, limits: Limits) -> Channel:
        return self._kind().launch(build, limits)


# In the order that `auto` tries them.
KINDS: dict[str, Kind] = {"docker": _Docker(), "bubblewrap": Bubblewrap(), "process": Process()}
NO_WALLS = "the process sandbox isolates nothing, so the agent can reach this machine's files and network"


def choose(asked: str, say: Say = lambda text: None) -> str:
    for name, kind in KINDS.items() if asked == "auto" else []:
        if not (reason := kind.missing()):
            return name
        say(f"Skipping the {name} sandbox: {reason}")
    if asked not in KINDS:
        raise BadInput(f"There is no sandbox called {asked!r}. {suggest(asked, ['auto', *KINDS])}")
    if reason := KINDS[asked].missing():
        raise BadInput(f"The {asked} sandbox cannot be used: {reason} Or choose another with --sandbox.")
    return asked


def prepare(asked: str, frameworks: Sequence[Framework], say: Say) -> list[Build]:
    try:
        kind = KINDS[choose(asked, say)]
        return [kind.prepare(framework, say) for framework in frameworks]
    except (NoBaseImage, CannotStart) as error:
        if asked != "auto":
            raise
        # Never down to `process`: someone who runs Docker expects isolation.
        if reason := KINDS["bubblewrap"].missing():
            raise BadInput(f"{error}\nBubblewrap cannot be used either: {reason}") from None
        say(f"{error} Using bubblewrap instead")
        return prepare("bubblewrap", frameworks, say)
