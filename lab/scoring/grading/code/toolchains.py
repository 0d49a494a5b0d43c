"""The sandboxes in which a reply's code is tested: `runner/`, with the sets in `libraries/` that a program names."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path

from lab.core.errors import BadInput, suggest
from lab.core.yamlfile import Document
from lab.families.schema import Program
from lab.frameworks.registry import MANIFEST, Framework, Manifest
from lab.frameworks.releases import REQUIREMENTS

Libraries = tuple[str, ...]
_FOLDER = Path(__file__).with_name("libraries")


def libraries_of(program: Program) -> Libraries:
    return tuple(program.pytest.libraries) if program.pytest else ()


def needed(programs: Iterable[Program | None]) -> list[Libraries]:
    return sorted({libraries_of(program) for program in programs if program})


@cache
def runner(libraries: Libraries) -> Framework:
    plain = Framework.read(Path(__file__).with_name("runner"))
    if not libraries:
        return plain
    known, pins = Document.read(_FOLDER / "libraries.yaml").data, b""
    keys = {"format": 1, "name": "-".join(["tests", *libraries]), "version": plain.manifest.version}
    for name in libraries:
        if name not in known:
            raise BadInput(f"There is no set of libraries called {name!r}. {suggest(name, known)}")
        keys |= {key: keys[key] | value if key in keys else value for key, value in known[name].items()}
        pins += path.read_bytes() if (path := _FOLDER / f"{name}.txt").exists() else b""
    manifest = Document.of(keys, MANIFEST)
    return Framework(manifest.validate(Manifest), plain.files | {MANIFEST: manifest.text.encode(), REQUIREMENTS: pins})
