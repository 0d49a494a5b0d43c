"""Lists and changes the records of a program that keeps them in text files, as its manifest's `records` describe."""

import json
import re
from collections.abc import Callable, Collection, Iterator
from itertools import count
from pathlib import Path
from typing import Any

Json = dict[str, Any]
Record = dict[str, str]

_BETWEEN = {"line": "\n", "paragraph": "\n\n"}


class RecordFiles:
    def __init__(self, state: Path, stores: Json, others: Collection[str] = ()) -> None:
        """`others` are files that are no records, whatever pattern matches them."""
        self._state, self._stores, self._others = state, stores, others

    def records(self) -> list[Record]:
        return [
            {"store": store, "id": self._name(path) if kept["each"] == "file" else "", "text": text.strip()}
            for store, kept in self._stores.items()
            for path in self._files(store)
            for text in self._parts(store, path)
            if text.strip()
        ]

    def write(self, record: Record) -> str | None:
        store, text = record["store"], record["text"].strip()
        kept = self._stores.get(store)
        if not kept or not kept["new"]:
            return f"the manifest names no `new` file for the store {store}"
        # Never named after its text, which a rewrite could then not take out.
        name = re.sub(r"[^a-z0-9]+", "-", record.get("name", "").lower()).strip("-") or store
        path, numbers = self._state / kept["new"].replace("{id}", name), count(2)
        while kept["each"] == "file" and path.exists():
            path = self._state / kept["new"].replace("{id}", f"{name}-{next(numbers)}")
        if between := _BETWEEN.get(kept["each"]):
            text = re.sub(r"\s*\n\s*", " " if between == "\n" else "\n", text)
            text = f"{_read(path).rstrip()}{between}{text}".lstrip("\n") if path.exists() else text
        path.parent.mkdir(parents=True, exist_ok=True)
        _write(path, f"{text}\n")
        if path not in self._files(store):
            raise ValueError(f"`new` gives {self._name(path)}, which no pattern in the `files` of {store} matches.")
        return None

    def remove(self, record: Record) -> None:
        store = record["store"]
        kept = self._stores[store]
        for path in self._files(store):
            parts = self._parts(store, path)
            places = [index for index, part in enumerate(parts) if part.strip() == record["text"]]
            if places and kept["each"] == "json":
                return _write_objects(path, _without(_objects(path), kept["keys"], places[0]))
            if places and kept["each"] in _BETWEEN:
                del parts[places[0]]
                return _write(path, _BETWEEN[kept["each"]].join(parts))
            if places and record.get("id") in {None, "", self._name(path)}:
                return path.unlink()
        raise LookupError("There is no such record.")

    def rewrite(self, store: str, change: Callable[[str], str]) -> None:
        for path in self._files(store):
            if (kept := self._stores[store])["each"] == "json":
                _write_objects(path, [_changed(found, kept["keys"], change) for found in _objects(path)])
            else:
                _write(path, change(_read(path)))

    def rename(self, store: str, change: Callable[[str], str]) -> None:
        """Changes the paths of the files that are one record each, below the folder that their pattern names."""
        kept = self._stores.get(store)
        for pattern in kept["files"] if kept and kept["each"] == "file" else []:
            root = self._state / re.split(r"[*?\[]", pattern)[0].rpartition("/")[0]
            for path in sorted(set(self._state.glob(pattern)) & set(self._files(store))):
                old = [*path.relative_to(root).parent.parts, path.stem]
                if (new := [change(part) for part in old]) == old:
                    continue
                *folders, stem = (part.replace("/", "-").strip(" .") or "note" for part in new)
                names = (f"{stem}{f'-{number}' * (number > 1)}{path.suffix}" for number in count(1))
                target = next(free for name in names if not (free := root.joinpath(*folders, name)).exists())
                target.parent.mkdir(parents=True, exist_ok=True)
                path.rename(target)
                for folder in path.parents[: len(folders)]:
                    if not any(folder.iterdir()):
                        folder.rmdir()

    def paths(self) -> list[Path]:
        return [path for store in self._stores for path in self._files(store)]

    def _files(self, store: str) -> Iterator[Path]:
        patterns = self._stores.get(store, {}).get("files", [])
        for path in sorted({path for pattern in patterns for path in self._state.glob(pattern)}):
            if path.is_file() and self._name(path) not in self._others and not path.name.startswith(".lab-"):
                yield path

    def _parts(self, store: str, path: Path) -> list[str]:
        if (kept := self._stores[store])["each"] == "json":
            return [text for found in _objects(path) for text, _ in _entries(found, kept["keys"])]
        between = _BETWEEN.get(kept["each"])
        return _read(path).split(between) if between else [_read(path)]

    def _name(self, path: Path) -> str:
        return path.relative_to(self._state).as_posix()


def filled(template: str, values: dict[str, str]) -> str:
    """In one pass and by name: a config file has other braces, and so may the user's text."""
    return re.sub(r"\{([\w.]+)\}", lambda slot: values.get(slot[1], slot[0]), template)


def _objects(path: Path) -> list[Json]:
    try:
        objects = [json.loads(line) for line in _read(path).split("\n") if line.strip()]
    except ValueError:
        objects = [None]
    if not all(isinstance(found, dict) for found in objects):
        raise ValueError(f"`each: json` needs one JSON object a line, and {path.name} has something else.")
    return objects


def _write_objects(path: Path, objects: list[Json]) -> None:
    text = "".join(f"{json.dumps(found, ensure_ascii=False)}\n" for found in objects)
    path.write_bytes(text.encode(errors="backslashreplace"))  # half of a surrogate pair stays JSON's escape


def _entries(found: Json, keys: list[str]) -> list[tuple[str, tuple[str, int] | None]]:
    """A record for each item of its lists, with the item's place, behind its other texts. Or else one of those."""
    label = [found[key] for key in keys if isinstance(found.get(key), str)]
    places = [(key, at) for key in keys if isinstance(found.get(key), list) for at in range(len(found[key]))]
    return [(": ".join([*label, str(found[key][at])]), (key, at)) for key, at in places] or [(": ".join(label), None)]


def _without(objects: list[Json], keys: list[str], number: int) -> list[Json]:
    """An object goes with its last record."""
    owners = [(at, place) for at, found in enumerate(objects) for _, place in _entries(found, keys)]
    at, place = owners[number]
    if place and len(_entries(objects[at], keys)) > 1:
        del objects[at][place[0]][place[1]]
    else:
        del objects[at]
    return objects


def _changed(found: Json, keys: list[str], change: Callable[[str], str]) -> Json:
    def changed(value: Any) -> Any:
        return change(value) if isinstance(value, str) else [*map(changed, value)] if isinstance(value, list) else value

    return {key: changed(value) if key in keys else value for key, value in found.items()}


def _read(path: Path) -> str:
    if b"\0" in (content := path.read_bytes()):
        raise ValueError(f"{path.name} is not text, so `records` cannot list it. Write a driver for such a store.")
    return content.decode(errors="replace")


def _write(path: Path, text: str) -> None:
    path.write_bytes(text.encode())
