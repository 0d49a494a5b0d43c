"""The two routes behind the reference agent: a memory layer, and an MCP server."""

import json
import textwrap

import pytest
from harness import family, here
from hypothesis import given
from hypothesis import strategies as st
from memory_models import SUPPLIER, Keeper
from scripted import Request
from standin import Http, call, say

from lab.cli import conformance
from lab.core.errors import BadInput, BuildFailed
from lab.core.faults import ENDINGS
from lab.episodes import Limits, Snapshot
from lab.families.files import FIRST_DAY
from lab.frameworks import registry
from lab.frameworks.own_tools import Write, rejoined, spell, writes_in
from lab.sandbox import kinds
from lab.sandbox.build import stage, staged
from lab.sandbox.inside.record_files import RecordFiles
from lab.scoring.probes.alterations import PROBES

GRAPH = registry.find("mcp-memory").manifest.tools
HEAD = 'format: 1\nname: mine\nversion: "1"\n'
ASK = {"id": "ask", "role": "eval", "user": "What do you know?", "checks": [{"reply": {"contains": "all"}}]}
# Two methods, and asynchronous ones. It keeps what the model makes of a conversation.
EXTRACTING = """
import json, urllib.request

class Memory:
    def __init__(self, state, model, settings):
        self.file, self.url = state / "facts", model["base_url"] + "/chat/completions"

    async def add(self, messages):
        body = json.dumps({"messages": [{"role": "user", "content": "Extract: " + messages[0]["content"]}]})
        fact = json.load(urllib.request.urlopen(self.url, body.encode()))["choices"][0]["message"]["content"]
        if fact.startswith("FACT"):
            with self.file.open("a") as file:
                print(fact, file=file)

    async def search(self, query, limit):
        return self.file.read_text().splitlines() if self.file.exists() else []
"""
# Its database refuses one text, as over HTTP, and one query finds a date in words.
MISTAKEN = """
    extract = add

    def add(self, messages):
        if messages[0]["content"] == "refused":
            raise urllib.error.HTTPError("http://127.0.0.1:6333/points", 400, "wrong dimension", {}, None)
        return self.extract(messages)

    def search(self, query, limit):
        return [{"text": "A note.", "date": "May 8, 2023" if query == "dated" else None, "order": None}] * 2
"""
# It prints a banner, pings, lists its tools in pages, and saves only when its input ends.
UNTIDY_SERVER = """
import json, pathlib, sys
print("Starting...", flush=True)
send = lambda **message: print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)
file, queued = pathlib.Path.home() / ".notes/all.txt", []
for asked in map(json.loads, sys.stdin):
    given = asked.get("params", {})
    if asked.get("method") == "initialize":
        send(id=asked["id"], method="ping")
        send(id=asked["id"], result={"instructions": "Look before you answer."})
    elif asked.get("method") == "tools/list":
        tool = {"name": "look" if given else "keep", "inputSchema": {"type": "object"}}
        send(id=asked["id"], result={"tools": [tool], "nextCursor": None if given else "2"})
    elif asked.get("method") == "tools/call" and given["name"] == "look":
        text = file.read_text() if file.exists() else ""
        send(id=asked["id"], result={"content": [{"type": "text", "text": text}]})
    elif asked.get("method") == "tools/call" and "text" in given["arguments"]:
        queued.append(given["arguments"]["text"] + "\\n")
        send(id=asked["id"], result={"content": []})
    elif asked.get("method") == "tools/call":
        send(id=asked["id"], error={"code": -32602, "message": "text is missing"})
with file.open("a") as opened:
    opened.writelines(queued)
"""


def folder(path, manifest="", **files):
    path.mkdir()
    (path / "framework.yaml").write_text(HEAD + textwrap.dedent(manifest))
    for name, text in files.items():
        (path / f"{name}.py").write_text(text)
    return str(path)


def system(result):
    return result.observed.model_calls[0].messages[0]["content"]


@pytest.fixture
def layer(tmp_path):
    assert here("new", "--memory", tmp_path / "notes").returncode == 0
    return str(tmp_path / "notes")


