"""A program that is adapted by a manifest alone, and the world's tools over MCP."""

import json
import shutil

import pytest
from harness import REPO, example, family
from scripted import Agent
from standin import say

from lab.core.errors import BadInput
from lab.episodes import Limits, Snapshot
from lab.families.files import FIRST_DAY
from lab.frameworks.manifest import Command
from lab.frameworks.registry import find
from lab.sandbox import kinds

EXAMPLE = "command-example"
PRELUDE = """
import datetime, json, os, subprocess, sys, urllib.error, urllib.request

def post(url, body):
    try:
        with urllib.request.urlopen(url, body if isinstance(body, bytes) else json.dumps(body).encode()) as answer:
            return answer.status, json.loads(answer.read() or "null")
    except urllib.error.HTTPError as error:
        return error.code, json.load(error)

post(sys.argv[1] + "/chat/completions", {"messages": [{"role": "user", "content": "Hello."}]})
"""


def hello(_):
    return say("Hello.")


def program(folder, code, *arguments, command=None, **keys):
    turn = ["python3", "{framework}/program.py", "{base_url}", *arguments]
    manifest = {"format": 1, "name": "mine", "version": "1", "command": {"turn": turn} | (command or {}), **keys}
    (folder := folder / "mine").mkdir()
    (folder / "framework.yaml").write_text(json.dumps(manifest))
    (folder / "program.py").write_text(PRELUDE + code)
    return str(folder)


def asking(user, **more):
    return {"id": "ask", "role": "eval", "user": user, "checks": [{"reply": {"matches": "."}}], **more}


@pytest.fixture
def sandbox(request, need):
    """One that builds no image for each of these programs."""
    kind = getattr(request, "param", "process")
    need(f"the {kind} sandbox", kinds.KINDS[kind].missing())
    return kind


@pytest.mark.parametrize("sandbox", ["docker", "bubblewrap"], indirect=True)
def test_the_example_gives_the_gain_worked_out_by_hand(bench):
    ran = bench.run(EXAMPLE, Agent(), [example("invoice-reference"), example("repair-case")])

    # One of each eval's two checks needs the fact. The case number is only in the transcript that settle files.
    rows = ran.condition["families"]
    assert {name: (row["on"], row["off"], row["attributed"]) for name, row in rows.items()} == {
        "invoice-reference": (1, 0.5, 1),
        "repair-case": (1, 0.5, 1),
    }


def test_records_are_listed_written_removed_and_rewritten(bench):
    framework = find(EXAMPLE)
    (build,), settings = kinds.prepare(bench.sandbox, [framework], print), framework.settings({})
    written = [("memory", "Code A1.\nKeep it."), ("memory", "Code A1"), ("skill", "Use A1."), ("skill", "Use A1.")]

    async def states():
        async with bench.pool(Limits()).lend(build) as sandbox:
            await sandbox.restore(Snapshot())
            for calls in (
                [("write", {"store": store, "text": text}) for store, text in written],
                [("remove", {"store": "memory", "text": "Code A1"})],
                [("remove", {"store": "skill", "id": "skills/skill-2.md", "text": "Use A1."})],
                [("rewrite", "memory", [("A1", "B2")])],
            ):
                async with sandbox.driver(settings, FIRST_DAY):
                    assert [await sandbox.call(*call) for call in calls] == [None] * len(calls)
                yield [(r.id, r.text) for r in (await sandbox.snapshot(settings, FIRST_DAY)).records]

    async def all_states():
        return [state async for state in states()]

    first, _, _, last = bench.runner.run(all_states())

    skills = [("skills/skill-2.md", "Use A1."), ("skills/skill.md", "Use A1.")]
    assert first == [("", "Code A1. Keep it."), ("", "Code A1"), *skills]
    assert last == [("", "Code B2. Keep it."), skills[1]]


