"""`lab new NAME --from LOGS`. The command imports this when it runs."""

import json
import shlex
from collections import Counter
from pathlib import Path

import typer

from lab.cli.asking import BudgetedModel, Ending
from lab.cli.invocation import Invocation
from lab.core.errors import BadInput
from lab.core.text import printable
from lab.drafting import logs, transcripts
from lab.drafting.from_logs import MOST_DRAFTS, Drafter, instructions, room
from lab.drafting.journal import FolderJournal, Outcome
from lab.drafting.transcripts import Transcript
from lab.engine.estimate import drafting
from lab.gateway.models import Model
from lab.reports.terminal.console import busy, counted, dollars, say
from lab.reports.terminal.estimates import about
from lab.suites.sampling import evenly


def from_logs(
    invocation: Invocation,
    folder: Path,
    path: Path,
    budgeted: BudgetedModel,
    limit: int | None,
    at_once: int,
    dry_run: bool,
    as_json: bool,
) -> None:
    model, ending = budgeted.model, Ending(None)
    chosen = _chosen(path, limit, room(model))
    try:
        journal = FolderJournal(folder)
        drafter = Drafter(chosen, model.label, journal)
        left = drafter.left()
        estimate = drafting(len(left), sum(len(instructions()) + len(one.text) for one in left), model)
        cost = f"{about(estimate)}. A draft that fails takes up to {MOST_DRAFTS - 1} more calls."
        if dry_run:
            say(f"Without --dry-run, the conversations go to {_recipient(model)}.")
            told = {"format": 1, "dry_run": True, "drafts": estimate.as_json()}
            print(json.dumps(told) if as_json else f"Dry run, with nothing sent or written: {cost}")
            return
        if left:
            model.key()  # a missing one must leave no folder behind
            say(f"The conversations now go to {_recipient(model)}.\nThat is {cost}")
            with journal.writing(), busy("Drafting"):
                spent = journal.tokens, journal.cost_usd
                ending = budgeted.ask(drafter.questions(_tell), spent, at_once, journal.charge)
    except OSError as error:
        raise BadInput(f"{folder} cannot be written: {error.strerror}. Choose another name.") from None
    kept = _summarise(drafter, journal, model, as_json)
    if left := drafter.left():
        ending.unfinished(f"Not yet drafted: {len(left):,}", invocation)
    if not kept:
        raise typer.Exit(1)


def _chosen(path: Path, limit: int | None, most_characters: int) -> list[Transcript]:
    found = logs.read(path)
    (taken,) = evenly([found.conversations], limit)
    parts = [part for one in taken for part in transcripts.of(one, most_characters)]
    others = {
        "Taken by --limit": len(taken) * (len(taken) < len(found.conversations)),
        "Long enough to be drafted in parts": sum(part.part == 1 for part in parts),
        "Passed over, as another repeats or continues them": found.repeats,
        "Passed over, as the user says nothing": found.silent,
    }
    read = f"{path} has {counted(len(found.conversations), 'conversation')}."
    say(" ".join([read, *(f"{what}: {count:,}." for what, count in others.items() if count)]))
    return parts


def _recipient(model: Model) -> str:
    where = f"the server at {model.url}" if model.own_server else f"the provider of {model.label}"
    return f"{where}, with any personal data and secrets that they hold"


def _tell(transcript: Transcript, outcome: Outcome) -> None:
    said = {"kept": f"wrote {outcome.file}", "nothing": "nothing to remember", "dropped": "dropped"}[outcome.result]
    say("\n  ".join([f"{transcript.place}: {said}", *(" ".join(reason.split()) for reason in outcome.reasons)]))


def _summarise(drafter: Drafter, journal: FolderJournal, model: Model, as_json: bool) -> int:
    """Returns how many were kept."""
    done = [
        (one, found) for one in drafter.transcripts if (found := drafter.outcome(one)) and found.result != "unsound"
    ]
    counts, cost = Counter(found.result for _, found in done), journal.cost_usd if model.priced else None
    if as_json:
        rows = [
            {"line": one.line, "conversation": one.number, "part": one.part}
            | found.model_dump(include={"result", "file", "reasons", "drafts"})
            for one, found in done
        ]
        spent = {"tokens": journal.tokens, "cost_usd": cost, "missing": len(drafter.left())}
        print(json.dumps({"format": 1, "folder": str(journal.folder), **spent, "conversations": rows}))
        return counts["kept"]
    # With ./, since a bare name may be a shipped suite's.
    shown = printable(shlex.quote(str(journal.folder) if journal.folder.is_absolute() else f"./{journal.folder}"))
    print(
        f"{shown}: {counts['kept']:,} kept, {counts['dropped']:,} dropped, {counts['nothing']:,} with nothing to "
        f"remember. {journal.tokens:,} tokens, {dollars(cost)}."
    )
    if counts["dropped"]:
        print("--json gives the reasons again. Another --model tries the dropped ones afresh.")
    if counts["kept"]:
        print("The families are model-written and pass `lab check`. Read them, since real details may remain.")
        print(f"Then run: lab ablate --framework NAME --model MODEL --scenarios {shown}")
    return counts["kept"]
