"""Where the files of a run came from. It is kept in this machine's cache, as a run file holds no path."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from lab.core import settings
from lab.core.errors import BadInput
from lab.core.messages import address
from lab.core.paths import cache_dir, typed_path
from lab.core.yamlfile import Document, read_text
from lab.families.files import FamilyFile
from lab.frameworks import registry
from lab.frameworks.registry import Framework
from lab.frameworks.releases import RELEASE
from lab.interventions import loading
from lab.runfile.study import Study
from lab.sandbox.build import staged


def _file(study: Study) -> Path:
    return cache_dir() / "origins" / f"{address(study.id)}.json"


def _read(study: Study) -> dict[str, Any]:
    with suppress(OSError, ValueError):
        if study.id:  # a run of format 1 has none, and would share this file with every other
            return dict(json.loads(_file(study).read_bytes()))
    return {"families": {}, "frameworks": {}}


def note(
    study: Study,
    families: Sequence[FamilyFile],
    framework_specs: Sequence[str] = (),
    intervention_specs: Sequence[str] = (),
) -> None:
    known = _read(study)
    for file in families:
        if (path := Path(file.document.label)).is_file():
            known["families"][file.name] = [str(path.resolve()), _text(path)]
    for name, given in map(settings.split, framework_specs):
        if where := registry.editable(name):
            with suppress(BadInput):
                known["frameworks"][settings.label(where, given)] = registry.find(name, given).hash
    for name, _ in map(settings.split, intervention_specs):
        if name not in loading.known() and (path := typed_path(name)).is_file():
            known.setdefault("interventions", []).append(str(path.resolve()))
    _write(study, known)


def _text(path: Path) -> str:
    """With the files of the folders that it names."""
    text = read_text(path)
    return FamilyFile.read(path).document.text if "workspace" in text.lower() else text


def _write(study: Study, known: dict[str, Any]) -> None:
    with suppress(OSError):
        _file(study).parent.mkdir(parents=True, exist_ok=True)
        _file(study).write_text(json.dumps(known))


def note_reused(study: Study, paths: Sequence[Path]) -> None:
    _write(study, _read(study) | {"reused": list(map(str, paths))})


def reused_files(study: Study) -> list[str]:
    return list(_read(study).get("reused", []))


def family_files(study: Study) -> list[str]:
    return [path for path, _ in _read(study)["families"].values() if Path(path).is_file()]


def changes(study: Study) -> list[str]:
    """A line for each family, framework and intervention that was edited since the run began."""
    known = _read(study)
    return list(dict.fromkeys([*_changes(known), *_changed_interventions(study, known)]))


def _changed_interventions(study: Study, known: dict[str, Any]) -> Iterator[str]:
    hashes = {chosen.hash for condition in study.conditions for chosen in condition.interventions}
    for path in map(Path, known.get("interventions", [])):
        with suppress(OSError):
            if loading.Plugin(path.stem, path.read_bytes()).hash not in hashes:
                yield f"the intervention {path.stem} ({path})"


def listed(heading: str, lines: Sequence[str], advice: str) -> str:
    return "\n".join([heading, *(f"  {line}" for line in lines), advice])


def refuse_changes(study: Study) -> None:
    """Going on with the run's own copies would be sound, but whoever edited a file expects the edit to count."""
    if changed := list(dict.fromkeys(_changes(_read(study)))):
        raise BadInput(
            listed(
                "These have changed since the run began:",
                changed,
                "Start a new run, or add --as-begun to continue with the copies that the run began with. "
                "For corrected checks, use `lab rescore`.",
            )
        )


def _changes(known: dict[str, Any]) -> Iterator[str]:
    for name, (path, text) in known["families"].items():
        try:
            if Path(path).is_file() and _text(Path(path)) != text:
                then, now = _parts(FamilyFile.load(Document.parse(text, name))), _parts(FamilyFile.read(Path(path)))
                if differing := _differing(then, now):
                    yield f"the family {name} ({path}): {differing}"
        except BadInput as error:
            yield f"the family {name}, which cannot be read now: {error}"
    for spec, pinned in known["frameworks"].items():
        name, given = settings.split(spec)
        with suppress(BadInput):
            if (framework := registry.find(name, given)).hash != pinned:
                before = staged(pinned)
                yield f"the framework {name}: {_edited(before, framework) if before else 'its files'}"


def _edited(then: Framework, now: Framework) -> str:
    if then.files.get(RELEASE) != now.files.get(RELEASE):
        return "its source"
    return _differing(then.files, now.files)


def _parts(file: FamilyFile) -> dict[str, Any]:
    data = file.data()
    return {f"episode {episode['id']}": (place, episode) for place, episode in enumerate(data.pop("episodes"))} | data


def _differing(then: dict[str, Any], now: dict[str, Any]) -> str:
    return ", ".join(key for key in then | now if then.get(key) != now.get(key))
