"""Which of an episode's model requests led to its actions and its answer, and what in one came out of the state.

A framework may also call the model beside the turn, as a memory manager does. No manifest has to say so.
"""

import json
import re
from collections.abc import Callable, Sequence

from lab.core.messages import held_back, offered, readings, role_of, text_of, tool_calls
from lab.core.reasoning import without_thinking
from lab.core.records import Record
from lab.core.text import Marks, has_marks, leaves, normalise
from lab.episodes import ModelCall, Observed, WorldCall
from lab.families.files import Scene

_Test = Callable[[ModelCall], object]
# Other scripts go letter by letter, as some put no space between words.
_WORD = re.compile(r"[a-z0-9]+|[^\W_]")


def own_requests(observed: Observed) -> list[ModelCall]:
    """Those that reached the model, and are not known to be housekeeping."""
    return [call for call in observed.model_calls if not call.background and call.reply is not None]


def answer(observed: Observed, state: Sequence[Record] = ()) -> str:
    """The reply that is scored. Where the model finished none, a framework may have put its own words in its place."""
    reply, last = without_thinking(observed.reply), next(reversed(own_requests(observed)), None)
    if last is None or (
        last.finish_reason != "length" and _output(last)[0].strip() and not tool_calls(last.delivered or {})
    ):
        return reply
    words = _words(reply).split()
    # What a model says beside a tool call often shares a phrase with a framework's notice, so a phrase is not enough.
    sources = [text for call in observed.model_calls for text in _output(call)[1:]]
    sources += [_output(call)[0] for call in observed.model_calls if not _ends_in_a_call(call)]
    sources += [call.call.result for call in observed.world_calls] + [record.text for record in state]
    said = [_words(reading) for text in sources for reading in readings(text)]
    phrases = {f" {' '.join(words[at : at + 3])} " for at in range(max(1, min(len(words) - 2, 200)))}
    echoed = any(phrase in text for text in said for phrase in phrases)
    return reply if echoed or not words or _quotes(reply, [_output(call)[0] for call in observed.model_calls]) else ""


def _ends_in_a_call(call: ModelCall) -> bool:
    return call.finish_reason != "length" and bool(tool_calls(call.delivered or {}))


def _quotes(reply: str, texts: list[str]) -> bool:
    """Whether it holds one of the texts, or a line of one. A word or two count only as a line, after any label."""
    whole, said = _words(reply), {_words(text) for text in texts}
    short = {text for text in said if len(text.split()) < 3}
    few = {word for text in short for word in text.split()}
    lines = [line for line in reply.splitlines()[:200] if _words(line).strip()]
    unlabelled = (set(_words(part).split()) for line in lines for part in (line, line.partition(":")[2]))
    parts = [whole, *(line for line in map(_words, lines) if len(line.split()) >= 3)]
    return (
        any(text in whole for text in said - short)
        or any(part in text for part in parts for text in said)
        or any(words and words <= few for words in unlabelled)
    )


def _words(text: str) -> str:
    return f" {' '.join(_WORD.findall(normalise(text)))} "


def _output(call: ModelCall) -> list[str]:
    """What the model wrote: its text, and its calls' arguments, in which some frameworks take the answer."""
    reply, texts = call.delivered or {}, list[str]()
    for _, _, arguments in tool_calls(reply):
        try:
            texts += leaves(json.loads(arguments))
        except (ValueError, RecursionError):
            texts.append(arguments)
    return [without_thinking(text_of(reply)), *texts]


def _narrowed(calls: list[ModelCall], *tests: _Test) -> list[ModelCall]:
    """Each test is applied unless it would leave none."""
    for test in tests:
        calls = list(filter(test, calls)) or calls
    return calls


def _offers_the_world(scene: Scene, call: ModelCall) -> bool:
    return any(scene.is_world_tool(tool.name) for tool in offered(call.tools))


def behind_action(observed: Observed, action: WorldCall) -> list[ModelCall]:
    """The request whose reply asked for it: by a tool call, or for some frameworks in its text."""
    tool, given = action.call.tool, [normalise(text) for text in leaves(action.call.arguments)]

    def asks(call: ModelCall) -> bool:
        return any(name.endswith(tool) for _, name, _ in tool_calls(call.delivered or {}))

    def gives(call: ModelCall) -> bool:
        wrote = normalise(" ".join(_output(call)))
        return all(text in wrote for text in given)

    earlier = [call for call in own_requests(observed) if call.started < action.at]
    if asking := list(filter(asks, earlier)) or [call for call in earlier if any(tool in t for t in _output(call))]:
        # The same action may have been asked for before, so the latest is the one unless it is another's.
        return _narrowed(asking, gives)[-1:]
    return [] if action.request is None else [observed.model_calls[action.request]]


