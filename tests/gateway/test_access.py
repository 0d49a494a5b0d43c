"""The check of a run's models before it builds anything, `lab doctor --model`, and proxies."""

import json
import re
import threading

import minimax
import pytest
from calling import ask, error, provider
from harness import SCRIPTED, example, here
from scripted import Agent
from standin import Drop, Http, StandIn, call, say

from lab.engine.preparation.model_check import check_models
from lab.gateway import access
from lab.gateway.budget import Ledger
from lab.gateway.models import resolve
from lab.gateway.provider import Provider
from lab.gateway.provider.failures import Unreachable
from lab.runfile.reading import open_run
from lab.runfile.study import Study, cross

INVOICE = example("invoice-reference")


class Refusing(StandIn):
    """Its script answers the check too."""

    def refusal(self, seen):
        return self.script(seen.body)


class Listing(Refusing):
    def __init__(self, script, names, key=None):
        super().__init__(script)
        self._names, self._key = names, key

    def listing(self, headers):
        if self._key and headers.get("authorization") != f"Bearer {self._key}":
            return Http(401)
        return Http(200, {"object": "list", "data": [{"id": name} for name in self._names]})


@pytest.fixture(autouse=True)
def _brief(monkeypatch):
    monkeypatch.setattr(access, "_PAUSES", (0,))


@pytest.fixture
def dead():
    with StandIn(say) as server:
        return server.url


@pytest.fixture
def unbuilt(monkeypatch):
    monkeypatch.setattr("lab.sandbox.kinds.prepare", lambda *_: pytest.fail("a sandbox was prepared"))


def ablate(out, url, model=SCRIPTED, *more):
    choices = ["--framework", "langgraph", "--model", model, "--scenarios", INVOICE, "--seeds", 1]
    return here("ablate", *choices, "--base-url", url, "--out", out, "--json", *more)


def check(run, server, spec="openai/x", key="none", may_call=True, ledger=None):
    return run(access.check(resolve(spec, server.url), key, ledger or Ledger(), may_call))


def test_a_refused_key_stops_the_run_before_any_build_and_the_right_one_resumes_it(bench, monkeypatch, tmp_path):
    out = tmp_path / "run.db"
    with minimax.MiniMax(Agent()) as server:
        with monkeypatch.context() as first:
            first.setenv("MINIMAX_API_KEY", "an-international-key")
            first.setattr("lab.sandbox.kinds.prepare", lambda *_: pytest.fail("a sandbox was prepared"))
            stopped = ablate(out, server.url, "minimax", "--sandbox", bench.sandbox)
        monkeypatch.setenv("MINIMAX_API_KEY", minimax.KEY)
        resumed = bench.lab("resume", out, "--json")

    assert (stopped.returncode, json.loads(stopped.stdout)["status"]) == (3, "stopped")
    for words in ("invalid api key (2049)", "MINIMAX_API_KEY", "--model minimax-global", f"lab resume {out}"):
        assert words in stopped.stderr
    assert (json.loads(resumed.stdout)["conditions"][0]["overall"]["delta"], len(server.refused)) == (0.5, 1)
    with open_run(str(out)) as run:
        (episodes,) = run.rows("select total(charged_tokens) as tokens from model_calls")
        assert run.spent()[0] - episodes["tokens"] == 10  # the second check's


@pytest.mark.usefixtures("unbuilt")
def test_an_unknown_model_and_a_dead_address_stop_it_too(monkeypatch, tmp_path, dead):
    monkeypatch.setenv("LAB_API_KEY", minimax.KEY)
    with minimax.MiniMax(Agent()) as server:
        unknown = ablate(tmp_path / "one.db", server.url, "openai/MiniMax-M27")
    gone = ablate(tmp_path / "two.db", dead)

    assert (unknown.returncode, "Check the name MiniMax-M27" in unknown.stderr) == (3, True)
    assert (gone.returncode, f"{dead} cannot be reached" in gone.stderr) == (3, True)


def test_a_dry_run_asks_nothing(tmp_path):
    with Refusing(lambda _: Http(401)) as server:
        done = ablate(tmp_path / "run.db", server.url, SCRIPTED, "--dry-run")

    assert (done.returncode, server.greetings, server.seen) == (0, [], [])


def test_one_dead_address_of_several_costs_only_its_own_condition(dead):
    with StandIn(say) as server:
        conditions = [cross(["prompt"], ["openai/x"], url)[0][0] for url in (server.url, dead)]
        study = Study(conditions=conditions, seeds=1, sandbox="auto")
        found, on_a_cluster = (check_models(study, study.models, (0, 0), ray) for ray in (False, True))

    assert (found.stop, list(found.failed), on_a_cluster.failed) == (None, [1], {})


