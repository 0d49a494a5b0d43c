"""Logged conversations read alike, however they were saved."""

import json

import pytest
from harness import here
from hypothesis import given, settings
from hypothesis import strategies as st

from lab import BadInput
from lab.drafting import logs, transcripts

TURNS = [
    ("system", "Be brief."),
    ("user", "Zoë's boiler\u2028bangs. 🔥"),
    ("tool call", 'report({"what": "boiler"})'),
    ("tool result", '{"case": "RC-1"}'),
    ("assistant", "Reported."),
]
SYSTEM, USER, _, RESULT, REPLY = (text for _, text in TURNS)
CALL = {"name": "report", "arguments": '{"what":"boiler"}'}
OPENAI = [
    {"role": "system", "content": SYSTEM},
    {"role": "user", "content": USER},
    {"role": "assistant", "content": None, "tool_calls": [{"id": "1", "type": "function", "function": CALL}]},
    {"role": "tool", "tool_call_id": "1", "content": RESULT},
    {"role": "assistant", "content": REPLY},
]
PARTS = [
    {"role": "developer", "content": [{"type": "text", "text": SYSTEM}]},
    {
        "Role": "User",
        "Content": [{"type": "image_url", "image_url": {"url": "data:,"}}, {"type": "text", "text": USER}],
    },
    {"role": "assistant", "content": [{"type": "tool_use", "name": "report", "input": {"what": "boiler"}}]},
    {"role": "user", "content": [{"type": "tool_result", "content": [{"type": "text", "text": RESULT}]}]},
    {"role": "assistant", "content": f"<think>Hm.</think>{REPLY}"},
]
SHAREGPT = [
    {"from": "human", "value": USER},
    {"from": "function_call", "value": json.dumps(CALL)},
    {"from": "observation", "value": RESULT},
    {"from": "gpt", "value": REPLY},
]
ITEMS = [OPENAI[1], {"type": "function_call", **CALL}, {"type": "function_call_output", "output": RESULT}, OPENAI[4]]
SHAPES = {
    "openai": {"messages": OPENAI},
    "parts": {"Messages": PARTS},
    "sharegpt": {"id": "a", "system": SYSTEM, "conversations": SHAREGPT},
    "responses": {"instructions": SYSTEM, "input": ITEMS},
    "exchange": {"request": {"messages": OPENAI[:4]}, "response": {"choices": [{"message": OPENAI[4]}]}},
    "batch": {"body": {"messages": OPENAI[:4]}, "response": {"body": {"choices": [{"message": OPENAI[4]}]}}},
    "anthropic": {"request": {"messages": PARTS[:4]}, "response": {"type": "message", **PARTS[4]}},
    "reply as text": {"messages": OPENAI[:4], "response": REPLY},
    "other lists": {"steps": [{"input": "a"}], "messages": OPENAI, "orders": [{"items": []}]},
    "bare parts": PARTS,
    "column": {"messages": json.dumps(OPENAI)},
    "bare": OPENAI,
}
OTHER = [{"role": "user", "content": "Hello."}]


def lines(*records):
    return "".join(f"{json.dumps(record, ensure_ascii=False)}\n" for record in records)


def read(tmp_path, text, encoding="utf-8"):
    (path := tmp_path / "logs.jsonl").write_text(text, encoding)
    return logs.read(path)


@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape_reads_alike_however_it_is_saved(tmp_path, shape):
    records = [SHAPES[shape], OTHER if "bare" in shape else {"messages": OTHER}]
    spaced = "\n" + lines(*records).replace("\n", "\r\n \r\n")
    saved = [(lines(*records), "utf-8"), (spaced, "utf-8-sig"), (spaced, "utf-16"), (spaced, "utf-16-be")]
    saved += [(json.dumps(records), "ascii"), (json.dumps(records, indent=2), "utf-16")]

    for text, encoding in saved:
        assert [one.turns for one in read(tmp_path, text, encoding).conversations] == [TURNS, [("user", "Hello.")]]


def test_messages_on_lines_of_their_own_are_grouped_by_their_thread(tmp_path):
    first = [message | {"session_id": 1} for message in OPENAI]

    found = read(tmp_path, lines(*first[:2], OTHER[0] | {"session_id": 2}, *first[2:])).conversations

    assert [(one.line, one.turns) for one in found] == [(1, TURNS), (3, [("user", "Hello.")])]


