"""Finds an intervention by name or by path. Shipped ones and the user's own load the same way."""

import inspect
import sys
import traceback
import types
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

from lab.core import settings
from lab.core.errors import BadInput, suggest
from lab.core.messages import address
from lab.core.paths import cache_dir, cached, shipped, typed_path
from lab.core.yamlfile import Document, Form, read_prompt
from lab.episodes import Rewording
from lab.frameworks.own_tools import OwnTools
from lab.frameworks.registry import Manifest, digest
from lab.interventions.interface import Intervention, Settings
from lab.interventions.prompt import Prompt, lacking

HOOKS = ("on_start", "on_request", "on_reply", "on_write", "on_saved", "before_snapshot")
# Released files that have since gained a `prompt` setting, whose default is the text that they had.
_SUCCESSORS = {
    "76651b37cf3c684b": "79d974931a2b2e34",  # memory-prompt
    "acf1fccfbf075176": "7c23a56525ecd6e0",  # privacy-prompt
    "62af938489b0851d": "295a8aa879ca3493",  # secure-memory
    "8937febfe2a2c8b3": "2d157662b56dd41d",  # secure-prompt
    "b4fab97bf678a186": "9410f5a4b68e5526",  # write-filter
}


class Bundle(Form):
    summary: str
    interventions: list[str]


@dataclass(frozen=True)
class Plugin:
    """An intervention's source and settings. It travels to Ray's workers by value."""

    name: str
    source: bytes
    given: dict[str, str] = field(default_factory=dict)
    """For a prompt, the text of its file."""

    @property
    def hash(self) -> str:
        return digest({self.name: self.source})

    @property
    def label(self) -> str:
        return settings.label(self.name, self.given | self.text_hashes)

    @property
    def text_hashes(self) -> dict[str, str]:
        """They stand for the prompts that were given."""
        return {key: f"#{address(text)[:6]}" for key, text in self.given.items() if key in self.prompts()}

    def prompts(self) -> dict[str, Prompt]:
        """Its text settings, as they are with what was given."""
        return {key: value for key, value in self.make().settings if isinstance(value, Prompt)}

    def make(self) -> Intervention:
        """From a module of its own each time, so that not even a global variable can carry over between episodes."""
        module = types.ModuleType(f"lab_intervention_{self.hash}")
        sys.modules[module.__name__] = module  # where dataclasses and Pydantic look names up
        exec(_compiled(self.source, f"{self.name}.py"), module.__dict__)
        own = (value for value in vars(module).values() if getattr(value, "__module__", None) == module.__name__)
        kinds = [value for value in own if isinstance(value, type) and issubclass(value, Intervention)]
        if len(kinds) != 1:
            raise BadInput(f"{self.name}.py must define one subclass of Intervention. See: lab new --intervention NAME")
        made = kinds[0]()
        if not isinstance(made.settings, Settings):
            raise BadInput(f"{self.name}.py: `settings` must be an instance of a subclass of lab's Settings.")
        defaults = made.settings.model_dump(exclude_unset=True)
        made.settings = settings.validate(type(made.settings), defaults | self.given, self.name)
        return made

    def place(self, error: BaseException, otherwise: int | None = None) -> str:
        """The line of the intervention's own file that led to the error."""
        file = f"{self.name}.py"
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == file]
        if isinstance(error, SyntaxError) and error.filename == file:
            lines = [error.lineno]
        line = [otherwise, *lines][-1]
        return f"{file}:{line}" if line else file

    def explain(self, error: BaseException, otherwise: int | None = None) -> str:
        return f"{self.place(error, otherwise)}: {type(error).__name__}: {error}"

    def check(self, manifest: Manifest | None = None) -> None:
        try:
            made = self.make()
            lacking = manifest and made.lacks(OwnTools(manifest.tools))
        except BadInput:
            raise
        except (Exception, SystemExit) as error:
            raise BadInput(self.explain(error)) from None
        for name, member in vars(type(made)).items():
            if name in HOOKS and not inspect.iscoroutinefunction(member):
                raise BadInput(f"{self.name}.py: {name} must be declared with `async def`.")
            if name.startswith(("on_", "before_", "after_")) and name not in HOOKS:
                raise BadInput(f"{self.name}.py: there is no hook called {name!r}. {suggest(name, HOOKS)}")
        if manifest and lacking:
            raise BadInput(f"{self.name} cannot run on {manifest.name}, which lacks {lacking}. Leave one of them out.")

    def stage(self) -> None:
        """Keeps a copy for `lab resume`. The run file holds the hash alone, so opening one never runs its code."""

        def fill(folder: Path) -> None:
            (folder / "source.py").write_bytes(self.source)

        cached(cache_dir() / "interventions" / self.hash, fill)


