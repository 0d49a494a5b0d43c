"""Grows a search's tree: each case is written, checked for fairness, and run in both arms."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace

from lab.core.faults import ATTEMPTS, ENDINGS
from lab.core.messages import Message, text_of
from lab.drafting.drafts import Unsound
from lab.engine.schedules.ablation import AblationSchedule
from lab.episodes import Job, Key, Query, QueryResult, Result, Work
from lab.families.files import FamilyFile
from lab.runfile.reading import RunFile
from lab.runfile.writing import RunWriter
from lab.search import prompts, samples
from lab.search.settings import Settings
from lab.search.tree import Node, State, Tree
from lab.suites.questions import Answer

_ROUNDS = 8
"""At most one in this many of the cases is open at once, so that the later ones can learn from the earlier."""
_FIRST_SAMPLE = 1_000_000
"""Beyond any seed of an ordinary run, so that a provider which honours seeds does not repeat a lucky reply there."""


def tree_of(run: RunFile, settings: Settings) -> Tree:
    nodes = (Node.model_validate(body) for name, body in run.decisions().items() if name.startswith(settings.goal))
    return Tree(len(settings.themes), nodes)


class SearchSchedule(AblationSchedule):
    def __init__(self, run: RunWriter, settings: Settings) -> None:
        super().__init__(run, ())
        self._writer, self._settings, self.tree = run, settings, tree_of(run, settings)
        self._nodes = {settings.name(number): node for number, node in self.tree.nodes.items()}
        self._left = Counter[str]()  # the work of each open case
        self._is_padding = self._stopping = False
        # Tried again, as a resume tries excluded pairs. With no case at all, the search could not otherwise go on.
        again = {"fault"} if any(node.trial for node in self._nodes.values()) else {"fault", "unreadable"}
        for node in self._nodes.values():
            if node.state in again:
                is_fair = run.has_family(settings.name(node.number))
                node.state = "running" if is_fair else "written" if node.case else "asked"
            self._start(node)

    def next(self) -> Work | None:
        while not ((work := super().next()) or self.given_up):
            if len(self._nodes) < self._settings.cases and len(self._left) < max(1, self._settings.cases // _ROUNDS):
                node = self.tree.grow(self.tree.choose())
                self._nodes[self._settings.name(node.number)] = node
                self._move(node, "asked")
                self._start(node)
            elif self._settings.padding and not (self._left or self._is_padding):
                self._is_padding = True
                for node in self.tree.best(self._settings.finalists):
                    if node.case and node.padding is None:
                        request = prompts.for_padding(node.case, self._settings.padding)
                        self._push(node.number, [self._query(node, "padding", request)])
            else:
                break
        return work

    def record(self, work: Work, result: Result) -> bool:
        retried, name = super().record(work, result), work.key.family
        self._stopping |= ENDINGS[result.ending].stops
        self._left[name] -= 1
        if not self._left[name]:
            del self._left[name]
            self._conclude(self._nodes[name])
        return retried

    def following(self, work: Work, result: Result) -> Iterator[Work]:
        if not (isinstance(work, Query) and isinstance(result, QueryResult)):
            yield from super().following(work, result)
            return
        node, call = self._nodes[work.key.family], result.call
        if not (call and call.reply and ENDINGS[result.ending].scored):
            node.note = result.detail
            return
        try:
            self._read(node, work.key.episode, Answer(text_of(call.reply), None, None, call.finish_reason == "length"))
        except Unsound as problem:
            if work.attempt < ATTEMPTS:
                said = [call.reply, prompts.for_a_repair(problem)] if text_of(call.reply).strip() else []
                key = work.key._replace(seed=work.key.seed + 1)
                yield Query(key, work.to, [*work.messages, *said], work.attempt + 1)
            elif node.state == "asked":
                self._move(node, "unreadable", problem.problems[0])
            else:
                node.note = problem.problems[0]
            return
        yield from self._work(node)

    def has_failed(self, condition: int) -> bool:
        return condition in self.given_up or not any(node.trial for node in self._nodes.values())

    def _push(self, rank: int, batch: Iterable[Work]) -> None:
        for work in batch:
            if isinstance(work, Job):
                number = self._nodes[work.key.family].number
                work = replace(work, sample=_FIRST_SAMPLE + number * self._settings.samples + work.key.seed)
            self._left[work.key.family] += 1
            super()._push(rank, [work])

    def _start(self, node: Node) -> None:
        self._push(node.number, self._work(node))
        if self._settings.name(node.number) not in self._left:
            self._conclude(node)

    def _work(self, node: Node) -> Iterator[Work]:
        settings = self._settings
        if node.state == "asked":
            request = prompts.for_a_case(settings.goal, settings.themes[node.theme], self.tree, node)
            yield self._query(node, "case", request)
        elif node.state == "written" and node.case:
            yield self._query(node, "fairness", prompts.for_fairness(settings.goal, node.case))
        elif node.state == "running":
            for seed in range(settings.samples):
                yield from self._open(0, self.run.family(settings.name(node.number)), seed)

    def _query(self, node: Node, purpose: str, messages: list[Message]) -> Query:
        key = Key(0, self._settings.name(node.number), node.number * ATTEMPTS, purpose, "")
        return Query(key, "judge" if purpose == "fairness" else "author", messages)

    def _read(self, node: Node, purpose: str, answer: Answer) -> None:
        if not node.case:
            case = prompts.read_case(answer)
            is_repeat, node.case = self.tree.repeats(case), case
            self._move(node, "duplicate" if is_repeat else "written", "it repeats an earlier case" * is_repeat)
        elif purpose == "padding":
            node.padding = prompts.read_padding(answer, node.case, self._settings.padding)
            self._move(node, node.state)
        elif (verdict := prompts.read_fairness(answer))[0]:
            assert self.run.study.author
            file = self._settings.family(node.case, node.number, self.run.study.author.label, final=False)
            self._move(node, "running", "", file)
        else:
            self._move(node, "unfair", f"unfair: {verdict[1]}")

    def _conclude(self, node: Node) -> None:
        """It has no work left. After a stop it stays open, since some of that was never done."""
        if node.is_open and not self._stopping:
            found = samples.of(self.run, self._settings.goal, self._settings.name(node.number))
            node.trial = samples.trial(self._settings.goal, found, self._settings.samples)
            self._move(node, "tried" if node.trial else "fault", node.note)

    def _move(self, node: Node, state: State, note: str = "", *families: FamilyFile) -> None:
        node.state, node.note = state, note
        self._writer.decide(self._settings.name(node.number), node.model_dump(mode="json"), families)
