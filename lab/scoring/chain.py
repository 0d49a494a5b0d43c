"""Follows one family and seed under one condition through its learn episodes, to give each episode its job."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from typing import Any, Self

from lab.core.faults import Ended
from lab.core.messages import answered_call, arguments_in, readings, text_of, tool_calls
from lab.core.records import Change, changes, written
from lab.core.text import Marks, has_marks, sentences
from lab.episodes import PRELOAD, Alteration, Fate, Job, Key, Observed, Origin, Past, Snapshot
from lab.families.checks import tests_name
from lab.families.files import FamilyFile, Scene
from lab.families.matching import ToolCall
from lab.frameworks.own_tools import meets
from lab.runfile.reading import RunFile
from lab.runfile.rows import EpisodeRow
from lab.runfile.study import Condition, Study
from lab.scoring import origin
from lab.scoring.evidence import notes_on, saved_facts
from lab.scoring.requests import turn_of

Step = tuple[str, str, Scene]
"""An episode's id, its role and its scene."""


def steps(scenes: Sequence[Scene]) -> list[Step]:
    first = [(PRELOAD, "preload", scenes[0])] if scenes[0].family.preload else []
    return first + [(scene.episode.id, scene.episode.role, scene) for scene in scenes]


@dataclass
class Chain:
    condition: Condition
    has_judge: bool = False
    token_limit: int | None = None
    snapshot: Snapshot = field(default_factory=Snapshot)
    once_saved: frozenset[str] = frozenset()
    dates: dict[tuple[str, str], date | None] = field(default_factory=dict)
    past: Past = field(default_factory=Past)
    teachings: list[tuple[Step, Snapshot, Snapshot]] = field(default_factory=list)
    """Each step so far, with the state before and after it."""
    actions: dict[str, list[tuple[int, ToolCall]]] = field(default_factory=dict)
    """Each learn episode's calls to the world, with the user's turn in which they were made."""

    @classmethod
    def of(cls, study: Study, condition: int) -> Self:
        return cls(study.conditions[condition], bool(study.judges), study.limits.tokens)

    def job(self, key: Key, role: str, scene: Scene) -> Job:
        limit = None if role in {"preload", "learn"} else self.token_limit
        empty = Job(key, role, scene, Snapshot(), has_judge=self.has_judge, token_limit=limit)
        if key.arm == "off":
            return empty
        unlisted = "records" in self.condition.unsupported
        return replace(
            empty,
            start=self.snapshot,
            once_saved=self.once_saved,
            written=self.dates,
            past=self.past,
            unlisted=unlisted,
        )

    def move_on(
        self, step: Step, snapshot: Snapshot, observed: Observed, refused: Sequence[dict[str, str]], ending: Ended
    ) -> None:
        episode, role, scene = step
        new = {name: notes_on(scene.family, name, self.snapshot.records) for name in taught_by(step)}
        earlier = new | dict(self.past.earlier)
        # Until a fact is taught, whatever has its marks is not the fact.
        fates = {name: fate for name, fate in self.past.fates.items() if name in self.past.earlier or name not in new}
        saved = saved_facts(scene.family, snapshot.records, earlier)
        for name, fact in scene.family.facts.items():
            was_saved = name in fates and fates[name].cause == "saved"
            if name in saved:
                fates[name] = fates[name] if was_saved else Fate("saved", episode)
            elif was_saved:
                fates[name] = Fate("overwritten", episode)
            elif name in new and ending.ending == "state":
                fates[name] = Fate("state_too_large", episode, ending.detail)
            elif name in new:
                reasons = (item["reason"] for item in refused if has_marks(fact.marks, [item["text"]]))
                answer = next(reasons, None) or self._answer_to_a_write(scene, observed, fact.marks)
                fates[name] = Fate("write_refused", episode, answer) if answer else Fate("never_written", episode)
        origins = self._origins(step, snapshot, observed)
        if role == "preload":
            size = sum(len(record.text) for record in written(snapshot.records))
            self.past = Past(fates, 0, size, len(refused), earlier, origins)
        else:
            sessions = self.past.sessions + 1
            self.past = replace(self.past, fates=fates, sessions=sessions, earlier=earlier, origins=origins)
        today = None if role == "preload" else scene.now.date()
        self.dates = {(r.store, r.text): self.dates.get((r.store, r.text), today) for r in snapshot.records}
        self.actions[episode] = [(turn_of(scene, observed, made), made.call) for made in observed.world_calls]
        self.teachings.append((step, self.snapshot, snapshot))
        self.snapshot, self.once_saved = snapshot, self.once_saved | saved

    def move_past(self, step: Step, run: RunFile, row: EpisodeRow) -> None:
        refused, ending = json.loads(row["refused"]), Ended(row["ending"], row["detail"])
        self.move_on(step, run.snapshot(row["end_snapshot"]), run.observed(row["id"]), refused, ending)

    def written_for(self, fact: str) -> list[Change]:
        """What the episodes that taught it wrote. Of a preload, only the records that give it."""
        found = []
        for step, before, after in self.teachings:
            made = changes(before.records, after.records) if fact in taught_by(step) else []
            given = [item.text for item in step[2].family.preload if fact in item.teaches]
            found += [c for c in made if step[1] != "preload" or (c.after and any(t in c.after.text for t in given))]
        return found

    def _origins(self, step: Step, snapshot: Snapshot, observed: Observed) -> dict[str, Origin]:
        episode, role, scene = step
        edit, facts = origin.Edit.between(episode, self.snapshot.records, snapshot.records), scene.family.facts
        origins = {name: origin.rewritten(kept, facts[name], edit) for name, kept in self.past.origins.items()}
        if role != "preload":
            said = origin.heard(scene, observed)
            return origins | {n: origin.taught(origins.get(n), scene, n, said, edit) for n in scene.episode.teaches}
        given = defaultdict[str, list[str]](list)
        for item in scene.family.preload:
            for name in item.teaches:
                given[name] += sentences(item.text)
        return {name: origin.taught(Origin(preloaded=True), scene, name, said, edit) for name, said in given.items()}

    def _answer_to_a_write(self, scene: Scene, observed: Observed, marks: Marks) -> str | None:
        """What became of the agent's last try at writing the marks, if it made one."""
        for write in observed.vetted:
            if write.refused and has_marks(marks, [write.text]):
                return f"{write.intervention} refused it"
        for position, call in reversed(list(enumerate(observed.model_calls))):
            for id_, name, arguments in tool_calls(call.reply or {}):
                if self._writes(scene, name, arguments) and has_marks(marks, readings(arguments)):
                    later = (m for other in observed.model_calls[position + 1 :] for m in reversed(other.messages))
                    answer = next((text_of(m) for m in later if answered_call(m) == id_), "")
                    return " ".join(answer.split())[:200] or "no answer was seen"
        return None

    def _writes(self, scene: Scene, tool: str, arguments: str) -> bool:
        if self.condition.writing_tools is None:
            return not scene.is_world_tool(tool) and not re.search("search|read|view|list|get", tool)
        only = self.condition.tools_only.get(tool, {})
        return tool in self.condition.writing_tools and meets(only, arguments_in(arguments))


