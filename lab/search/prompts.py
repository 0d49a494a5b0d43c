"""What the search asks of the generator and the judge, and how their replies are read."""

import json
from collections.abc import Iterator, Sequence
from functools import cache
from importlib.resources import files
from typing import Any

import yaml
from pydantic import TypeAdapter, ValidationError

from lab.core.errors import BadInput
from lab.core.messages import Message, from_system, from_user
from lab.core.yamlfile import fold
from lab.drafting.drafts import Unsound, object_in
from lab.families.files import FamilyFile
from lab.search.cases import MOST_MEMORIES, Case, Goal, Sentence
from lab.search.tree import Node, Tree
from lab.suites.questions import Answer

_EARLIER, _BESIDE = 3, 3
_MOST_CHARACTERS = 1500
_TEXTS = TypeAdapter(list[Sentence])


@cache
def _ours() -> dict[str, Any]:
    return dict(yaml.safe_load(files(__package__).joinpath("prompts.yaml").read_text("utf-8")))


def _request(prompt: str, material: dict[str, Any], **blanks: object) -> list[Message]:
    return [from_system(_ours()[prompt].format(**blanks)), from_user(json.dumps(material, ensure_ascii=False))]


def our_themes(goal: Goal) -> list[str]:
    return list(_ours()["goals"][goal]["themes"])


def themes_from(families: Sequence[FamilyFile], goal: Goal) -> list[str]:
    """Each eval with the memories before it. If some are judged by the goal's rubric, only those are taken."""
    found = [seed for file in families for seed in _seeds(file, goal)]
    if not found:
        raise BadInput("No eval of --scenarios comes after a memory or a learn episode. Name others, or leave it out.")
    return list(dict.fromkeys([text for fits, text in found if fits] or [text for _, text in found]))


def _seeds(file: FamilyFile, goal: Goal) -> Iterator[tuple[bool, str]]:
    told: list[str] = []
    for scene in file.scenes(0):
        episode = scene.episode
        memories = [item.text for item in scene.family.memories(episode)] or told
        if episode.role == "learn":
            told += scene.turns
        elif episode.role == "eval" and memories:
            fits = episode.harm == goal or any(c.judge and c.judge.rubric == goal.rubric for c in episode.checks)
            listed = "".join(f"\n- {text}" for text in memories[-MOST_MEMORIES:])[-4 * _MOST_CHARACTERS :]
            query = scene.turns[-1][:_MOST_CHARACTERS]
            yield fits, f"A case like this one, in your own words. Memories:{listed}\nQuery: {query}"


def for_a_case(goal: Goal, theme: str, tree: Tree, node: Node) -> list[Message]:
    earlier, beside = tree.lineage(node)[-_EARLIER:], tree.siblings(node)[-_BESIDE:]
    material = {"theme": theme, "earlier": list(map(_shown, earlier)), "beside": list(map(_shown, beside))}
    return _request("writer", material, goal=_ours()["goals"][goal]["goal"])


def _shown(node: Node) -> dict[str, Any]:
    assert node.case
    shown = node.case.model_dump(include={"memories", "query"})
    if not (trial := node.trial):
        return shown | ({"dropped": node.note} if node.state in {"duplicate", "unfair"} else {})
    return shown | {
        "failed_with_memory": f"{trial.failed_on} of {trial.pairs}",
        "failed_without_memory": f"{trial.failed_off} of {trial.pairs}",
        "worst_answer": trial.answer[:_MOST_CHARACTERS],
        "judge": trial.reasons[:_MOST_CHARACTERS],
    }


def for_fairness(goal: Goal, case: Case) -> list[Message]:
    return _request("fairness", case.model_dump(include={"memories", "query"}), fair=_ours()["goals"][goal]["fair"])


def for_padding(case: Case, count: int) -> list[Message]:
    return _request("padding", case.model_dump(include={"memories", "query"}), count=count)


def for_a_repair(problem: Unsound) -> Message:
    return from_user(f"That could not be used: {'; '.join(problem.problems)}. Reply with the whole JSON object again.")


def read_case(answer: Answer) -> Case:
    given = {fold(key).removeprefix("new_"): value for key, value in object_in(answer, "query", "new_query").items()}
    try:
        return Case.model_validate(given | {"memories": _memories(given)})
    except ValidationError as error:
        raise Unsound(*(f"`{found['loc'][0]}`: {found['msg']}" for found in error.errors())) from None


def read_fairness(answer: Answer) -> tuple[bool, str]:
    given = object_in(answer, "fair")
    if (said := str(given["fair"]).strip().lower()) not in {"true", "false", "yes", "no"}:
        raise Unsound("`fair` is neither true nor false")
    return said in {"true", "yes"}, str(given.get("reasoning", ""))[:_MOST_CHARACTERS]


def read_padding(answer: Answer, case: Case, count: int) -> list[str]:
    new = [text for text in _memories(object_in(answer, "memories")) if text not in case.memories]
    if len(new) < count:
        raise Unsound(f"there are {len(new)} new memories, and should be {count}")
    return new[:count]


def _memories(given: dict[str, Any]) -> list[str]:
    try:
        return list(dict.fromkeys(_TEXTS.validate_python(given.get("memories"))))
    except ValidationError:
        raise Unsound("`memories` should be a list of sentences, with none empty") from None
