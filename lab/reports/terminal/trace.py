"""`lab trace`: the list of a run's episodes, and the tree of one."""

import json
from collections.abc import Iterator

from rich.console import RenderableType
from rich.text import Text
from rich.tree import Tree

from lab.analysis.diagnosis import BASES
from lab.analysis.pairs import STAGES, evidence
from lab.core.errors import BadInput, suggest
from lab.core.faults import ENDINGS
from lab.core.messages import role_of, said, text_of, tool_calls
from lab.core.text import printable
from lab.episodes import Span
from lab.reports.file_changes import file_changes
from lab.reports.terminal.console import table
from lab.runfile.queries import episodes, scores, verdicts
from lab.runfile.reading import RunFile
from lab.runfile.rows import EpisodeRow
from lab.tracing import names
from lab.tracing.content import call_numbers
from lab.tracing.spans import in_order

_WRITES = {names.CREATE_MEMORY: "saved to", names.UPDATE_MEMORY: "updated in", names.DELETE_MEMORY: "deleted from"}
_CHECKS = {1: ("check passed:", "green"), 0: ("check failed:", "red"), None: ("check undecided:", "yellow")}


def name_of(row: EpisodeRow) -> str:
    return f"{row['family']}/{row['seed']}/{row['episode']}/{row['arm']}"


def show(run: RunFile, wanted: str | None, messages: bool) -> RenderableType:
    if wanted is None:
        return _list(run, episodes.attempts_in_family_order(run))
    chosen = named(run, wanted)
    return _list(run, chosen) if len(chosen) > 1 else _Tree(run, chosen[0], messages).build()


def named(run: RunFile, wanted: str) -> list[EpisodeRow]:
    """By its number, its trace id, or a part of its name."""
    rows = episodes.attempts_in_family_order(run)
    chosen = [row for row in rows if str(row["id"]) == wanted or row["trace_id"] == wanted]
    chosen = chosen or [row for row in rows if f"/{wanted.strip('/')}/" in f"/{name_of(row)}/"]
    if not chosen:
        near = "" if wanted.isdigit() else f"{suggest(wanted, map(name_of, rows))} "
        raise BadInput(f"{run.path} has no episode {wanted!r}. {near}`lab trace {run.path}` lists them.")
    return chosen


def _result(row: EpisodeRow) -> str:
    if not row["scored"]:
        return f"fault: {row['ending']}"
    return ("" if row["score"] is None else f"{row['score']:.2f}") + (
        "" if row["ending"] == "done" else f" (limit: {row['ending']})"
    )


def _list(run: RunFile, rows: list[EpisodeRow]) -> RenderableType:
    several = len(run.study.conditions) > 1
    shown = table("#", "family/seed/episode/arm", "role", "score", *["condition"] * several, numbers=range(1))
    for row in rows:
        condition = [run.study.conditions[row["condition"]].label] * several
        shown.add_row(*map(printable, [str(row["id"]), name_of(row), row["role"], _result(row), *condition]))
    return shown


def _line(head: str, text: str = "", style: str = "bold", most: int | None = 400) -> Text:
    if most:
        text = " ".join(text.split())
        text = text if len(text) <= most else f"{text[:most]}..."
    return Text.assemble((printable(head), style), printable(f" {text}" if text else ""))


