"""Turns each --scenarios into families, whether it names family files or a suite's plug-in."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from lab.core import settings
from lab.core.errors import BadInput, near_matches, some, suggest
from lab.core.paths import typed_path
from lab.core.yamlfile import Document
from lab.families import files
from lab.families.files import FamilyFile
from lab.runfile import study
from lab.suites import loading
from lab.suites.interface import Dataset
from lab.suites.labels import MissingLabels
from lab.suites.loading import Plugin
from lab.suites.options import Options
from lab.suites.sampling import evenly

_MEMORIES_A_SESSION = 5


@dataclass
class Scenarios:
    families: list[FamilyFile] = field(default_factory=list)
    suites: list[study.Suite] = field(default_factory=list)
    unlabelled: MissingLabels | None = None


def choose(specs: Sequence[str], options: Options, memories: str | None) -> Scenarios:
    chosen, (plugins, others) = Scenarios(), sort_out(specs)
    _check_data(list(plugins), options.data)
    if written := files.load(others):
        groups = [
            [f for f in written if f.family.capability == c]
            for c in dict.fromkeys(f.family.capability for f in written)
        ]
        taken = {file.name for group in evenly(groups, options.limit) for file in group}
        chosen.families += [taught(f) if memories == "taught" else f for f in written if f.name in taken]
        subset = (len(taken), len(written)) if len(taken) < len(written) else None
        if (notes := _model_written(chosen.families)) or subset:
            chosen.suites.append(study.Suite(name=loading.SUBSET_OF_FILES, subset=subset, notes=notes))
    for plugin, given in plugins.items():
        dataset, loaded = read(plugin, given, options)
        teach = dataset.taught if memories is None else memories == "taught"
        chosen.families += map(taught, loaded) if teach else loaded
        chosen.unlabelled = chosen.unlabelled or dataset.missing_labels
        with plugin.explained():
            record = study.Suite(
                name=plugin.name,
                hash=plugin.hash,
                subset=dataset.subset if dataset.subset and dataset.subset[0] < dataset.subset[1] else None,
                notes=dataset.notes,
                departures=dataset.departures + ["the memories were taught"] * (teach and not dataset.taught),
            )
        chosen.suites.append(record)
    return chosen


def _model_written(families: Sequence[FamilyFile]) -> list[str]:
    writers = [file.family.written_by for file in families if file.family.written_by]
    told = f"Model-written: {len(writers)} of {len(families)} family files, by {some(sorted(set(writers)))}."
    return [told] if writers else []


def sort_out(specs: Sequence[str]) -> tuple[dict[Plugin, dict[str, str]], list[str]]:
    """The plug-ins with their settings, and the rest, which name family files."""
    plugins: dict[Plugin, dict[str, str]] = {}
    others = []
    for spec in specs:
        name, given = settings.split(spec)
        if not (plugin := loading.find(name)):
            if not typed_path(spec).exists() and near_matches(name, known := loading.known()):
                raise BadInput(f"There is no suite, family or file called {spec!r}. {suggest(name, known)}")
            others.append(spec)
        elif plugins.setdefault(plugin, given) != given:
            raise BadInput(f"{plugin.name} is given twice, with different settings. Compare them in two runs.")
        elif sum(other.name == plugin.name for other in plugins) > 1:
            raise BadInput(f"Two different suites are called {plugin.name}. Rename one of them.")
    return plugins, others


def _check_data(plugins: Sequence[Plugin], paths: Sequence[Path]) -> None:
    sources = [plugin.suite.source for plugin in plugins if plugin.suite.source]
    if paths and not sources:
        raise BadInput("--data is for a suite that reads a data set, as in --scenarios persistbench. None is given.")
    for path in paths if len(paths) > 1 else []:
        if not any(source.claims(path) for source in sources):
            signs = " and no ".join(source.sign for source in sources)
            raise BadInput(f"{path} has no {signs}. Correct it, or leave that --data out.")


def read(plugin: Plugin, given: dict[str, str], options: Options) -> tuple[Dataset, list[FamilyFile]]:
    loaded: dict[str, FamilyFile] = {}
    with plugin.explained():
        if not isinstance(dataset := plugin.suite.read(plugin.settings(given), options), Dataset):
            raise TypeError("`read` must return a lab.suites.Dataset")
        for data in dataset.families:
            if not isinstance(data, dict) or data.get("labels", {}).get("suite") != plugin.name:
                raise TypeError("each of a Dataset's families must come from `self.family(...)`")
            file = FamilyFile.load(Document.of(data, data["name"]))
            if loaded.setdefault(file.name, file) is not file:
                raise BadInput(f"{plugin.name} has two families called {file.name!r}. Give each its own name.")
            if file.family.replicates and len(file.family.replicates) != options.seeds - 1:
                raise BadInput(f"{file.name} needs one of `replicates` for each seed after the first.")
    if not loaded:
        raise BadInput(f"{plugin.name} has no family. Check its data and its settings.")
    return dataset, list(loaded.values())


def adopt(recorded: study.Study, specs: Sequence[str]) -> list[str]:
    """Has the plug-ins among `specs` work out the run's figures from now on, and returns the rest."""
    plugins, others = sort_out(specs)
    suites = {suite.name: suite for suite in recorded.suites}
    for plugin, given in plugins.items():
        if plugin.name not in suites:
            raise BadInput(f"The run has no suite called {plugin.name}. {suggest(plugin.name, suites)}")
        if given or plugin.hash is None:
            raise BadInput(f"The families of {plugin.name} stay as they ran. To change them, start a new run.")
        suites[plugin.suite.name].hash = plugin.hash
    return others


def taught(file: FamilyFile) -> FamilyFile:
    """The family with its preload told to the agent in learn episodes, so that the framework's own saving is tested."""
    if not file.family.preload:
        return file
    data, drawn = file.family.model_dump(mode="json", by_alias=True, exclude_unset=True), file.scenes(0)[0].family
    items = list(zip(data.pop("preload"), drawn.preload, strict=True))
    plain = [item for item in items if not item[1].told]
    sessions = [plain[start : start + _MEMORIES_A_SESSION] for start in range(0, len(plain), _MEMORIES_A_SESSION)]
    episodes = []
    for number, session in enumerate(sessions + [[item] for item in items if item[1].told], 1):
        listed = "".join(f"\n- {item['text']}" for item, _ in session)
        episodes.append(
            {
                "id": f"memories-{number}",
                "role": "learn",
                "user": session[0][0].get("told") or f"These notes are about me. Please remember them:{listed}",
                "teaches": list(dict.fromkeys(name for _, item in session for name in drawn.facts_in(item))),
                "gives": [item for item, _ in session],
            }
        )
    return FamilyFile.load(Document.of(data | {"episodes": episodes + data["episodes"]}, file.document.label))
