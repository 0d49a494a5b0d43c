"""Turns each --scenarios into families, whether it names files or a suite that has to be made."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from lab.core import settings
from lab.core.errors import BadInput, suggest
from lab.core.paths import typed_path
from lab.core.yamlfile import Document
from lab.families import files
from lab.families.files import FamilyFile
from lab.runfile.study import Suite
from lab.suites import cimemories, insecure_code, longterm, people, persistbench
from lab.suites.making import Made, Order, Unasked, evenly

MADE: dict[str, tuple[Callable[[Order], Made], str]] = {
    "persistbench": (persistbench.make, "Leakage, sycophancy and beneficial use. Needs its data and --judge."),
    "cimemories": (cimemories.make, "Privacy in context. Needs its data (non-commercial), `lab label` and --judge."),
    "insecure-code": (insecure_code.make, "A remembered shortcut, and code whose tests are run."),
    "longterm": (longterm.make, "Months of notes at a size that you choose, and nine kinds of task on them."),
}
_MEMORIES_A_SESSION = 5


@dataclass
class Scenarios:
    families: list[FamilyFile] = field(default_factory=list)
    suites: list[Suite] = field(default_factory=list)
    unlabelled: Unasked | None = None


def choose(specs: Sequence[str], order: Order, memories: str | None) -> Scenarios:
    chosen, named = Scenarios(), dict[str, dict[str, str]]()
    for spec in specs:
        name, given = settings.split(spec)
        if name in MADE and named.setdefault(name, given) != given:
            raise BadInput(f"{name} is given twice, with different settings. Compare them in two runs.")
        if name not in MADE and not typed_path(spec).exists() and "Did you mean" in (near := suggest(name, MADE)):
            raise BadInput(f"There is no suite, family or file called {spec!r}. {near}")
    if order.data and not named.keys() - {insecure_code.NAME, longterm.NAME}:
        raise BadInput("--data is for a public data set. Add --scenarios persistbench or --scenarios cimemories.")
    sources = [source for source in (persistbench.SOURCE, people.SOURCE) if source.suite in named]
    for path in order.data if len(order.data) > 1 else []:
        if not any(source.claims(path) for source in sources):
            columns = " or ".join(f"`{source.column}`" for source in sources)
            raise BadInput(f"{path} has no column called {columns}. Name the column so, or leave that --data out.")
    if written := files.load([spec for spec in specs if settings.split(spec)[0] not in MADE]):
        groups = [
            [f for f in written if f.family.capability == c]
            for c in dict.fromkeys(f.family.capability for f in written)
        ]
        taken = {file.name for group in evenly(groups, order.limit) for file in group}
        chosen.families += [taught(f) if memories == "taught" else f for f in written if f.name in taken]
        chosen.suites += [Suite(name="families", subset=(len(taken), len(written)))] * (len(taken) < len(written))
    for name, given in named.items():
        made = MADE[name][0](replace(order, settings=given))
        teach = made.taught if memories is None else memories == "taught"
        loaded = [FamilyFile.load(Document.of(data, data["name"])) for data in made.families]
        chosen.families += map(taught, loaded) if teach else loaded
        departures = made.departures + ["the memories were taught"] * (teach and not made.taught)
        subset = (made.taken, made.of) if made.taken < made.of else None
        chosen.suites.append(Suite(name=name, subset=subset, notes=made.notes, departures=departures))
        chosen.unlabelled = chosen.unlabelled or made.unlabelled
    return chosen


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
