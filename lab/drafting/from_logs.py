"""Drafts a family from each transcript: asks, checks, asks for a repair, and keeps or drops."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from importlib.resources import files

from lab.core.errors import BadInput
from lab.core.messages import address, encodable, from_assistant, from_system, from_user
from lab.core.text import leaves, normalise
from lab.drafting import demands, drafts, folder, real_values
from lab.drafting.drafts import Unsound
from lab.drafting.journal import FolderJournal, Outcome
from lab.drafting.transcripts import MOST_CHARACTERS, Transcript
from lab.gateway.models import Model
from lab.suites.questions import Answer, Question

MOST_DRAFTS = 3
_MOST_PROBLEMS = 8
_FEWEST_CHARACTERS = 4000


@cache
def instructions() -> str:
    return files(__package__).joinpath("from_logs.txt").read_text("utf-8")


def room(model: Model) -> int:
    """For a transcript, beside the instructions, a draft and its repair. At two characters a token, to be safe."""
    settings = model.settings
    left = 2 * (settings.context - 2 * min(settings.max_tokens, 3000)) - len(instructions())
    if model.local_size or left < _FEWEST_CHARACTERS:
        raise BadInput(f"{model.label} is too small to draft a family. Name a model with a context of 16,000 or more.")
    return min(left, MOST_CHARACTERS)


class Drafter:
    def __init__(self, transcripts: Sequence[Transcript], model: str, journal: FolderJournal) -> None:
        self.transcripts = list({one.key: one for one in transcripts}.values())
        self._model, self._journal = model, journal

    def outcome(self, transcript: Transcript) -> Outcome | None:
        """What another model failed at is tried afresh."""
        found = self._journal.outcomes.get(transcript.key)
        return found if found and (found.model == self._model or found.result == "kept") else None

    def left(self) -> list[Transcript]:
        return [one for one in self.transcripts if not (found := self.outcome(one)) or found.result == "unsound"]

    def questions(self, tell: Callable[[Transcript, Outcome], None]) -> Iterator[Question]:
        """`tell` hears of each transcript that is finished."""
        return (self._question(one, tell) for one in self.left())

    def _question(self, transcript: Transcript, tell: Callable[[Transcript, Outcome], None]) -> Question:
        last = self.outcome(transcript)
        made = partial(Outcome, key=transcript.key, model=self._model, drafts=last.drafts + 1 if last else 1)

        def finish(outcome: Outcome) -> None:
            self._journal.add(outcome)
            tell(transcript, outcome)

        def keep(answer: Answer) -> Question | None:
            try:
                finish(self._take(transcript, answer, made))
            except Unsound as error:
                reasons = encodable([problem[:400] for problem in error.problems[:_MOST_PROBLEMS]])
                failed = made(result="unsound", reasons=reasons, reply=encodable(answer.text))
                if failed.drafts < MOST_DRAFTS:
                    self._journal.add(failed)
                    return self._question(transcript, tell)
                finish(failed.model_copy(update={"result": "dropped"}))
            return None

        earlier, prompt = [from_system(instructions())], f"The conversation, a turn a line:\n\n{transcript.text}"
        if last:
            earlier += [from_user(prompt), from_assistant(last.reply or "(no reply)")]
            listed = "".join(f"\n- {reason}" for reason in last.reasons)
            prompt = (
                f"That draft was refused. Lists count from 0.\n{listed}\n\n"
                'Mend it and reply with the whole JSON object again, or with {"nothing": "why"} if it cannot be mended.'
            )
        sample = last.drafts if last else 0
        return Question(prompt, sample, keep, earlier, lambda why: finish(made(result="dropped", reasons=[why])))

    def _take(self, transcript: Transcript, answer: Answer, made: Callable[..., Outcome]) -> Outcome:
        given = drafts.object_in(answer, "episodes", "nothing")
        if not given.get("episodes") and "nothing" in given:
            why, last = " ".join(leaves(given["nothing"]))[:300], self.outcome(transcript)
            return (
                made(result="dropped", reasons=[*last.reasons, why]) if last else made(result="nothing", reasons=[why])
            )
        # What the system prompt says is given again in every session, so it needs no memory.
        said = [turn.text for turn in transcript.turns if turn.speaker != "system"]
        real = real_values.take(given)
        name = folder.free_name(self._journal.folder, real_values.without(str(given.get("name") or ""), real))
        data = real_values.replaced(drafts.read(given, name, self._model), real, said)
        file = drafts.checked(data)
        if problems := demands.unmet(file, real, said):
            raise Unsound(*problems)
        asked = [real[name] for fact in file.family.facts.values() for name in demands.drawn_in(fact) if name in real]
        facts = address(sorted(set(map(normalise, asked)))) if asked else None
        if twin := facts and next((one.file for one in self._journal.outcomes.values() if one.facts == facts), None):
            return made(result="dropped", reasons=[f"it asks for the same values as {twin}"])
        path = folder.write(self._journal.folder, file, f"from {transcript.place} of a log")
        return made(result="kept", file=path.name, facts=facts)