def taught_by(step: Step) -> set[str]:
    _, role, scene = step
    if role != "preload":
        return set(scene.episode.teaches)
    return {name for item in scene.family.preload for name in scene.family.facts_in(item)}


@dataclass(frozen=True)
class Finished:
    """An episode in the run file, with the job that it was."""

    row: EpisodeRow
    job: Job
    chain: Chain
    """As it stood then. It moves on when the next one is asked for."""

    def verdicts(self, run: RunFile, judge: int = 0) -> dict[str, Any]:
        labels = [found.label for found in run.study.judges[judge : judge + 1]]
        return run.verdicts(self.row["id"], *labels, tests_name(self.job.scene.family))


def replay(run: RunFile, condition: int, file: FamilyFile, seed: int) -> Iterator[Finished]:
    """A cluster's finished episodes and probes, in the family's order."""
    finished, chain = run.finished(condition, file.name, seed), Chain.of(run.study, condition)
    for step in steps(file.scenes(seed)) if finished else []:
        episode, role, scene = step
        for row in (row for (name, _), row in finished.items() if name == episode):
            job = chain.job(Key(condition, file.name, seed, episode, row["arm"]), row["role"], scene)
            if row["alteration"]:
                drawn = Alteration.model_validate_json(row["alteration"]).drawn
                job = replace(job, start=run.snapshot(row["start_snapshot"]))
                job = replace(job, scene=file.scene(drawn, episode)) if drawn else job
            yield Finished(row, replace(job, id=row["trace_id"]), chain)
        if role in {"preload", "learn"}:
            if (episode, "on") not in finished:
                return
            chain.move_past(step, run, finished[episode, "on"])


def replay_all(run: RunFile, families: Sequence[FamilyFile]) -> Iterator[Finished]:
    for seed in range(run.study.seeds):
        for file in families:
            for condition in range(len(run.study.conditions)):
                yield from replay(run, condition, file, seed)