@pytest.mark.parametrize("answer", [Http(429), Http(500), Http(400), Http(200, "<html>"), Drop(), None])
def test_nothing_that_may_pass_stops_a_run(run, monkeypatch, answer):
    monkeypatch.setattr(access, "_SECONDS_TO_ANSWER", 4 if answer else 0.5)
    over = threading.Event()

    with Refusing(lambda _: answer or (over.wait() and Drop())) as server:
        assert (check(run, server), len(server.greetings) <= 1) == (None, True)
        over.set()


@pytest.mark.parametrize(
    ("names", "wanted", "key", "may_call", "calls"),
    [
        (["x"], "good", "good", True, 0),
        (["x:latest"], None, "none", True, 0),
        (["x"], None, "unchecked", True, 1),
        (["x"], None, "unchecked", False, 0),
        (["x"], "good", "bad", False, 1),
        (["y"], None, "none", False, 1),
    ],
)
def test_the_model_is_called_only_where_the_servers_list_cannot_tell(run, names, wanted, key, may_call, calls):
    with Listing(lambda _: None, names, wanted) as server:
        assert check(run, server, key=key, may_call=may_call) is None  # the call is what decides

    assert [seen.body["max_tokens"] for seen in server.greetings] == [1] * calls


def test_no_call_is_made_past_the_budget_or_to_a_model_that_is_given_long(run):
    with Refusing(lambda _: Http(401)) as server:
        assert check(run, server, "openai/x:price_in=1,price_out=1", ledger=Ledger(cost_left=0)) is None
        assert check(run, server, ledger=Ledger(tokens_left=0)) is None
        assert check(run, server, "openai/x:timeout=3000") is None

    assert server.greetings == []


def test_a_path_that_only_litellm_completes_is_not_taken_for_an_unknown_model(run):
    with minimax.MiniMax(say) as server:
        model = resolve("minimax", server.url.removesuffix("/v1"))
        assert run(access.check(model, minimax.KEY, Ledger(), True)) is None
        assert run(access.check(model, "wrong-key", Ledger(), True)).ending == "access"


def locksmith(body):
    last = body["messages"][-1]
    return say(f"It is {last['content']}.") if last["role"] == "tool" else call(("locker_code", {"locker": "12"}))


@pytest.mark.parametrize(
    ("script", "key", "status", "lines"),
    [
        (locksmith, minimax.KEY, 0, ["ok +tool call", "ok +tool result .*4817", "ok +reasoning +seen", "ok +price"]),
        (lambda _: say("No idea."), minimax.KEY, 1, ["ok +model", "problem +tool call .*No idea"]),
        (locksmith, "wrong-key", 1, ["(?s)problem +model .*2049.*minimax-global"]),
    ],
)
def test_doctor_makes_a_tool_loop_and_says_what_works(monkeypatch, script, key, status, lines):
    monkeypatch.setenv("MINIMAX_API_KEY", key)
    monkeypatch.setattr("lab.cli.machine._findings", list)

    with minimax.MiniMax(script) as server:
        done = here("doctor", "--model", "minimax", "--base-url", server.url)

    assert (done.returncode, [line for line in lines if not re.search(line, done.stdout)]) == (status, [])


def test_doctor_names_a_dead_address_and_a_missing_key(monkeypatch, dead):
    monkeypatch.setattr("lab.cli.machine._findings", list)

    gone, keyless = here("doctor", "--model", "openai/x", "--base-url", dead), here("doctor", "--model", "kimi")

    assert (gone.returncode, "cannot be reached" in gone.stdout) == (1, True)
    assert (keyless.returncode, "Set MOONSHOT_API_KEY" in keyless.stdout) == (1, True)


@pytest.fixture
def behind(monkeypatch):
    def behind(url):
        address = url.removeprefix("http://").removesuffix("/v1")
        monkeypatch.setenv("http_proxy", f"http://me:proxy-password@{address}")
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.setenv(name, "")
        return address

    return behind


@pytest.mark.parametrize("name", ["openai/scripted", "minimax"])
def test_loopback_is_direct_and_a_failure_through_a_proxy_names_it(run, behind, name):
    with StandIn(lambda _: error(502)) as proxy, StandIn(lambda _: say("Hi.")) as server:
        address = behind(proxy.url)
        near = provider(server, name, retries=0)
        far = Provider(near.model.model_copy(update={"url": "http://provider.invalid/v1"}), "key")
        near.model.url = server.url.replace("127.0.0.1", "localhost")
        direct, failed = run(ask(near)), run(ask(far))

    assert (direct.error, [seen.path for seen in proxy.seen]) == (None, ["http://provider.invalid/v1/chat/completions"])
    assert f"the proxy {address}, which HTTP_PROXY names" in failed.sent["detail"]
    assert "proxy-password" not in failed.sent["detail"]


def test_a_dead_proxy_is_named_before_the_run(run, behind, dead):
    address = behind(dead)

    fault = run(access.check(resolve("openai/x", "http://provider.invalid/v1"), "none", Ledger(), True))

    assert (type(fault), f"the proxy {address}" in fault.detail) == (Unreachable, True)
