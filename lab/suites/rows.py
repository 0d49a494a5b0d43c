"""Reads a data set's rows from JSON, JSON Lines or CSV, as people and hubs really save them."""

import ast
import csv
import io
import json
import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lab.core.errors import BadInput
from lab.core.yamlfile import fold, read_text

MAX_BYTES = 50_000_000
_SUFFIXES = {".json", ".jsonl", ".ndjson", ".csv", ".tsv"}
_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\"|None|null|nan"""
_NOTHING = {"", "null", "none", "nan", "n/a"}


class MissingColumn(BadInput):
    """A table lacks the column that was asked for, so it may be another suite's."""


@dataclass(frozen=True)
class Row:
    path: Path
    line: int
    cells: dict[str, Any]
    """By folded name, without the null ones."""

    def error(self, message: str) -> BadInput:
        return BadInput(f"{self.path}:{self.line}: {message}")

    def text(self, key: str) -> str:
        if not isinstance(value := self.cells.get(fold(key)), str):
            raise self.error(
                f"`{key}` should be text, and is {'missing' if value is None else 'not'}. Correct this row."
            )
        return value

    def nested(self, key: str) -> Any:
        """In a CSV, a list or a mapping is text: JSON, or as pandas or NumPy print it, or an item a line."""
        value = self.cells.get(fold(key))
        if not isinstance(value, str):
            return value
        with suppress(ValueError, RecursionError):
            return json.loads(value, strict=False)
        with suppress(ValueError, SyntaxError, RecursionError, MemoryError, TypeError):
            # Item by item: NumPy leaves out the commas, and Python would join such strings into one.
            if re.fullmatch(rf"\[(?:\s*+(?:{_QUOTED})\s*+,?)*+\s*\]", value.strip(), re.DOTALL):
                return [ast.literal_eval(item) for item in re.findall(_QUOTED, value, re.DOTALL) if item[0] in "'\""]
            if re.match(r"\s*\[?\s*\{", value):
                return ast.literal_eval(value.strip())
        if value.lstrip().startswith(("[", "{")):
            raise self.error(f"`{key}` cannot be read. Write it as JSON.")
        return value.splitlines()


def read(path: Path, wanted: str) -> Iterator[Row]:
    """A file, or the data files in a folder. `wanted` is a column that each row has."""
    wanted = fold(wanted)
    if not path.exists():
        raise BadInput(f"--data {path} does not exist. Give a data file, or its folder.")
    inside = sorted(
        p for p in path.glob("*") if p.suffix.lower() in _SUFFIXES and p.name[0] not in ".~" and p.is_file()
    )
    if path.is_dir() and not inside:
        raise BadInput(f"{path} holds no .json, .jsonl or .csv file. Give the folder that has the data.")
    for file in inside or [path]:
        text = unicodedata.normalize("NFC", read_text(file, MAX_BYTES))
        if not text.strip():
            raise BadInput(f"{file}:1: the file is empty. Copy it again, or remove it.")
        if text.startswith(("```", "//")):
            raise BadInput(f"{file}:1: begins with a Markdown fence or a comment. Remove such lines.")
        rows = _json(file, text, wanted) if text.lstrip().startswith(("[", "{")) else _table(file, text, wanted)
        for line, cells in rows:
            if not isinstance(cells, dict):
                raise BadInput(f"{file}:{line}: a row should be an object with `{wanted}`. Correct or remove it.")
            given = {fold(key): value for key, value in cells.items() if not _is_null(value)}
            if given:
                yield Row(file, line, given)


def _is_null(value: Any) -> bool:
    return value is None or value != value or (isinstance(value, str) and value.strip().lower() in _NOTHING)


def _json(file: Path, text: str, wanted: str) -> Iterator[tuple[int, Any]]:
    for line, _, value in json_values(file, text):
        if isinstance(value, dict) and wanted not in map(fold, value) and (inner := _wrapped(value, wanted)):
            yield from ((line, item) for item in inner)
        elif value is not None:
            yield line, value


def json_values(file: Path, text: str) -> Iterator[tuple[int, int, Any]]:
    """The items of lists, or values one after another: the same once the lists' brackets are passed over.

    Each comes after its line, and the number of lists that have begun before it.
    """
    decoder, gap, line, at = json.JSONDecoder(strict=False), re.compile(r"[\s,\[\]\ufeff]*"), 1, 0
    lists, open_since = 0, list[int]()
    while between := gap.match(text, at):
        for mark in between[0]:
            line, lists = line + (mark == "\n"), lists + (mark == "[")
            if mark == "[":
                open_since.append(line)
            elif mark == "]" and open_since:
                open_since.pop()
        if between.end() == len(text):
            break
        try:
            value, at = decoder.raw_decode(text, between.end())
        except (ValueError, RecursionError) as error:
            if text.startswith(("```", "//", "#"), between.end()):
                raise BadInput(f"{file}:{line}: is a Markdown fence or a comment. Remove such lines.") from None
            cause = getattr(error, "msg", "it is nested too deeply")
            raise BadInput(
                f"{file}:{line}: the row that begins here is not valid JSON: {cause}. Correct or remove it."
            ) from None
        yield line, lists, value
        line += text.count("\n", between.end(), at)
    if open_since:
        raise BadInput(
            f"{file}:{open_since[-1]}: the list is never closed, so the file may be cut short. Copy it again."
        )


def _wrapped(value: dict[str, Any], wanted: str) -> list[Any] | None:
    """The rows in `{"data": [...]}`."""
    lists = (item for item in value.values() if isinstance(item, list) and item and isinstance(item[0], dict))
    return next((rows for rows in lists if wanted in map(fold, rows[0])), None)


def _table(file: Path, text: str, wanted: str) -> Iterator[tuple[int, Any]]:
    csv.field_size_limit(MAX_BYTES)
    lines = text.split("\n")
    heads = (
        (n, d)
        for n, line in enumerate(lines[:20])
        for d in ",;\t|"
        if wanted in map(fold, next(csv.reader([line], delimiter=d, skipinitialspace=True), []))
    )
    first, delimiter = next(heads, (None, ""))
    if first is None:
        raise MissingColumn(f"{file}:1: has no column called `{wanted}`. Give JSON, JSON Lines, or CSV with a header.")
    reader = csv.reader(io.StringIO("\n".join(lines[first:])), delimiter=delimiter, skipinitialspace=True, strict=True)
    header, line = next(reader), first + 2
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells[len(header) :]):
                raise BadInput(
                    f"{file}:{line}: has more cells than the header. Put text that holds {delimiter!r} in quotes."
                )
            if cells != header:
                yield line, {key: cell.strip() for key, cell in zip(header, cells, strict=False) if key.strip()}
            line = first + reader.line_num + 1
    except csv.Error as error:
        raise BadInput(f"{file}:{line}: is not valid CSV: {error}. Check the quotes in this row.") from None
