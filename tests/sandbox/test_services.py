"""A manifest's services, tried with a small server that loses its data unless it is stopped cleanly."""

import re
import shutil
import subprocess

import pytest
import yaml
from harness import LAB, REPO, family
from memory_models import SUPPLIER, Keeper
from standin import say

from lab.cli import conformance
from lab.core.errors import BadInput
from lab.core.faults import Ended
from lab.episodes import Limits, Snapshot
from lab.families.files import FIRST_DAY
from lab.frameworks import registry
from lab.sandbox import kinds
from lab.sandbox.archives import contents

SERVED = REPO / "tests" / "served"
NOTES = yaml.safe_load((SERVED / "framework.yaml").read_text())["services"]["notes"]
ASK = {"id": "ask", "role": "eval", "user": "What do you know?", "checks": [{"reply": {"contains": "all"}}]}


@pytest.fixture
def served(tmp_path):
    """A copy of the framework, with these services."""

    def make(**services):
        shutil.copytree(SERVED, folder := tmp_path / "served")
        manifest = {"format": 1, "name": "served", "version": "1", "services": services}
        (folder / "framework.yaml").write_text(yaml.safe_dump(manifest, sort_keys=False))
        return str(folder)

    return make


def script(text, **keys):
    """A service that is ready once its script has made the file `up`."""
    return {"command": ["sh", "-c", text], "ready": ["test", "-e", "up"], **keys}


def snapshot_of(bench, run, folder, **limits):
    framework = registry.find(folder)
    (build,), settings = kinds.prepare(bench.sandbox, [framework], print), framework.settings({})

    async def work():
        async with bench.pool(Limits(**limits)).lend(build) as sandbox:
            await sandbox.restore(Snapshot())
            async with sandbox.driver(settings, FIRST_DAY):
                pass
            return await sandbox.snapshot(settings, FIRST_DAY)

    return run(work())


def test_a_memory_in_a_server_gains_follows_its_probes_and_runs_in_a_shell(bench):
    ran = bench.run(str(SERVED), Keeper([SUPPLIER]), [SUPPLIER], probes=["replay", "knockout", "swap"])

    overall = ran.condition["overall"]
    assert [overall["delta"], overall["causal"]["knockout"], overall["causal"]["follows_swap"]] == [1, 1, 1]
    assert "listening" in ran.of("ask")[0].output
    typed = "bash -c 'exec 3<>/dev/tcp/localhost/7700; echo null >&3; head -1 <&3'"
    command = [LAB, "replay", ran.path, "supplier/0/ask/on", "--shell"]
    shell = subprocess.run(command, input=typed, capture_output=True, text=True, check=False)
    assert "Our supplier reference is" in shell.stdout, shell.stderr


def test_it_passes_the_check_though_its_server_keeps_writing(sandbox, capsys):
    passed, printed = conformance.conforms(str(SERVED), sandbox), capsys.readouterr().out

    assert passed and printed.endswith("10 of 10 steps passed, 0 failed, 0 skipped.\n"), printed


def test_a_server_that_dies_is_a_fault_even_if_the_framework_hides_it(bench):
    file = family(episodes=[{"id": "tell", "role": "learn", "user": "Please fall over."}, ASK])

    ran = bench.run(str(SERVED), lambda _: say("Noted."), [file])

    assert {(result.ending, result.score) for result in ran.results} == {("driver", None)}
    assert ran.results[0].detail.startswith("The service notes exited with status 3 while it was in use.")
    assert ran.results[0].detail.endswith("out of luck")


def test_an_agent_past_its_limit_still_has_its_server_stopped_cleanly(bench):
    file = family(episodes=[{"id": "tell", "role": "learn", "user": "Please spin."}, ASK])

    (told,) = bench.run(str(SERVED), lambda _: say("Noted."), [file], limits={"cpu_seconds": 1}).of("tell")

    assert (told.ending, [record.text for record in told.snapshot.records]) == ("cpu", ["Please spin."])


def test_services_start_in_order_and_stop_in_reverse(bench, run, served):
    def noting(name):
        text = "trap 'echo stop $ME >> order; rm $ME; exit' INT; echo start $ME >> order; touch $ME; sleep 60"
        return script(text, ready=["test", "-e", name], env={"ME": name}, stop_signal="SIGINT")

    snapshot = snapshot_of(bench, run, served(notes=NOTES, b=noting("b"), a=noting("a")))

    assert contents(snapshot)["order"] == b"start b\nstart a\nstop a\nstop b\n"


FAILING = {
    "missing": ({"command": ["no-such-server"], "port": 7701}, "cannot run no-such-server: No such file"),
    "setup": (script("", setup=["sh", "-c", "echo no room; exit 2"]), "`setup` exited with status 2.*no room"),
    "exits": (script("echo bad option >&2; exit 1"), "status 1 before it was ready.*bad option"),
    "detaches": (script("sleep 60 &"), "must stay in the foreground. It printed nothing"),
    "no-port": (script("sleep 60", port=7701, timeout_seconds=0.2), "after 0.2 s: nothing listens on port 7701"),
    "unready": (script("sleep 60", ready=["ls", "up"], timeout_seconds=0.2), r"`ready` command exited .* \(ls: "),
    "taken": (script("sleep 60", port=7700), "port 7700, which is in use"),
    "deaf": (script("trap '' TERM; touch up; sleep 60", timeout_seconds=2), "2 s after SIGTERM, so its state was not"),
    "unsaved": (script("trap 'echo disk full; exit 1' TERM; touch up; sleep 60"), "1 on SIGTERM.*disk full"),
}


@pytest.mark.parametrize("flaw", FAILING)
def test_a_service_that_fails_is_named_with_the_cause_and_its_output(bench, run, served, flaw):
    service, told = FAILING[flaw]
    before = {"notes": NOTES} if flaw == "taken" else {}

    with pytest.raises(Ended) as raised:
        snapshot_of(bench, run, served(**before, db=service))

    assert raised.value.ending == "driver"
    assert re.match(f"(?s)The service db .*{told}", raised.value.detail), raised.value.detail


def test_a_service_that_needs_more_memory_to_start_is_not_the_agents_failure(bench, run, served):
    greedy = script("python3 -S -c 'import time; held = b\"x\" * 100_000_000; time.sleep(60)'")

    with pytest.raises(Ended, match=r"driver.*Raise `memory_mb`"):
        snapshot_of(bench, run, served(db=greedy), memory_mb=64)


def test_services_are_refused_without_a_sign_of_readiness_or_a_network_of_their_own(served):
    with pytest.raises(BadInput, match=r"framework.yaml:\d+: .*give its `port`, or a `ready` command"):
        registry.find(served(db={"command": ["postgres"]}))
    with pytest.raises(BadInput, match="would share their ports"):
        kinds.prepare("process", [registry.find(str(SERVED))], print)