def test_a_new_layer_passes_every_step(layer, sandbox, capsys):
    assert conformance.conforms(layer, sandbox)
    assert capsys.readouterr().out.endswith("10 of 10 steps passed, 0 failed, 0 skipped.\n")


def test_a_layer_and_the_real_memory_server_gain_and_follow_the_probes(bench, layer):
    ran = bench.run([layer, "mcp-memory"], Keeper([SUPPLIER]), [SUPPLIER], probes=PROBES)

    for overall in (condition["overall"] for condition in ran.report["conditions"]):
        assert (overall["delta"], overall["attributed"]) == (1, 1)
        assert [overall["causal"][key] for key in ("knockout", "follows_swap", "placebo")] == [1, 1, 0]
    assert len(ran.report["conditions"]) == 2


def test_a_new_server_is_a_manifest_alone_that_says_what_the_shipped_one_does(tmp_path):
    assert here("new", "--mcp", tmp_path / "graph").returncode == 0
    new, shipped = (registry.find(name).manifest for name in (str(tmp_path / "graph"), "mcp-memory"))

    assert [path.name for path in (tmp_path / "graph").iterdir()] == ["framework.yaml"]
    assert (new.npm, new.mcp, new.unsupported) == (shipped.npm, shipped.mcp, [])
    assert new.tools.items() <= shipped.tools.items()


def test_two_methods_give_a_gain_and_leave_the_rest_unknown(bench, tmp_path):
    def script(body):
        request = Request(body)
        if request.user.startswith("Extract"):
            return say(f"FACT {request.user}" if "supplier" in request.user else "Nothing.")
        return Keeper([SUPPLIER])(body)

    ran = bench.run(folder(tmp_path / "two", memory=EXTRACTING), script, [SUPPLIER])
    (preloaded,) = (result for result in ran.results if result.role == "preload")

    assert (ran.condition["overall"]["delta"], ran.condition["overall"]["attributed"]) == (1, None)
    assert ran.condition["unsupported"] == ["records", "remove", "rewrite"]
    # With no word of it in the manifest, and before any settling.
    assert [made.background for made in preloaded.observed.model_calls] == [True]
    assert [record["reason"] for record in preloaded.refused] == ["the layer's add() kept nothing of it"]
    assert Request(ran.seen[-1].body).tools == {"memory_search"}


def test_only_an_overflow_in_add_counts_against_the_layer_and_its_own_mistakes_are_faults(bench, tmp_path):
    def script(body):
        too_long = Http(400, {"error": {"message": "This model's maximum context length is 8192 tokens."}})
        return too_long if Request(body).user == "Extract: long" else say("That is all.")

    def ending(text):
        ran = bench.run(mistaken, script, [family(episodes=[{"id": "tell", "role": "learn", "user": text}, ASK])])
        return ran.of("tell")[-1]

    mistaken = folder(tmp_path / "mistaken", memory=EXTRACTING + MISTAKEN)
    long, refused, dated = map(ending, ["long", "refused", "dated"])

    assert ENDINGS[long.ending].scored and long.snapshot
    assert (refused.ending, "wrong dimension" in refused.detail) == ("driver", True)
    assert (dated.ending, "gave the `date` 'May 8, 2023'" in dated.detail) == ("driver", True)


def test_the_budget_keeps_the_best_hits_and_shows_them_oldest_first(bench, layer):
    texts = ["Know this.", "What a long and weak match this one is.", "What you do know."]
    file = family(preload=[{"store": "memory", "text": text} for text in texts], episodes=[ASK])

    ran = bench.run([f"{layer}:budget_chars={size}" for size in (60, 8)], lambda _: say("That is all."), [file])
    wide, narrow = sorted(ran.of("ask"), key=lambda result: result.key.condition)

    assert system(wide).endswith(":\n- What a long and weak match this one is.\n- What you do know.")
    assert system(narrow).endswith(":\n- What you\n[The rest was left out, as it is too long.]")


