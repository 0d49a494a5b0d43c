"""A driver returns what the model wrote, and never its framework's own error or status text."""

import mishaps
import pytest
from harness import REPO, family
from standin import say

FOUR_TRIES = "The code is 4471" * 4
PLAIN = {"cut-text": "The code is 4471", "empty-after-a-call": ""}
PLAIN |= dict.fromkeys(["unknown-tool", "cut-call", "broken-call"], "I cannot.")
EXPECTED = {
    "hermes": dict.fromkeys(["unknown-tool", "cut-call", "broken-call", "scratchpad", "cut-thought"], "")
    | {"cut-text": FOUR_TRIES, "said-while-saving": "Noted", "failed-write": "I tried."},
    "nanobot": PLAIN | {"cut-call": "", "cut-thought": "", "cut-text": FOUR_TRIES},
    **dict.fromkeys(["langgraph", "mem0", "prompt", "bm25", "command-example", "starter"], PLAIN),
}


@pytest.mark.parametrize("name", EXPECTED)
def test_a_model_that_goes_wrong_is_never_spoken_for(bench, monkeypatch, name):
    framework = str(REPO / "lab" / "engine" / "conformance" / "starter") if name == "starter" else name

    assert mishaps.replies(bench, monkeypatch, framework, list(EXPECTED[name])) == EXPECTED[name]


def test_a_commands_pattern_can_name_the_notices_that_are_silence(bench, tmp_path):
    program = """
import json, sys, urllib.request
body = json.dumps({"messages": [{"role": "user", "content": sys.stdin.read()}]}).encode()
message = json.load(urllib.request.urlopen(sys.argv[1] + "/chat/completions", body))["choices"][0]["message"]
print(message["content"] or "Error: the model said nothing.")
"""
    (tmp_path / "agent").mkdir()
    (tmp_path / "agent" / "program.py").write_text(program)
    (tmp_path / "agent" / "framework.yaml").write_text("""
format: 1
name: chatty
version: "1"
command:
  turn: [python3, "{framework}/program.py", "{base_url}"]
  reply: '^(?:Error: .*|(.*))'
""")
    checks = [{"reply": {"contains": "Hello"}}]
    episodes = [{"id": name, "role": "eval", "user": name, "checks": checks} for name in ("speak", "hush")]

    def script(body):
        return say("Hello." if body["messages"][0]["content"] == "speak" else "")

    ran = bench.run(str(tmp_path / "agent"), script, [family(episodes=episodes)])

    assert [(r.ending, r.observed.reply) for r in ran.of("speak") + ran.of("hush")] == [
        ("done", "Hello."),
        ("done", ""),
    ]