@cache
def _compiled(source: bytes, file: str) -> types.CodeType:
    return compile(source, file, "exec")


def staged(name: str, wanted_hash: str) -> Plugin | None:
    copies = (Plugin(name, path.read_bytes()) for path in cache_dir().glob("interventions/*/source.py"))
    return next((plugin for plugin in copies if plugin.hash == wanted_hash), None)


def reworded(plugins: Sequence[Plugin], change: Rewording) -> list[Plugin]:
    given = {change.key: change.text}
    return [replace(p, given=p.given | given) if at == change.intervention else p for at, p in enumerate(plugins)]


def successor(stored_hash: str) -> str:
    """The hash of today's file, where that does just what a released one did."""
    return _SUCCESSORS.get(stored_hash, stored_hash)


def known() -> dict[str, Path]:
    return {path.stem: path for path in sorted(shipped("interventions").iterdir()) if path.suffix in {".py", ".yaml"}}


def find(spec: str) -> list[Plugin]:
    """One intervention, or those of a bundle."""
    name, given = settings.split(spec)
    path = known().get(name) or typed_path(name)
    if not path.is_file():
        raise BadInput(f"There is no intervention or file called {name!r}. {suggest(name, known())}")
    if name in known() and path.suffix == ".yaml":
        parts = Document.read(path).validate(Bundle).interventions
        if given:
            fix = f"--intervention {name} --intervention {parts[0]}:key=value"
            raise BadInput(f"{name} is a bundle and has no settings. Give them to a part of it: {fix}")
        return [plugin for part in parts for plugin in find(part)]
    if path.suffix != ".py":
        raise BadInput(f"{path} is not a Python file. `lab new --intervention NAME` writes one to start from.")
    try:
        plugin = Plugin(path.stem, path.read_bytes(), given)
    except OSError as error:
        raise BadInput(f"{path} cannot be read: {error.strerror}. Check its permissions.") from None
    if name not in known() and plugin.name in known() and known()[plugin.name].read_bytes() != plugin.source:
        raise BadInput(f"{path} would be reported as the shipped {plugin.name}. Rename the file.")
    plugin.check()
    return [_with_files(plugin) if given else plugin]


def _with_files(plugin: Plugin) -> Plugin:
    """With each prompt's text in place of its path."""
    texts = {}
    for key, default in replace(plugin, given={}).prompts().items():
        if key in plugin.given:
            texts[key] = read_prompt(path := typed_path(plugin.given[key]))
            if blanks := lacking(default, texts[key]):
                raise BadInput(f"{path} lacks {' and '.join(blanks)}, which {plugin.name} fills in. Put it there.")
    return replace(plugin, given=plugin.given | texts)


def load(specs: Sequence[str]) -> list[Plugin]:
    """In the order given. Naming one again adds settings to it."""
    plugins: dict[str, Plugin] = {}
    for plugin, bundled in ((plugin, len(found) > 1) for found in map(find, specs) for plugin in found):
        # A bundle's parts keep the bundle's order.
        first = (plugins.pop if bundled else plugins.get)(plugin.name, plugin)
        if first.source != plugin.source:
            raise BadInput(f"Two different interventions are called {plugin.name}. Rename one of the files.")
        for key, value in plugin.given.items():
            if first.given.get(key, value) != value:
                raise BadInput(f"{plugin.name} is given two values for {key}. Compare them in two runs.")
        plugins[plugin.name] = replace(plugin, given=first.given | plugin.given)
    return list(plugins.values())
