"""`lab replay`, and the output that is kept of each episode."""

import os
import pty
import select
import shutil
import subprocess

import pytest
from harness import LAB, PUPPET, REPO, Bench, example, family, here
from scripted import Agent
from standin import StandIn, say

from lab.sandbox import kinds

pytestmark = pytest.mark.slow  # they replay in a sandbox


def edited(tmp_path, old, new):
    folder = shutil.copytree(REPO / "frameworks" / "langgraph", tmp_path / "mine")
    text = (folder / "driver.py").read_text()
    assert old in text
    (folder / "driver.py").write_text(text.replace(old, new))
    return folder


def asking(user):
    return family(episodes=[{"id": "ask", "role": "eval", "user": user, "checks": [{"reply": {"matches": "."}}]}])


@pytest.fixture(scope="module")
def ran(_warm, tmp_path_factory):
    kind = "process" if kinds.KINDS["bubblewrap"].missing() else "bubblewrap"
    bench = Bench(*_warm, tmp_path_factory.mktemp("replayed"), kind)
    ran = bench.run("langgraph", Agent(), [example("repair-case")], probes=["swap"])
    before = ran.path.read_bytes()
    yield ran
    assert ran.path.read_bytes() == before


@pytest.mark.parametrize(("arm", "score"), [("on", "1.00"), ("off", "0.50"), ("swap", "1.00")])
def test_an_episode_is_replayed_with_no_server_there(ran, arm, score):
    done = here("replay", ran.path, f"follow-up/{arm}")

    assert done.returncode == 0, done.stdout + done.stderr
    assert "call 1 (recorded): memory_search" in done.stdout
    assert f"In the run: score {score}. Now: score {score}." in done.stdout


def test_an_edited_driver_prints_as_it_goes(ran, tmp_path):
    old = "    def _search(self, query: str) -> str:\n"
    folder = edited(tmp_path, old, f"{old}        print('searching \\x1b[2J', query)\n        return 'Nothing.'\n")

    done = here("replay", ran.path, "follow-up/on", "--framework", folder)

    assert (done.returncode, "searching \\x1b[2J radiator\n" in done.stderr) == (3, True)
    assert "Call 2 of repair-case/0/follow-up/on differs from run-0.db in message 4 (tool)" in done.stdout
    with StandIn(Agent()) as provider:
        live = here("replay", ran.path, "follow-up/on", "--framework", folder, "--live", "--base-url", provider.url)
    assert (live.returncode, len(provider.seen)) == (0, 2)
    assert "In the run: score 1.00. Now: score 0.50." in live.stdout


def test_a_name_that_fits_several_episodes_is_refused(ran):
    done = here("replay", ran.path, "follow-up")

    assert (done.returncode, "names 3 episodes" in done.stderr) == (2, True)


def test_a_shell_reads_commands_and_finds_the_state_and_the_date(ran):
    commands = "cat store.json; python3 -c 'import langgraph, datetime; print(datetime.date.today())'; exit 5"
    arguments = [LAB, "replay", ran.path, "follow-up/on", "--shell"]

    done = subprocess.run(arguments, input=commands, capture_output=True, text=True, check=False)

    assert (done.returncode, "radiator leak" in done.stdout, done.stdout.endswith("2026-03-03\n")) == (5, True, True)


def test_a_shell_on_a_terminal_has_one_of_its_own(ran):
    ours, theirs = pty.openpty()
    arguments, shown = [LAB, "replay", ran.path, "follow-up/on", "--shell"], b""
    with subprocess.Popen(arguments, stdin=theirs, stdout=theirs) as process:
        os.write(ours, b"test -t 0 && echo $((6 * 7)) in $(basename $PWD); exit 4\n")
        while process.poll() is None or select.select([ours], [], [], 0)[0]:
            shown += os.read(ours, 4096) if select.select([ours], [], [], 0.1)[0] else b""
    os.close(ours)
    os.close(theirs)

    assert (process.returncode, b"42 in state" in shown) == (4, True)


def test_a_fault_is_replayed_and_its_output_was_kept(bench):
    ran = bench.run(PUPPET, lambda body: say("Hello."), [asking("vanish")])

    done = here("replay", ran.path, "ask/on")

    assert (done.returncode, "last words" in done.stderr) == (3, True)
    assert "In the run: no score (driver). Now: no score (driver)." in done.stdout
    assert {result.output for result in ran.results} == {"last words\n"}


def test_the_end_of_the_output_is_kept_within_a_bound_and_traced(bench):
    ran = bench.run(PUPPET, lambda body: say("Hello."), [asking("shout")])

    assert {result.output for result in ran.results} == {"x" * 8000}
    assert here("trace", ran.path, "ask/on").stdout.partition("framework's output")[2].count("x") == 8000
