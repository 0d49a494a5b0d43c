"""The walls and limits of each kind of sandbox, tried by a framework that misbehaves on request."""

import json
import shutil
import sys
import time

import pytest
from harness import PUPPET, family
from standin import StandIn, say

from lab.core.errors import BadInput
from lab.episodes import Limits
from lab.frameworks.registry import find
from lab.runfile.reading import open_run
from lab.sandbox import kinds

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the puppet looks around through /proc")
every_sandbox = pytest.mark.parametrize("sandbox", ["docker", "bubblewrap", "process"], indirect=True)
isolating = pytest.mark.parametrize("sandbox", ["docker", "bubblewrap"], indirect=True)


def hello(_):
    return say("Hello.")


def learn_then(action, then, **more):
    eval_episode = {"id": "then", "role": "eval", "user": then, "checks": [{"reply": {"matches": "."}}], **more}
    return [family(episodes=[{"id": "first", "role": "learn", "user": action}, eval_episode])]


def reply(ran, episode, arm="on"):
    return json.loads(ran.of(episode, arm)[0].observed.reply)


@every_sandbox
def test_nothing_but_the_state_outlives_an_episode(bench):
    booted = bench.pool(Limits()).booted

    ran = bench.run(PUPPET, hello, learn_then("litter", "look"))

    assert bench.pool(Limits()).booted - booted <= 1
    littered = reply(ran, "first")
    assert (len(littered["files"]) >= 5, littered["memory"], littered["processes"]) == (True, ["canary", "CANARY"], 1)
    assert reply(ran, "then", "off") == {"files": [], "memory": [], "processes": 0}
    assert [folder.rpartition("/")[2] for folder in reply(ran, "then")["files"]] == ["state"]


@isolating
def test_a_sandbox_has_no_network_no_key_and_nothing_of_the_host(bench, monkeypatch):
    monkeypatch.setenv("LAB_API_KEY", "sk-kept-outside")

    # Limits of its own, so that the sandbox is started with the key in the lab's environment.
    ran = bench.run(PUPPET, hello, learn_then("size", "surroundings", now="2031-05-04 14:30"), limits={"turns": 7})

    inside = reply(ran, "then")
    assert ran.seen[0].headers["authorization"] == "Bearer sk-kept-outside"
    assert "sk-kept-outside" not in json.dumps(inside)
    # Some kernels give every namespace tunnel devices, which lead nowhere.
    assert [name for name in inside["interfaces"] if name.startswith(("lo", "eth", "en", "wl", "veth"))] == ["lo"]
    assert (inside["user"], inside["host"], inside["now"]) == (65534, "sandbox", "2031-05-04T14:30")
    assert set(inside["environment"]) == {"HOME", "TMPDIR", "USER", "TZ", "LANG", "PATH", "LAB_GATEWAY"}


@every_sandbox
@pytest.mark.parametrize(
    ("action", "limits", "ending"),
    [("spin", {"cpu_seconds": 1}, "cpu"), ("eat", {"memory_mb": 200}, "memory"), ("loop", {"turns": 7}, "turns")],
)
def test_an_agent_past_a_limit_is_scored_and_the_chain_goes_on(bench, action, limits, ending):
    ran = bench.run(PUPPET, hello, learn_then(action, action), limits=limits)

    assert [(result.ending, result.score) for result in ran.results] == [(ending, None), (ending, 0), (ending, 0)]
    assert (ran.condition["overall"]["pairs"], len(ran.condition["limits_passed"])) == (1, 3)
    assert "says nothing about the memory" in ran.condition["conclusion"]


@every_sandbox
def test_a_state_of_several_chunks_arrives_whole(bench):
    ran = bench.run(PUPPET, hello, learn_then("keep", "size"))

    assert (reply(ran, "then"), reply(ran, "then", "off")) == (1_500_000, 0)


def test_a_state_past_its_limit_is_not_kept(bench):
    ran = bench.run(PUPPET, hello, learn_then("keep", "size"), limits={"state_mb": 1})

    assert (ran.of("first")[0].ending, reply(ran, "then")) == ("state", 0)