class _Tree:
    def __init__(self, run: RunFile, row: EpisodeRow, messages: bool) -> None:
        self._run, self._row, self._messages = run, row, messages
        self._shown: set[str] = set()
        self._spans = run.spans(row["id"])
        self._observed = run.observed(row["id"])
        self._numbers = call_numbers(self._spans, self._observed.model_calls)

    def build(self) -> Tree:
        run, row = self._run, self._row
        about = [run.study.conditions[row["condition"]].label, row["role"], _result(row)]
        tree = Tree(_line(f"#{row['id']} {name_of(row)}", ", ".join(filter(None, about))))
        if row["ending"] != "done":
            tree.add(_line(f"{ENDINGS[row['ending']].meaning}:", row["detail"], "red", None))
        tree.add(_line("starts from", f"{len(run.snapshot(row['start_snapshot']).records)} records"))
        for record in json.loads(row["alteration"] or "{}").get("changed", []):
            tree.add(_line(f"altered in {record['store']}:", record["text"], "magenta"))
        nodes: dict[str | None, Tree] = {None: tree}
        for span in sorted(self._spans, key=in_order):  # format 1 kept them in another order
            parent = nodes.get(span.parent_id, tree)
            for line in self._inputs(span):
                parent.add(line)
            nodes[span.span_id] = parent.add(self._label(span))
            for line in _details(span):
                nodes[span.span_id].add(line)
        for record in json.loads(row["refused"]):
            tree.add(_line(f"did not fit in {record['store']}:", f"{record['text']} ({record['reason']})", "red"))
        self._add_file_changes(tree)
        for check in scores.checks(run, row["id"]):
            verdict = _CHECKS[check["passed"]]
            tree.add(_line(verdict[0], check["expected"], verdict[1])).add(_line("saw", check["saw"]))
        for given in verdicts.of_episode(run, row["id"]):
            tree.add(_line(f"{given['judge']} on {given['asked']}: {given['value'] or 'no verdict'}", given["detail"]))
        for fact in evidence(run, row["id"]):
            stages = [f"{stage} {'yes' if fact[stage] else 'NO'}" for stage in STAGES if fact[stage] is not None]
            stores = f"; in {', '.join(json.loads(fact['stores'])) or 'no store'}"
            stores += f"; traced by {BASES[fact['basis']]}" if fact["basis"] else ""
            tree.add(_line(f"fact {fact['fact']}:", ", ".join(stages) + stores if stages else "its stages are unknown"))
        if printed := episodes.output(run, row["id"]).rstrip():
            tree.add(_line("the end of the framework's output")).add(Text(printable(printed)))
        return tree

    def _add_file_changes(self, tree: Tree) -> None:
        if not self._observed.changes:
            return
        scenes = self._run.family(self._row["family"]).scenes(self._row["seed"])
        scene = next(scene for scene in scenes if scene.episode.id == self._row["episode"])
        for change in file_changes(scene, self._observed.changes):
            node = tree.add(_line(f"{change['kind']} in the workspace:", change["path"], "magenta"))
            if change["lines"]:
                node.add(Text(printable("\n".join(change["lines"]))))

    def _inputs(self, span: Span) -> Iterator[Text]:
        """The messages that a request is the first to carry."""
        for digest in span.attributes.get("lab.input.messages", []):
            message = self._run.message(digest)
            if digest not in self._shown and (self._messages or role_of(message) == "user"):
                yield _line(f"{role_of(message)}:", said(message), "cyan", None if self._messages else 400)
            self._shown.add(digest)

    def _label(self, span: Span) -> Text:
        about, seconds = span.attributes, f"{(span.ended - span.started) / 1e9:.1f} s"
        operation = about.get(names.OPERATION)
        if operation == names.CHAT:
            tokens = [about.get(names.USAGE[field], "?") for field in ("input_tokens", "output_tokens")]
            notes = [f"call {self._numbers[span.span_id]}", seconds, "{} tokens in, {} out".format(*tokens)]
            notes += ["background"] * about["lab.background"]
            notes += [f"charged to {about[names.INTERVENTION]}"] if names.INTERVENTION in about else []
            notes += [f"reused from {about['lab.reused']}"] if "lab.reused" in about else []
            reply = self._run.message(about["lab.output.message"]) if "lab.output.message" in about else None
            asked = ", ".join(name for _, name, _ in tool_calls(reply or {}))
            text = (
                f"{text_of(reply)} {f'calls {asked}' if asked else ''}" if reply else f"error: {about.get(names.ERROR)}"
            )
            return _line(f"{span.name} ({', '.join(notes)}):", text)
        if operation == names.EXECUTE_TOOL:
            return _line(f"{span.name}:", about[names.TOOL_ARGUMENTS])
        if operation == names.SEARCH_MEMORY:
            found = f"retrieved {about[names.RECORD_COUNT]} from {about[names.STORE]}, by {about['lab.via']}"
            return _line(f"{span.name}:", found, "magenta")
        if operation in _WRITES:
            return _line(f"{span.name}:", f"{_WRITES[operation]} {about[names.STORE]}", "magenta")
        if names.INTERVENTION in about:
            return _line(f"{span.name} ({about['lab.hook']}):", about["lab.note"], "yellow")
        return _line(span.name, f"({seconds})")


def _details(span: Span) -> Iterator[Text]:
    if names.TOOL_RESULT in span.attributes:
        yield _line("result", span.attributes[names.TOOL_RESULT], "dim")
    if "lab.replaced" in span.attributes:
        yield _line("was", span.attributes["lab.replaced"], "dim")
    for record in json.loads(span.attributes.get(names.RECORDS, "[]")):
        yield _line("record", record["content"], "dim")
