"""The converter, the server and the grammar, with the real 135M model."""

import json
import os
import socket
import subprocess
import sys
import time
from urllib.parse import urlsplit

import jsonschema
import openai
import pytest

from lab.core.errors import BadInput
from lab.gateway.local import weights
from lab.gateway.local.adapter import MAX_TOKENS, from_plain, to_plain
from lab.gateway.local.server import serve

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(bool(weights.missing_packages()), reason="the 'local' extra is not installed"),
]


@pytest.fixture(scope="module")
def gguf(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LAB_CACHE", str(tmp_path_factory.mktemp("cache")))
        try:
            path = weights.ensure_weights("135m", print)
        except BadInput as error:
            if "Could not download" not in str(error):
                raise
            pytest.skip(str(error))
    yield path
    path.unlink()


@pytest.fixture(scope="module")
def client(gguf):
    with serve(gguf) as url:
        yield openai.OpenAI(base_url=url, api_key="none")


def ask(client, request):
    plain = to_plain(request, frozenset())
    messages = plain.pop("messages")
    return client.chat.completions.create(
        model="any", messages=messages, temperature=0, max_tokens=MAX_TOKENS, extra_body=plain
    )


def test_only_the_converted_file_is_kept_and_it_is_reused(gguf, monkeypatch):
    monkeypatch.setenv("LAB_CACHE", str(gguf.parents[1]))
    said = []
    assert weights.is_ready("135m")
    assert weights.ensure_weights("135m", said.append) == gguf
    assert not said
    assert {path.name for path in gguf.parent.iterdir()} == {gguf.name, f"{gguf.name}.lock"}


def test_an_unknown_size_names_the_near_one():
    with pytest.raises(BadInput, match=r"'1\.7b'"):
        weights.ensure_weights("1.7", print)


def test_a_failed_download_gives_the_fix_and_leaves_nothing(tmp_path):
    code = "from lab.gateway.local.weights import ensure_weights; ensure_weights('135m', print)"
    env = {**os.environ, "LAB_CACHE": str(tmp_path), "HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "hub")}
    result = subprocess.run([sys.executable, "-c", code], env=env, capture_output=True, text=True)
    assert "BadInput: Could not download" in result.stderr
    assert [path.suffix for path in (tmp_path / "models").iterdir()] == [".lock"]


def test_the_converted_model_makes_sense(client):
    answer = ask(client, {"messages": [{"role": "user", "content": "What is the capital of France?"}]})
    assert "Paris" in answer.choices[0].message.content
    assert answer.model == "local"
    assert urlsplit(str(client.base_url)).hostname == "127.0.0.1"


def test_the_grammar_holds_the_model_to_an_awkward_schema(client):
    name = 'set "alarm" ::= \\ é'
    flags = {"type": "object", "properties": {"loud": {"type": "boolean"}, "snooze": {"type": ["number", "null"]}}}
    properties = {
        "days": {"type": "array", "items": {"enum": ["mon", "tue"]}},
        'the "hour"\n': {"type": "integer"},
        "root": {"enum": ['a"b', "c\\d", 3]},
        "flags": flags,
        "label": {"anyOf": [{"type": "string"}, {"const": None}]},
        "nothing": {"type": "object", "properties": {}},
    }
    schema = {"type": "object", "properties": properties, "required": ['the "hour"\n', "root", "flags"]}
    request = {
        "messages": [{"role": "user", "content": "Wake me at 7."}],
        "tools": [{"type": "function", "function": {"name": name, "parameters": schema}}],
        "tool_choice": "required",
    }
    (call,) = from_plain(ask(client, request).choices[0].message.content, request)["tool_calls"]
    assert call["function"]["name"] == name
    jsonschema.validate(json.loads(call["function"]["arguments"]), schema)


def test_damaged_weights_show_the_log_and_the_fix(tmp_path):
    damaged = tmp_path / "damaged.gguf"
    damaged.write_bytes(b"not a model")
    with pytest.raises(BadInput, match=r"(?s)delete .*damaged\.gguf.*log:\n.*failed"), serve(damaged):
        pass


def test_the_server_ends_when_its_parent_is_killed(gguf):
    code = (
        "import sys, pathlib; from lab.gateway.local.server import serve\n"
        "with serve(pathlib.Path(sys.argv[1])) as url: print(url, flush=True); input()"
    )
    command = [sys.executable, "-c", code, str(gguf)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as parent:
        url = parent.stdout.readline().strip()
        assert openai.OpenAI(base_url=url, api_key="none").models.list().data
        parent.kill()
    deadline = time.monotonic() + 60
    with pytest.raises(ConnectionError):
        while time.monotonic() < deadline:
            socket.create_connection(("127.0.0.1", urlsplit(url).port)).close()
            time.sleep(0.05)