@pytest.mark.parametrize("keys", [("train", "test"), ("conversations",)])
def test_every_list_of_conversations_in_a_wrapper_is_read(tmp_path, keys):
    wrapper = {key: [{"messages": [{"role": "user", "content": key}]}] for key in keys}

    assert [one.turns for one in read(tmp_path, lines(wrapper)).conversations] == [[("user", key)] for key in keys]


def test_a_log_of_every_request_gives_each_conversation_once(tmp_path):
    requests = [[{"role": "system", "content": f"It is {end} o'clock."}, *OPENAI[1:end]] for end in (1, 2, 4, 5, 5)]

    found = read(tmp_path, json.dumps({"data": [{"messages": messages} for messages in requests]}))

    assert ([(one.number, one.turns[1:]) for one in found.conversations], *found[1:]) == ([(4, TURNS[1:])], 3, 1)


@pytest.mark.parametrize(
    ("bad", "told"),
    [
        ('{"messages": [{"role": "user", "content": "cut sh', "not valid JSON"),
        ('[{"role": "user", "content": "Hi."},', "never closed"),
        ('{"prompt": "Hi."}', "no list of messages"),
        ('{"messages": "Hi."}', "should be a list"),
        ('{"messages": [{"role": "user", "content": "Hi."}, "Hello."]}', "message 2: it should be a JSON object"),
        ('{"messages": [{"role": "user", "body": "Hi."}]}', "has no `content`"),
        ('{"conversations": [{"from": "Ann", "value": "Hi."}]}', "'Ann' is unknown"),
        ("// exported on Monday", "a comment"),
        ("17", "should be a JSON object"),
    ],
)
def test_a_bad_line_is_named(tmp_path, bad, told):
    with pytest.raises(BadInput, match=rf"logs.jsonl:3: .*{told}"):
        read(tmp_path, f"{lines(SHAPES['openai'])}\r\n{bad}\n{lines(SHAPES['sharegpt'])}", "utf-16")


_KEYS = st.sampled_from(
    ["messages", "role", "from", "content", "type", "text", "tool_calls", "function", "name", "body"]
)
_SCALARS = st.sampled_from([None, 1, True, "", "user", "tool", "function_call", "tool_result", "text", "[]", "\ud83d"])
_ANY = st.recursive(_SCALARS, lambda inner: st.lists(inner, max_size=2) | st.dictionaries(_KEYS, inner, max_size=4))


@settings(max_examples=40)
@given(_ANY, _ANY)
def test_any_json_is_read_or_refused(tmp_path_factory, content, calls):
    record = {"messages": [*OTHER, {"role": "assistant", "content": content, "tool_calls": calls}]}
    folder = tmp_path_factory.getbasetemp()

    assert transcripts.of(read(folder, json.dumps(record)).conversations[0])[0].text.encode().startswith(b'{"user"')
    try:
        assert read(folder, json.dumps([content, {"messages": OTHER}])).conversations
    except BadInput as error:
        assert "logs.jsonl:1:" in str(error)


def test_a_long_conversation_is_cut_into_parts_that_lose_none_of_the_users_words():
    said = " ".join(map(str, range(5000)))
    turns = [logs.Turn("user", said), logs.Turn("tool result", "x" * 100_000), logs.Turn("user", "End.")]

    parts = transcripts.of(logs.Conversation(7, None, turns), 8000)

    assert "".join(text for part in parts for speaker, text in part.turns if speaker == "user") == f"{said}End."
    assert max(len(part.text) for part in parts) <= 8000 and parts[1].place == "line 7, part 2"


@pytest.mark.parametrize(("shape", "copies", "encoding"), [("openai", 1, "utf-8"), ("sharegpt", 2000, "utf-16")])
def test_logs_that_are_given_as_scenarios_point_to_the_command(tmp_path, shape, copies, encoding):
    (tmp_path / "logs.jsonl").write_text(lines(SHAPES[shape]) * copies, encoding)

    for name in ("logs.jsonl", "."):
        done = here("ablate", "--framework", "prompt", "--model", "gpt", "--scenarios", name, "--dry-run", cwd=tmp_path)

        assert (done.returncode, "lab new NAME --from logs.jsonl --model MODEL" in done.stderr) == (2, True)
