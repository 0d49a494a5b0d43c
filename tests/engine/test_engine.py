"""The engine's interface: a schedule of one's own, the events, and the typed outcome."""

from harness import SCRIPTED, example, family
from standin import Http, StandIn, say

from lab.engine.events import Finished, Notice, ResultSaved, StepStarted, WorkStarted
from lab.engine.interface import Engine
from lab.engine.operations.ablate import ablate, checked_plan
from lab.engine.preparation.resources import Needs
from lab.engine.schedules.base import Schedule
from lab.engine.studies.options import StudyOptions
from lab.episodes import Job, Key, Snapshot
from lab.runfile import writing


def options(bench, server, **more):
    keys = {"framework": "prompt", "model": SCRIPTED, "scenarios": example("invoice-reference"), "seeds": 1}
    return StudyOptions(**keys | more, sandbox=bench.sandbox, base_url=server.url)


class Bisection(Schedule):
    """Finds the first seed that fails. Each job depends on the score before it."""

    def __init__(self, run, file, seeds):
        self.file, self.low, self.high = file, 0, seeds
        super().__init__(run, [[self.job()]])

    def job(self):
        seed = (self.low + self.high) // 2
        return Job(Key(0, self.file.name, seed, "ask", "on"), "eval", self.file.scenes(seed)[0], Snapshot())

    def following(self, work, result):
        self.low, self.high = (work.key.seed + 1, self.high) if result.score else (self.low, work.key.seed)
        return [self.job()] if self.low < self.high else []


def test_a_schedule_adds_work_in_the_light_of_results_and_a_fault_is_retried_first(bench, tmp_path):
    file = family(episodes=[{"id": "ask", "role": "eval", "user": "Well?", "checks": [{"reply": {"contains": "Yes"}}]}])
    events, failures = [], [Http(500), Http(500)]  # a call and its one retry
    engine = Engine(bench.executor, events.append, concurrency=4, checks_models=False)

    def model(body):  # it is sent the seed plus one
        return failures.pop() if failures else say("Yes." if body["seed"] - 1 < 11 else "No.")

    with StandIn(model) as server:
        planned = checked_plan(engine, options(bench, server, scenarios=[], seeds=16))
        writing.create(path := tmp_path / "run.db", planned.study, [file])
        with engine.prepare(planned.study, planned.used, Needs([file])) as resources, writing.open_writer(path) as run:
            outcome = engine.run(run, search := Bisection(run, file, 16), resources, "episodes", 4)
            assert run.count_finished() == 4

    results = [(event.result.key.seed, event.result.score) for event in events if isinstance(event, ResultSaved)]
    assert (outcome.status, search.low, results) == ("complete", 11, [(8, None), (8, 1), (12, 0), (10, 1), (11, 0)])
    kinds = [type(event) for event in events if not isinstance(event, Notice)]
    assert kinds == [StepStarted, Finished, WorkStarted, *[ResultSaved] * 5, Finished]


def test_only_the_labs_own_budget_is_called_spent(bench, tmp_path):
    engine = Engine(bench.executor, concurrency=1, checks_models=False)

    with StandIn(lambda _: Http(402, {"error": {"message": "Your team's budget is used up."}})) as server:
        refused = ablate(engine, options(bench, server, out=str(tmp_path / "one.db")))
        spent = ablate(engine, options(bench, server, out=str(tmp_path / "two.db"), max_tokens=0))

    assert (refused.status, "budget" in refused.reason, refused.out_of_budget) == ("stopped", True, False)
    assert (spent.status, spent.out_of_budget, len(server.seen)) == ("stopped", True, 1)


def test_a_run_that_the_model_check_stops_prints_no_table(bench, tmp_path):
    class Refusing(StandIn):
        def refusal(self, seen):
            return Http(401)

    with Refusing(say) as server:
        choices = ["--framework", "prompt", "--model", SCRIPTED, "--scenarios", "quick", "--sandbox", bench.sandbox]
        done = bench.lab("ablate", *choices, "--base-url", server.url, "--out", tmp_path / "run.db")

    assert (done.returncode, done.stdout, f"lab resume {tmp_path / 'run.db'}" in done.stderr) == (3, "", True)
