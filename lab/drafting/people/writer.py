"""Writes each person a question at a time: the basics, each event, a review, and then what it struck out."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice

from lab.core.errors import BadInput
from lab.drafting.drafts import Unsound
from lab.drafting.people import prompts, replies
from lab.drafting.people.file import PeopleFile
from lab.drafting.people.outline import GENERAL
from lab.drafting.people.person import Person, Step
from lab.gateway.models import Model
from lab.suites.questions import Answer, Question

MOST_CALLS = 30
"""For one person, in one command."""
_MOST_FRUITLESS = 3
_MOST_PROBLEMS = 20
_DOMAINS_AFTER_A_CUT = 3
# For the estimate: an attribute as a prompt lists it, and as a reply gives it.
_CHARACTERS_LISTED, _CHARACTERS_WRITTEN = 90, 160


def require_size(model: Model) -> None:
    if model.local_size or model.settings.context < 16_000 or model.settings.max_tokens < 1000:
        raise BadInput(
            f"{model.label} is too small to write a person. "
            "Name a model with a context of 16,000 or more, and max_tokens of 1,000 or more."
        )


def sizes(person: Person) -> Iterator[tuple[int, int]]:
    """The characters of each prompt and reply that are left, if nothing needs a repair."""
    listed = 0
    for event in person.unwritten():
        counts = _wanted(person, event)
        yield len(_prompt(person, event, counts)) + listed, sum(counts.values()) * _CHARACTERS_WRITTEN
        listed += sum(counts.values()) * _CHARACTERS_LISTED
    yield len(prompts.review(person)) + listed, _CHARACTERS_WRITTEN


def _wanted(person: Person, event: str) -> dict[str, int]:
    return {GENERAL: len(person.lacking_basics())} if event == GENERAL else person.lacking(event)


def _prompt(person: Person, event: str, counts: dict[str, int]) -> str:
    return prompts.basics(person) if event == GENERAL else prompts.event(person, event, counts)


class Writer:
    def __init__(self, file: PeopleFile, model: str, say: Callable[[str], None]) -> None:
        self._file, self._model, self._say = file, model, say
        self.gave_up = False

    def questions(self, people: Sequence[Person]) -> Iterator[Question]:
        return (self._question(self._file.begun(person), 1, 0) for person in people)

    def _question(self, person: Person, calls: int, fruitless: int) -> Question:
        read: Callable[[Step, Answer], None]
        if event := next(iter(person.unwritten()), None):
            counts = dict(islice(_wanted(person, event).items(), _DOMAINS_AFTER_A_CUT if person.cut_off else None))
            prompt = _prompt(person, event, counts)
            read = partial(replies.add_attributes, person=person, event=event, counts=counts)
        else:
            prompt, read = prompts.review(person), partial(replies.add_review, person=person)

        def keep(answer: Answer) -> Question | None:
            step = Step(person=person.number, model=self._model)
            try:
                read(step, answer)
            except Unsound as error:
                step.problems, step.cut_off = error.problems, answer.cut_off
            step.problems = [problem[:300] for problem in step.problems[:_MOST_PROBLEMS]]
            self._file.add(step)
            self._tell(person, _progress(person, step))
            in_a_row = 0 if step.added or step.removed else fruitless + 1
            if person.finished:
                return None
            if in_a_row < _MOST_FRUITLESS and calls < MOST_CALLS:
                return self._question(person, calls + 1, in_a_row)
            self._give_up(person, "; ".join(step.problems[:3]) or f"still not sound after {calls} calls")
            return None

        return Question(prompt, person.steps, keep, refused=partial(self._give_up, person))

    def _give_up(self, person: Person, why: str) -> None:
        self.gave_up = True
        self._tell(person, f"set aside: {why}")

    def _tell(self, person: Person, what: str) -> None:
        self._say(f"Person {person.number}, {person.outline.bio.name}: {what}")


def _progress(person: Person, step: Step) -> str:
    if person.finished:
        return "finished"
    lacking = sum(sum(_wanted(person, event).values()) for event in person.unwritten())
    have = len(person.attributes)
    notes = [f"the review struck out {len(step.removed)}"] * bool(step.removed) + step.problems[:1]
    return "; ".join([f"{have} of {have + lacking} attributes", *notes])