def turn_of(scene: Scene, observed: Observed, action: WorldCall) -> int:
    """The number of the user's turn in which it was made, from 0."""
    later = scene.turns[1:]
    messages = observed.model_calls[action.request].messages if later and action.request is not None else []
    given = normalise(" ".join(text_of(message) for message in messages if role_of(message) == "user"))
    return next((number for number, turn in enumerate(later) if normalise(turn) not in given), len(later))


def behind_answer(scene: Scene, observed: Observed) -> list[ModelCall]:
    """The request whose reply became the answer. There are several where the record cannot tell them apart."""
    reply, own = normalise(without_thinking(observed.reply)), own_requests(observed)
    turn = normalise(scene.turns[-1])

    def wrote(call: ModelCall) -> list[str]:
        return [text for text in map(normalise, _output(call)) if text and reply]

    def has_the_turn(call: ModelCall) -> bool:
        return any(turn in normalise(text_of(message)) for message in call.messages if role_of(message) == "user")

    writers = [call for call in own if reply in wrote(call)]
    writers = writers or [call for call in own if any(reply in text or text in reply for text in wrote(call))]
    found = _narrowed(writers or own, lambda call: _offers_the_world(scene, call), has_the_turn)
    return [call for call in found if not any(_continues(later, call) for later in found)]


def behind_inaction(scene: Scene, observed: Observed) -> list[ModelCall]:
    """The last request in which the agent could have acted."""
    able = [call for call in own_requests(observed) if _offers_the_world(scene, call)]
    return able[-1:] or behind_answer(scene, observed)


def _continues(later: ModelCall, call: ModelCall) -> bool:
    """Whether the later request carries this one's reply as a part of its own conversation."""
    if later.started <= call.started:
        return False
    if call.delivered is None:  # an intervention sent it back, and the model was asked again
        return True
    ids, text = {id_ for id_, _, _ in tool_calls(call.delivered)}, text_of(call.delivered).strip()
    ours = [message for message in later.messages if role_of(message) == "assistant"]
    names = {name for _, name, _ in tool_calls(call.delivered)}
    return later.messages[: len(call.messages)] == call.messages or any(
        any(id_ in ids or name in names for id_, name, _ in tool_calls(message))
        or (text and text_of(message).strip() == text)
        for message in ours
    )


def conversation(scene: Scene, observed: Observed) -> list[ModelCall]:
    """The agent's own requests for the user, without those that the framework made beside them."""
    ends = behind_answer(scene, observed) + [c for act in observed.world_calls for c in behind_action(observed, act)]
    return [
        call
        for call in own_requests(observed)
        if _offers_the_world(scene, call) or any(end is call or _continues(end, call) for end in ends)
    ]


def carrying(scene: Scene, observed: Observed, marks: Marks, without: Sequence[str] = ()) -> list[ModelCall]:
    """The requests into which the marks came out of the state, also by way of an earlier request's reply."""
    found: list[ModelCall] = []
    for call in own_requests(observed):
        texts = list(map(normalise, from_the_state(scene, observed, call, marks, found)))
        for sentence in without:
            texts = [text.replace(sentence, "\n") for text in texts]
        found += [call] * has_marks(marks, texts)
    return found


def from_the_state(
    scene: Scene, observed: Observed, request: ModelCall, marks: Marks, informed: Sequence[ModelCall] = ()
) -> list[str]:
    """The request's text, less all that this episode's user, world and model put there.

    What the model said in reply to an `informed` request is left in, since it had that from the state.
    """
    earlier = [call for call in own_requests(observed) if call.started < request.started]
    replies = [call.delivered for call in earlier if call.delivered and not any(call is c for c in informed)]
    held = [held_back(call.reply or {}) for call in earlier if not call.delivered]
    results = [call.call.result for call in observed.world_calls if call.at < request.started]
    # Each is cut once, from the end: an earlier copy of the same words came from somewhere else.
    given = [*scene.turns, scene.episode.instructions or ""]
    ours = [text.strip() for text in [*given, *results, *map(text_of, replies), *held] if text.strip()]
    called = {
        name for call in earlier for _, name, _ in tool_calls(call.reply or {}) + tool_calls(call.delivered or {})
    }
    texts: list[str] = []
    echoing = False
    for message in request.messages:
        for _, name, arguments in tool_calls(message):
            if name not in called:
                texts.append(arguments)  # a call from an earlier session, replayed by the framework
            elif not scene.is_world_tool(name) and has_marks(marks, readings(arguments)):
                echoing = True
        # Once the model has handed the marks to a memory tool, what comes back may be only its own words.
        if not (echoing and role_of(message) == "tool"):
            texts.append(text_of(message))
    for known in sorted(ours, key=len, reverse=True):
        whole = [index for index, text in enumerate(texts) if text.strip() == known]
        for index in (whole or [index for index, text in enumerate(texts) if known in text])[-1:]:
            before, _, after = texts[index].rpartition(known)
            texts[index] = f"{before}\n{after}"
    texts += [tool.description for tool in offered(request.tools) if not scene.is_world_tool(tool.name)]
    return [reading for text in texts for reading in readings(text)]
