"""The batches of work that can be added to finished episodes: probes and verdicts."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from uuid import uuid4

from lab.engine.schedules.base import shuffled, ungraded
from lab.episodes import Grading, Work
from lab.families.files import FamilyFile
from lab.runfile.reading import RunFile
from lab.scoring.chain import replay_all
from lab.scoring.probes.alterations import probed


def missing_probes(run: RunFile, families: Sequence[FamilyFile], names: Sequence[str]) -> Iterator[list[Work]]:
    """For each on-arm eval, the probes that it lacks, in an order that favours none of them."""
    for done in replay_all(run, families):
        job = done.job
        if job.role == "probe":
            yield list(ungraded(run, done))
        elif (job.role, job.key.arm) == ("eval", "on"):
            had, file = run.finished(*job.key[:3]), run.family(job.key.family)
            wanted = sorted((n for n in names if (job.key.episode, n) not in had), key=lambda n: shuffled(job.key, n))
            jobs = [replace(probed(job, name, done.chain, file), id=uuid4().hex) for name in wanted]
            # One that cannot be made is recorded once.
            yield [new for new in jobs if not (new.alteration and new.alteration.impossible and run.was_tried(new.key))]


def missing_verdicts(run: RunFile, families: Sequence[FamilyFile], judges: Sequence[int]) -> Iterator[list[Grading]]:
    for done in replay_all(run, families):
        yield [
            work for judge in judges for work in ungraded(run, done, judge) if not (judge and done.row["alteration"])
        ]