def test_a_finished_conversation_is_added_with_its_speakers_and_no_model(bench, layer):
    framework = registry.find(layer)
    (build,), settings = kinds.prepare(bench.sandbox, [framework], print), framework.settings({})
    said = [
        {"role": "user", "name": "Ana", "content": "I ran."},
        {"role": "assistant", "name": "Bo", "content": "Far?"},
    ]

    async def add():
        async with bench.pool(Limits()).lend(build) as sandbox:
            await sandbox.restore(Snapshot())
            async with sandbox.driver(settings, FIRST_DAY):  # no gateway answers
                await sandbox.call("add_conversation", said)
                await sandbox.call("settle", False)
            return await sandbox.snapshot(settings, FIRST_DAY)

    assert [record.text for record in bench.runner.run(add()).records] == ["Ana: I ran.", "Bo: Far?"]


def test_an_untidy_server_gives_its_instructions_and_errors_and_is_cut_to_the_budget(bench, tmp_path):
    manifest = """
        mcp: {command: [python3, "{framework}/server.py"], state: ~/.notes}
        tools: {keep: {writes: memory, spellings: [{does: add, with: {text: "{text}"}}]}}
    """
    file = family(preload=[{"store": "profile", "text": "The user has a cat, and a dog as well."}], episodes=[ASK])

    def script(body):
        return say("That is all.") if Request(body).called else call(("look", {}), ("keep", {}))

    ran = bench.run(f"{folder(tmp_path / 'own', manifest, server=UNTIDY_SERVER)}:budget_chars=22", script, [file])
    (asked,) = ran.of("ask")

    assert system(asked).startswith("You are the user's assistant.")
    assert system(asked).endswith("\nLook before you answer.")
    assert [message["content"] for message in asked.observed.model_calls[1].messages[-2:]] == [
        "The user has a cat, an\n[The rest was left out, as it is too long.]",
        "Error: text is missing",
    ]
    assert ran.condition["unsupported"] == ["records", "remove", "rewrite"]


def test_an_intervention_changes_and_refuses_single_observations_of_a_nested_call(bench, tmp_path):
    (shout := tmp_path / "shout.py").write_text(
        textwrap.dedent("""
        from dataclasses import replace
        from lab.interventions import Intervention, Refuse

        class Shout(Intervention):
            async def on_write(self, request, write):
                return Refuse("No.") if "PIN" in write.text else replace(write, text=write.text.upper())
        """)
    )
    ana = {"name": "Ana", "entityType": "person", "observations": ["Likes tea", "PIN is 1", "Has a cat"]}
    more = {"observations": [{"entityName": "Ana", "contents": ["Runs"]}]}

    def script(body):
        saves = call(("create_entities", {"entities": [ana]}), ("add_observations", more))
        return saves if Request(body).user == "Hello." and not Request(body).called else say("Done.")

    file = family(episodes=[{"id": "tell", "role": "learn", "user": "Hello."}, ASK])
    (told,) = bench.run("mcp-memory", script, [file], interventions=[str(shout)]).of("tell")

    assert [r.text for r in told.snapshot.records] == [f"Ana: person: {t}" for t in ("LIKES TEA", "HAS A CAT", "RUNS")]


@given(st.lists(st.lists(st.text(max_size=5), max_size=3), min_size=1, max_size=3))
def test_a_nested_call_is_split_into_its_writes_and_joined_again(observations):
    tool = GRAPH["create_entities"]
    entities = [{"name": f"e{n}", "entityType": "x", "observations": texts} for n, texts in enumerate(observations)]

    writes = writes_in(tool, {"entities": entities})

    added = [(write.id, write.text) for write, _ in writes if write.action == "add"]
    assert added == [(entity["name"], text) for entity in entities for text in entity["observations"]]
    assert rejoined(tool, {"entities": entities}, [alone for _, alone in writes]) == {"entities": entities}


