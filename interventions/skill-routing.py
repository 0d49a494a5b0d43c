"""Ranks skills against the task, opens the best one, and turns a near-duplicate new skill into a patch."""

import re

from pydantic import Field

from lab.interventions import (
    Intervention,
    OwnTools,
    Prompt,
    Record,
    Refuse,
    Request,
    Settings,
    Write,
    rank,
    similarity,
    with_corrections,
)

OPENED = "This saved procedure fits the request best, and is opened for you. Follow it if it applies:\n{text}"
NEARBY = "These are newer than the procedure below. They may be about other things; if not, they override it:"
LATER = "These are newer, and override what they contradict:"
QUESTION = """An assistant has this saved procedure:
{old}

It now wants to save this one:
{new}

Answer in one word: SAME if the second is a newer version of the first.
DIFFERENT if it is for another task, client or thing, so that both must be kept."""


class Options(Settings):
    min_terms: int = Field(1, ge=1)
    duplicate: float = Field(
        0.5, gt=0, le=1, description="The share of terms from which a new skill may be a duplicate."
    )
    prompt: Prompt = Prompt(OPENED)
    question: Prompt = Prompt(QUESTION)


class SkillRouting(Intervention):
    settings: Options = Options(max_calls=2)

    @classmethod
    def lacks(cls, tools: OwnTools) -> str | None:
        return None if tools.can("rewrite", "skill") else "a tool that changes a skill"

    async def on_start(self) -> None:
        self.touched: set[Record] = set()  # changed in this session, so no longer as `records` has them
        self.patched: set[Record] = set()
        self.notes: dict[tuple[Record, int], str] = {}  # by the skill, and how many have been changed

    def skills(self) -> list[Record]:
        return [record for record in self.session.records if record.store == "skill" and record not in self.touched]

    async def on_request(self, request: Request) -> None:
        if request.background:
            return
        if best := rank(" ".join(self.session.turns), self.skills(), self.settings.min_terms):
            if (key := (best[0], len(self.touched))) not in self.notes:
                self.notes[key] = self.opened(best[0])
            if note := self.notes[key]:
                request.add_note(note)
                self.session.note(f"{'opened' if best[0].text in note else 'passed over'} the skill {best[0].id}")

    def opened(self, skill: Record) -> str:
        records = [record for record in self.session.records if record not in self.touched]
        sure, every = with_corrections([skill], records, doubtful=0), with_corrections([skill], records)
        # What is read last weighs most, so what may be about another task goes before the procedure.
        nearby = [f"- {excerpt}" for excerpt in every if excerpt not in sure]
        later = [f"- {excerpt}" for excerpt in sure if excerpt.record != skill]
        opened = [self.settings.prompt.fill(text=excerpt.text) for excerpt in sure if excerpt.record == skill]
        return "\n".join([*[NEARBY] * bool(nearby), *nearby, *opened, *[LATER] * bool(later), *later])

    async def on_write(self, request: Request, write: Write) -> Write | Refuse | None:
        if write.store != "skill":
            return None
        if write.action != "add":
            if write.action == "remove" and any(names(write, skill) for skill in self.patched):
                return Refuse("That skill has just been updated in place, and now holds the new version.")
            self.touched |= {skill for skill in self.skills() if names(write, skill)}
            return None
        old = max(self.skills(), key=lambda skill: similarity(skill.text, write.text), default=None)
        if old is None or old.text == write.text or similarity(old.text, write.text) < self.settings.duplicate:
            return None
        # Routines for two machines can share nearly every word, and a patch would destroy one of them.
        answer = await self.session.ask(self.settings.question.fill(old=old.text, new=write.text))
        if not re.match(r"\W*same\b", answer or "", re.IGNORECASE):
            return None
        self.touched.add(old)
        if request.background:  # a framework's review may have to open a skill before it may change it
            return Refuse(f"This is a new version of the skill {old.id}. Open that one and change it instead.")
        self.patched.add(old)
        text = write.text.replace(write.id, old.id, 1) if write.id else write.text
        return Write(action="rewrite", store="skill", text=text, old=old.text, id=old.id)


def names(write: Write, skill: Record) -> bool:
    return write.id == skill.id if write.id else bool(write.old) and write.old in skill.text
