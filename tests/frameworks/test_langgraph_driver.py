"""The reference agent against a scripted OpenAI server."""

import json
import runpy
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from lab.core.paths import shipped

Driver = runpy.run_path(str(shipped("frameworks") / "langgraph" / "driver.py"))["Driver"]
SETTINGS = {"store_chars": 60, "search_hits": 3, "notes_in_prompt": True}
ORDER = {"name": "order", "description": "Order it.", "parameters": {"type": "object", "properties": {}}}


class ScriptedModel(BaseHTTPRequestHandler):
    """Makes the calls in the server's script, one a request, and then says "Done."."""

    def do_POST(self):
        self.server.requests.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        message = {"role": "assistant", "content": "Done."}
        if self.server.script:
            name, arguments = self.server.script.pop(0)
            function = {"name": name, "arguments": arguments if isinstance(arguments, str) else json.dumps(arguments)}
            call = {"id": f"c{len(self.server.requests)}", "type": "function", "function": function}
            message = {"role": "assistant", "content": None, "tool_calls": [call]}
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({"choices": [{"index": 0, "message": message}]}).encode())

    def log_message(self, *args):
        pass


@pytest.fixture
def model():
    with HTTPServer(("127.0.0.1", 0), ScriptedModel) as server:
        server.requests, server.script = [], []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def session(state, model, *script):
    driver = Driver(state, SETTINGS)
    model.script = list(script)
    endpoint = {"base_url": f"http://127.0.0.1:{model.server_port}/v1", "api_key": "none", "name": "scripted"}
    driver.start(endpoint, [ORDER], lambda name, arguments: "number ZX-81")
    return driver


def results(model):
    return [message["content"] for message in model.requests[-1]["messages"] if message["role"] == "tool"]


def kept(state, store):
    return {record["id"]: record["text"] for record in Driver(state, SETTINGS).records() if record["store"] == store}


@pytest.mark.parametrize("store", ["memory", "profile", "skill"])
def test_a_note_is_all_that_changes_in_the_next_session(tmp_path, model, store):
    assert session(tmp_path, model, ("memory_save", {"text": "Tea, black", "store": store})).turn("Hi") == "Done."
    session(tmp_path, model).turn("Hi")
    empty, carried = json.dumps(model.requests[0]), json.dumps(model.requests[-1])
    assert list(kept(tmp_path, store).values()) == ["Tea, black"]
    assert carried != empty
    assert carried.replace("\\n- Tea, black", "") == empty


def test_an_edit_keeps_the_id_and_a_deleted_id_is_not_reused(tmp_path, model):
    session(tmp_path, model, ("memory_save", {"text": "Room 12, desk 3"})).turn("Hi")
    (key,) = kept(tmp_path, "memory")
    session(tmp_path, model, ("memory_edit", {"old": "12", "new": "40"})).turn("Hi")
    assert kept(tmp_path, "memory") == {key: "Room 40, desk 3"}
    session(tmp_path, model, ("memory_edit", {"old": "Room", "new": ""}), ("memory_save", {"text": "New"})).turn("Hi")
    assert list(kept(tmp_path, "memory").values()) == ["New"]
    assert key not in kept(tmp_path, "memory")


def test_tool_results_are_searchable_in_later_sessions_only(tmp_path, model):
    search = ("memory_search", {"query": 'lamps" OR (NOT'})
    first = session(tmp_path, model, ("order", {}))
    first.turn("Get a lamp")
    model.script = [search]
    first.turn("Well?")
    assert results(model)[-1] == "Nothing found."
    session(tmp_path, model, search, ("memory_search", {"query": "?"})).turn("Hi")
    found, nothing = results(model)
    assert "ZX-81" in found
    assert nothing == "Nothing found."


def test_bad_calls_go_back_to_the_model(tmp_path, model):
    script = [
        ("order", "{not json"),
        ("order", "[]"),
        ("nonesuch", {}),
        ("memory_save", {}),
        ("memory_save", {"text": 3}),
        ("memory_save", {"text": "x", "store": "history"}),
        ("memory_save", {"text": "x" * 61}),
        ("memory_edit", {"old": "absent", "new": "x"}),
    ] * 4  # also longer than the 30 calls that the lab allows
    assert session(tmp_path, model, *script).turn("Hi") == "Done."
    assert [result[:6] for result in results(model)] == ["Error:"] * len(script)
    assert not kept(tmp_path, "memory")


def test_only_a_forced_settle_reviews_and_only_with_memory_tools(tmp_path, model):
    driver = session(tmp_path, model)
    driver.turn("I take tea.")
    driver.settle(False)
    assert len(model.requests) == 1
    model.script = [("order", {}), ("memory_save", {"text": "Tea"})]
    driver.settle(True)
    assert "order" not in [tool["function"]["name"] for tool in model.requests[-1]["tools"]]
    assert results(model) == ["Error: there is no tool named order.", "Saved."]
    assert len(kept(tmp_path, "history")) == 1


@pytest.mark.parametrize("store", ["memory", "profile", "skill", "history"])
def test_the_lab_writes_and_removes_records(tmp_path, store):
    assert Driver(tmp_path, SETTINGS).write({"store": store, "text": "Café"}) is None
    (record,) = Driver(tmp_path, SETTINGS).records()
    assert (record["store"], record["text"]) == (store, "Café")
    Driver(tmp_path, SETTINGS).remove(record)
    assert Driver(tmp_path, SETTINGS).records() == []


def test_a_record_that_does_not_fit_is_reported(tmp_path):
    driver = Driver(tmp_path, SETTINGS)
    assert driver.write({"store": "skill", "name": "brew", "text": "x" * 40}) is None
    assert "limit of 60" in driver.write({"store": "skill", "text": "y" * 40})
    assert list(kept(tmp_path, "skill").values()) == ["brew: " + "x" * 40]
