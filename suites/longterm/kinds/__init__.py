"""The kinds of eval. Each has stories: functions that add statements about a client, and return a task on them."""

from collections.abc import Callable

from ..history import Client, History
from ..tasks import Task
from . import (
    aggregate,
    chain,
    constraint,
    correction,
    dated,
    habit,
    never_given,
    procedure,
    recall,
)

Story = Callable[[History, Client], Task]

KINDS: dict[str, list[Story]] = {
    "recall": [recall.told_once],
    "constraint": [constraint.unhinted],
    "chain": [chain.through_a_contact, chain.through_an_alias],
    "correction": [correction.changed, correction.withdrawn],
    "aggregate": [aggregate.total, aggregate.members],
    "habit": [habit.mostly],
    "dated": [dated.in_force],
    "procedure": [procedure.with_exceptions],
    "never-given": [never_given.only_of_the_namesake],
}