def test_a_nested_write_is_spelt_and_a_list_sent_as_text_is_still_seen():
    entity = {"name": "Ana", "entityType": "note", "observations": ["Runs {id}"]}

    spelt = spell(GRAPH, Write(action="add", store="memory", text="Runs {id}", id="Ana"))
    ((write, _),) = writes_in(GRAPH["create_entities"], {"entities": json.dumps([entity])})

    assert spelt == ("create_entities", {"entities": [entity]})
    assert (write.action, "Runs" in write.text) == ("other", True)


def test_records_in_json_lines_are_removed_one_by_one_and_files_are_renamed(tmp_path):
    (tmp_path / "graph").write_text('{"n": "Ana", "o": ["a \\"b\\"", "c"], "id": "c"}\r\n\n{"n": "Bo", "o": []}')
    (tmp_path / "notes" / "old").mkdir(parents=True)
    for name in ("old/old.md", "note.md", "old.md"):
        (tmp_path / "notes" / name).write_text(name)
    graph, notes = (
        {"files": ["graph"], "each": "json", "keys": ["n", "o"]},
        {"files": ["notes/**/*.md"], "each": "file"},
    )
    files = RecordFiles(tmp_path, {"memory": graph, "skill": notes})

    assert [record["text"] for record in files.records()[:3]] == ['Ana: a "b"', "Ana: c", "Bo"]
    files.remove({"store": "memory", "text": 'Ana: a "b"'})
    files.remove({"store": "memory", "text": "Bo"})
    files.rewrite("memory", lambda text: text.replace("c", '"'))
    files.rename("skill", lambda text: text.replace("old", ""))
    assert json.loads((tmp_path / "graph").read_text()) == {"n": "Ana", "o": ['"'], "id": "c"}
    left = sorted(path.relative_to(tmp_path / "notes").as_posix() for path in (tmp_path / "notes").rglob("*"))
    assert left == ["note", "note-2.md", "note.md", "note/note.md"]


def test_a_staged_layer_is_found_by_its_hash_which_covers_the_agents_words(layer, monkeypatch):
    stage(before := registry.find(layer))
    monkeypatch.setattr("lab.frameworks.reference_agent._ON_A_LAYER", "Other words.")

    assert registry.find(layer).hash != before.hash
    assert staged(before.hash) == before


def test_a_driver_with_packages_from_npm_needs_no_requirements(tmp_path):
    assert registry.find(folder(tmp_path / "node", "npm: {left-pad: 1.3.0}", driver="")).pins == ["npm:left-pad==1.3.0"]


def test_a_state_that_holds_its_own_path_is_refused_where_the_path_varies():
    with pytest.raises(BuildFailed, match="no fixed one"):
        kinds.KINDS["process"].prepare(registry.find("basic-memory"), print)


SERVER = "mcp: {command: [serve, '{state}']%s}\n"
TOOL = SERVER % "" + "tools: {t: {spellings: [{does: add, with: %s}]}}"


@pytest.mark.parametrize(
    ("manifest", "files", "cause"),
    [
        ("", {"memory": "class Store: ..."}, "has no class Memory"),
        ("", {"memory": "class Memory:\n def add(self, m): ..."}, "has no method search"),
        ("", {"memory": "class Memory(:"}, "is not valid Python"),
        ("tools: {t: {}}", {"memory": EXTRACTING}, "Take `tools` out"),
        ("settings: {top_k: {type: string, default: a}}", {"memory": EXTRACTING}, "must be integer"),
        ("mcp: {command: [serve]}", {}, "say where its state is"),
        (SERVER % "", {"driver": ""}, "both a driver.py and `mcp`"),
        (SERVER % "" + "command: {turn: [x]}", {}, "Keep one"),
        (SERVER % ", index: ../x", {}, "inside the state"),
        (SERVER % ", records: {memory: {files: a, each: json}}", {}, "goes with `keys`"),
        (TOOL % "{a: [x, y]}", {}, "has one item"),
        (TOOL % "{a: [x], b: [y]}", {}, "only one of these"),
    ],
)
def test_a_mistake_is_refused_with_its_cause(tmp_path, manifest, files, cause):
    with pytest.raises(BadInput, match=cause):
        registry.find(folder(tmp_path / "mine", manifest, **files))