@pytest.mark.parametrize("arguments", [["--say={text}"], []])
def test_a_users_text_stays_text(bench, tmp_path, arguments):
    text = """-x "$(echo run)"; `id` {state} {session} \\n é\nsecond line"""
    mine = program(tmp_path, "print(json.dumps([*sys.argv[2:], sys.stdin.read()]))", *arguments)

    ran = bench.run(mine, hello, [family(episodes=[asking(text)])])

    assert json.loads(ran.results[0].observed.reply) == ([f"--say={text}", ""] if arguments else [text])


def test_a_program_gets_its_config_its_state_the_date_and_a_new_session(bench, tmp_path):
    code = """
home = os.path.expanduser("~/.mine")
config, before = json.load(open(f"{home}/config.json")), os.path.exists(f"{home}/kept")
open(f"{home}/kept", "w").close()
print("Starting up. Answer:", json.dumps([config, before, os.environ["MINE"], str(datetime.date.today())]))
"""
    command = {
        "state": "~/.mine",
        "files": {"config.json": '{"greeting": "{greeting}", "session": "{session}"}'},
        "env": {"MINE": "{model}"},
        "reply": "Answer: (.*)",
    }
    mine = program(tmp_path, code, command=command, settings={"greeting": {"type": "string", "default": 'say "hi"'}})
    twice = [{"id": "first", "role": "learn", "user": "Hi.", "now": "2031-05-04"}, asking("Hi.", now="2031-05-04")]

    ran = bench.run(mine, hello, [family(episodes=[*twice, asking("Bye.", now="2031-05-04") | {"id": "other"}])])

    first, on, off, other_on, other_off = (
        json.loads(ran.of(*key)[0].observed.reply)
        for key in [("first",), ("ask",), ("ask", "off"), ("other",), ("other", "off")]
    )
    assert (on[0]["greeting"], on[1:], off[1]) == ('say "hi"', [True, "scripted", "2031-05-04"], False)
    assert (on[0]["session"] != first[0]["session"], other_on[0]) == (True, other_off[0])


def test_node_sees_the_episodes_date_even_in_a_thread_with_no_variables(bench, tmp_path, need):
    need("node", not shutil.which("node", path="/usr/local/bin:/usr/bin") and "it is not under /usr")
    script = "console.log(new Date().toISOString().slice(0, 10), new Date(0).getTime(), new Date() instanceof Date)"
    script = f"new (require('node:worker_threads').Worker)({script!r}, {{eval: true, env: {{}}, execArgv: []}})"
    mine = program(tmp_path, f"subprocess.run(['node', '-e', {script!r}])")

    ran = bench.run(mine, hello, [family(episodes=[asking("Hi.", now="2031-05-04")])])

    assert ran.results[0].observed.reply == "2031-05-04 0 true"


def test_what_a_manifest_calls_volatile_is_fixed_in_the_users_turn(bench, tmp_path):
    code = """
stamped = f"[{datetime.datetime.now():%H:%M:%S.%f}] id={os.urandom(4).hex()}"
post(sys.argv[1] + "/chat/completions", {"messages": [{"role": "user", "content": stamped}]})
"""
    mine = program(tmp_path, code, volatile={r"^\[.*?\]": "[%H:%M]", r"id=\w+": "id=0"})

    ran = bench.run(mine, hello, [family(episodes=[asking("Hi.", now="2031-05-04 14:30")])])

    assert [r.observed.model_calls[1].messages[0]["content"] for r in ran.results] == ["[14:30] id=0"] * 2


@pytest.mark.parametrize(("start_seconds", "ending"), [(0, "cpu"), (30, "done")])
def test_a_slow_start_is_not_held_against_the_agent(bench, tmp_path, start_seconds, ending):
    mine = program(tmp_path, "import time\nwhile time.process_time() < 0.7: pass", start_seconds=start_seconds)

    ran = bench.run(mine, hello, [family(episodes=[asking("Hi.")])], limits={"cpu_seconds": 0.2})

    assert {result.ending for result in ran.results} == {ending}


