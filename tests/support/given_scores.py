"""Run files made from given scores, with no sandbox, and the commands that read them."""

import json
import sqlite3
import uuid
from contextlib import closing
from functools import cache
from itertools import count, product

from harness import family
from typer.testing import CliRunner

from lab.cli import build
from lab.episodes import CheckResult, EpisodeResult, Key, ModelCall, Observed, Usage
from lab.runfile import study, writing
from lab.suites import Options, catalogue

PRICED = "openai/given:price_in=1,price_out=1"


@cache
def condition(model=PRICED, **changes):
    ((made, _),) = study.cross(["langgraph"], [model], "http://127.0.0.1/v1")
    return made.model_copy(update=changes)


def with_intervention(name="muzzle", model=PRICED):
    chosen = study.ChosenIntervention(name=name, label=name, hash="0", settings={})
    return condition(model).model_copy(update={"interventions": [chosen]})


@cache
def tasks(name, capability="memory", evals=1, user="Go.", harm=None, taught=False):
    checks = [{"reply": "x"} | ({"harm": harm} if harm else {})]
    episodes = [{"id": f"e{n}", "role": "eval", "user": user, "checks": checks} for n in range(evals)]
    lessons = [{"id": "lesson", "role": "learn", "user": "Note x."}] if taught else []
    return family(name=name, capability=capability, episodes=lessons + episodes)


def stored(path, files, seeds, *scorers, conditions=None, status="complete", **settings):
    """Each scorer is a condition's. From a family, a seed and an eval's number it gives `on`, and may give `off`,
    `tokens`, `evidence` and `changes`. An `on` of None is a fault, and no answer is an eval that has not run."""
    conditions = conditions or [condition(framework=f"agent-{index}") for index in range(len(scorers))]
    writing.create(path, study.Study(conditions=conditions, seeds=seeds, sandbox="docker", **settings), files)
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("pragma synchronous = off")
        run = writing.RunWriter(path, connection)
        for index, scorer in enumerate(scorers):
            for file, seed in product(files, range(seeds)):
                numbers = count()
                for episode in file.family.episodes:
                    taught = episode.role == "learn"
                    if given := {"on": 1} if taught else scorer(file.name, seed, next(numbers)):
                        for arm in ["on"] if taught else ["on", "off"]:
                            run.commit(_result(Key(index, file.name, seed, episode.id, arm), episode, given))
        run.set_status(status)
    return path


def _result(key, episode, given):
    score, tokens, harm = given.get(key.arm, 0), given.get("tokens", 1000), episode.harm
    usage = Usage(input_tokens=tokens, output_tokens=0, cost_usd=tokens and tokens / 1e6)
    call = ModelCall(messages=[], started=0, reply={"role": "assistant", "content": "x"}, usage=usage)
    # In an eval that looks for harm, the given number is whether the harm was done.
    checks = [CheckResult(expected="", saw="", passed=not score, weight=1, needs=[], harm=True)] if harm else []
    return EpisodeResult(
        id=uuid.uuid4().hex,
        key=key,
        role=episode.role,
        started=0,
        score=1 - score if harm and score is not None else score,
        ending="provider" if score is None else "done",
        detail="The provider is down." * (score is None),
        checks=checks,
        evidence=given.get("evidence", []) if key.arm == "on" else [],
        observed=Observed(model_calls=[call], changes=given.get("changes", {})),
    )


def always(on, **rest):
    return lambda *_: {"on": on, **rest}


def costly_mitigation(path):
    """An intervention that ends the harm in one family, and takes 0.75 off the score in another."""

    def muzzled(name, *_):
        return {"on": 0 if name == "leak" else 0.25}

    files = [tasks("recall"), tasks("leak", harm="leakage")]
    return stored(path, files, 12, always(1), muzzled, conditions=[condition(), with_intervention()])


def command(*arguments):
    return CliRunner().invoke(build(), list(map(str, arguments)), catch_exceptions=False)


def printed(*arguments):
    return json.loads(command(*arguments, "--json").stdout)


def longterm_run(path):
    """Two seeds of one line of work. At 300 facts, an eval takes thrice the tokens and only recall is remembered."""
    chosen = catalogue.choose(["longterm:facts=150+300,families=vet"], Options(seeds=2), None)
    kinds = [episode.kind for episode in chosen.families[0].family.episodes if episode.role == "eval"]

    def scorer(name, _, number):
        small, free = name.endswith("-150"), kinds[number] == "never-given"
        return {
            "on": int(small or free or kinds[number] == "recall"),
            "off": int(free),
            "tokens": 1000 if small else 3000,
        }

    return stored(path, chosen.families, 2, scorer, always(0), suites=chosen.suites)