@every_sandbox
def test_what_a_framework_prints_does_not_reach_the_pipe(bench):
    assert reply(bench.run(PUPPET, hello, learn_then("shout", "shout")), "then") == "heard"


@every_sandbox
@pytest.mark.parametrize(("action", "told"), [("crash", "the puppet broke"), ("vanish", "status 7.\nlast words")])
def test_a_crash_is_a_fault_with_its_cause(bench, action, told):
    ran = bench.run(PUPPET, hello, learn_then(action, "size"))

    assert [(result.ending, told in result.detail) for result in ran.results] == [("driver", True)] * 3
    assert (ran.condition["overall"]["excluded"], ran.condition["exclusions"][0]["in_learn"]) == (1, True)
    assert "/.cache/" not in ran.results[0].detail


def test_a_wall_clock_timeout_is_a_fault(bench):
    ran = bench.run(PUPPET, hello, learn_then("hang", "size"), limits={"timeout_seconds": 1})

    assert {(result.ending, result.score) for result in ran.results} == {("timeout", None)}


def test_waiting_for_the_model_uses_none_of_the_agents_time(bench):
    def slow_at_first(_, delays=[4]):  # noqa: B006
        time.sleep(delays.pop() if delays else 0)
        return say("Hello.")

    ran = bench.run(PUPPET, slow_at_first, learn_then("size", "size"), limits={"timeout_seconds": 3})

    assert [result.ending for result in ran.results] == ["done"] * 3


def test_a_request_cannot_choose_its_own_address_key_model_or_temperature(bench):
    ran = bench.run(PUPPET, hello, learn_then("size", "redirect"), model="openai/scripted:temperature=0.25")

    assert len(ran.seen) == 5
    assert {(s.body["model"], s.body["temperature"], s.headers["authorization"]) for s in ran.seen} == {
        ("scripted", 0.25, "Bearer none")
    }


def test_a_driver_that_cannot_be_imported_shows_its_error(bench, tmp_path):
    shutil.copytree(PUPPET, tmp_path / "broken")
    (tmp_path / "broken" / "driver.py").write_text("import no_such_module\n")

    result = bench.run(str(tmp_path / "broken"), hello, learn_then("size", "size")).results[0]

    assert (result.ending, "No module named 'no_such_module'" in result.detail) == ("driver", True)


@pytest.mark.parametrize("sandbox", ["docker"], indirect=True)
def test_auto_takes_bubblewrap_when_docker_has_nothing_to_build_on(sandbox, need, monkeypatch):
    need("bubblewrap", kinds.KINDS["bubblewrap"].missing())
    puppet, told = [find(PUPPET)], []
    assert kinds.prepare("auto", puppet, print)[0].kind == "docker"

    with StandIn(hello) as no_registry:
        monkeypatch.setenv("LAB_BASE_IMAGE", f"127.0.0.1:{no_registry.server_port}/none")
        assert kinds.prepare("auto", puppet, told.append)[0].kind == "bubblewrap"

    assert any("Using bubblewrap instead" in line for line in told)


def test_pins_that_cannot_be_installed_are_refused_before_any_model_call(bench, tmp_path):
    shutil.copytree(PUPPET, tmp_path / "broken")
    (tmp_path / "broken" / "requirements.txt").write_text("this is no requirement\n")

    with pytest.raises(BadInput, match="packages of puppet could not be installed"):
        bench.run(str(tmp_path / "broken"), hello, learn_then("size", "size"))


def test_an_agent_that_floods_a_request_meets_the_limit_and_none_of_it_is_stored(bench):
    ran = bench.run(PUPPET, hello, learn_then("flood", "size"))

    assert (ran.of("first")[0].ending, ran.path.stat().st_size < 1_000_000) == ("context", True)


def test_a_message_that_is_sent_again_is_stored_once(bench):
    ran = bench.run(PUPPET, hello, learn_then("loop", "size"), limits={"turns": 7})

    with open_run(str(ran.path)) as run:
        assert (len(ran.seen), len(run.rows("select 1 from messages where body like '%\"user\"%'"))) == (9, 1)