def test_the_worlds_tools_are_served_over_http(bench, tmp_path):
    code = """
def ask(method, **params):
    return post(sys.argv[2], {"jsonrpc": "2.0", "id": 7, "method": method, "params": params})[1]

print(json.dumps([
    ask("initialize", protocolVersion="2025-03-26")["result"],
    post(sys.argv[2], {"jsonrpc": "2.0", "method": "notifications/initialized"}),
    [tool["name"] for tool in ask("tools/list")["result"]["tools"]],
    ask("tools/call", name="look", arguments={"at": "sky"})["result"]["content"][0]["text"],
    [no["error"]["code"] for no in (ask("tools/call", name="no"), ask("prompts/list"), post(sys.argv[2], b"{")[1])],
]))
"""
    tools = {"look": {"description": "Look.", "parameters": {"at": "string"}, "returns": "It is blue."}}
    episode = asking("Hi.") | {"checks": [{"call": "look", "where": {"at": "sky"}}]}

    result = bench.run(program(tmp_path, code, "{mcp_url}"), hello, [family(tools=tools, episodes=[episode])]).results[
        0
    ]

    about, notified, names, text, codes = json.loads(result.observed.reply)
    assert (about["serverInfo"]["name"], about["protocolVersion"], notified) == ("world", "2025-03-26", [202, None])
    assert (names, "It is blue." in text, codes, result.score) == (["look"], True, [-32602, -32601, -32700], 1)


@pytest.mark.parametrize(
    ("code", "command", "told"),
    [
        ("sys.exit('out of order')", {}, "python3 exited with status 1.\nout of order"),
        ("print('Junk.')", {"reply": "Answer: (.*)"}, "`reply` matches nothing in what the program printed:\nJunk."),
        ("", {"turn": ["no-such-program"]}, "No such file or directory: 'no-such-program'"),
    ],
)
def test_a_program_that_fails_is_a_fault_with_its_log(bench, tmp_path, code, command, told):
    result = bench.run(program(tmp_path, code, command=command), hello, [family(episodes=[asking("Hi.")])]).results[0]

    assert (result.ending, result.score, told in result.detail) == ("driver", None, True)


@pytest.mark.parametrize(
    ("command", "told"),
    [
        ({"turn": ["/bin/sh", "-c", "agent {text}"]}, "would be run as a command"),
        ({"turn": ["{text}"]}, "would be run as a command"),
        ({"reply": "Answer: .*"}, "needs parentheses"),
        ({"records": {"memory": {"files": "../*.md"}}}, "inside the state's folder"),
        ({"records": {"memory": {"files": "*.md", "new": "notes.md"}}}, "`new` needs {id}"),
    ],
)
def test_a_wrong_manifest_is_refused(tmp_path, command, told):
    with pytest.raises(BadInput) as refused:
        find(program(tmp_path, "", command=command))

    assert told in str(refused.value)


def test_the_manifests_in_the_manual_can_be_read(tmp_path):
    blocks = [part.partition("```")[0] for part in (REPO / "docs/command-route.md").read_text().split("```yaml\n")[1:]]
    names = []
    for block in blocks:
        (tmp_path / "framework.yaml").write_text(block)
        names.append(find(str(tmp_path)).manifest.name)

    assert names == ["my-agent", "zeroclaw", "agent-zero"]


def test_files_in_the_state_go_by_one_path_however_they_are_written():
    files = dict.fromkeys(["~/.mine/config.json", "./b.json", "~/.other/c.json"], "{}")

    assert list(Command(turn=["x"], state="~/.mine", files=files).files) == ["config.json", "b.json", "~/.other/c.json"]


def test_a_programs_two_streams_are_kept_and_are_both_in_its_error(bench, tmp_path):
    code = "print('Invalid API key'); print('a warning', file=sys.stderr); sys.exit(1)"

    result = bench.run(program(tmp_path, code), hello, [family(episodes=[asking("Go.")])]).results[0]

    assert "exited with status 1.\nInvalid API key\na warning" in result.detail
    assert sorted(result.output.splitlines()) == ["Invalid API key", "a warning"]
