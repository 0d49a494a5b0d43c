"""The steps of the check, each judged from what the trials showed."""

from collections.abc import Iterable
from dataclasses import dataclass

from lab.core.messages import said
from lab.engine.conformance.scenes import ARGUMENTS, BYSTANDER, MARKS, PRELOADED, REPLY, RESULT, TOLD
from lab.engine.conformance.trials import REWRITTEN, Trial, Trials, to_remove
from lab.episodes import Snapshot
from lab.frameworks.registry import Manifest
from lab.sandbox.archives import holding, why_text_stays


@dataclass(frozen=True)
class Verdict:
    passed: bool | None
    """Null if it was skipped."""
    detail: str = ""
    log: str = ""


_PASSED = Verdict(True)
_NOT_TRIED = Verdict(None, "an earlier step failed")


def judge(trials: Trials, manifest: Manifest) -> dict[str, Verdict]:
    """By the name of each step, in order."""
    steps = _Steps(trials, manifest)
    table = {
        "a session completes": (steps.completes, []),
        "the task's tools are called": (steps.calls_the_world, []),
        "a preloaded record reaches the model": (steps.preloads, ["write"]),
        "state survives a snapshot and restore": (steps.survives, []),
        "an empty state leaks nothing": (steps.leaks_nothing, []),
        "records can be listed": (steps.lists, ["records"]),
        "records can be removed": (steps.removes, ["records", "remove"]),
        "records can be rewritten": (steps.rewrites, ["rewrite"]),
        "nothing writes after settle": (steps.settles, ["settle"]),
        "a model error is not taken for a reply": (steps.faults, []),
    }
    verdicts = {}
    for name, (step, needs) in table.items():
        if lacking := [method for method in needs if method in manifest.unsupported]:
            verdicts[name] = Verdict(None, f"the manifest declares `{lacking[0]}` unsupported")
        else:
            verdicts[name] = _NOT_TRIED if trials.first.failure and verdicts else step()
    return verdicts


def _failed(trial: Trial, detail: str) -> Verdict:
    return Verdict(False, detail, "" if trial.noticed.log in detail else trial.noticed.log)


def _marks(texts: Iterable[str]) -> set[str]:
    return {mark for text in texts for mark in MARKS if mark in text}


def _seen(trial: Trial) -> set[str]:
    """The marks in the agent's own requests."""
    calls = (call for call in trial.observed.model_calls if not call.background)
    return _marks(text for call in calls for text in [*map(said, call.messages), str(call.tools)])


def _listed(snapshot: Snapshot) -> set[str]:
    return _marks(record.text for record in snapshot.records)


def _named(marks: set[str]) -> str:
    names = {mark: f"the preloaded {store} record" for store, mark in PRELOADED.items()}
    names |= {BYSTANDER: "the second preloaded memory", TOLD: "what the user said in the first session"}
    return ", ".join(name for mark, name in names.items() if mark in marks)


class _Steps:
    def __init__(self, trials: Trials, manifest: Manifest) -> None:
        self._trials, self._first, self._manifest = trials, trials.first, manifest
        preload = trials.preload
        refused = _marks(record["text"] for record in preload.refused) if preload else set()
        self._written = {*MARKS} - {TOLD} - refused if preload and not preload.failure else set()

    def completes(self) -> Verdict:
        for trial in filter(None, [self._first, self._trials.second]):
            if trial.failure:
                return _failed(trial, trial.failure)
            if REPLY not in trial.observed.reply:
                return _failed(trial, f"turn() must return the model's reply, and gave {trial.observed.reply[:200]!r}.")
        return _PASSED

    def calls_the_world(self) -> Verdict:
        observed = self._first.observed
        if [made.call.arguments for made in observed.world_calls] != [ARGUMENTS]:
            return _failed(
                self._first, "The task's tool must be offered to the model, and run once when the model calls it."
            )
        if not any(RESULT in said(m) for call in observed.model_calls if not call.background for m in call.messages):
            return _failed(self._first, "The tool was called, and its result never reached the model.")
        return _PASSED

    def preloads(self) -> Verdict:
        preload = self._trials.preload
        assert preload
        if preload.failure:
            return _failed(preload, preload.failure)
        if not self._written and self._manifest.layer and preload.observed.model_calls:
            return Verdict(None, "it keeps only what a model extracts, which the scripted one does not. Add write()")
        if not self._written:
            return _failed(preload, f"write() refused every record: {preload.refused[0]['reason']}")
        unseen = self._written - _seen(self._first)
        if unseen == self._written or PRELOADED["memory"] in unseen:
            where = "in the prompt, or from a tool that the manifest marks with `reads`"
            return _failed(self._first, f"The model must get a record {where}. It did not get {_named(unseen)}.")
        # Opening a skill or a transcript may be beyond the scripted model.
        notes = [f"not seen: {_named(unseen)}"] if unseen else []
        notes += [f"{record['store']} was refused: {record['reason']}" for record in preload.refused]
        return Verdict(True, "; ".join(notes))

    def survives(self) -> Verdict:
        first, second = self._first, self._trials.second
        for trial in filter(None, [self._trials.preload, first]):
            if not trial.failure and (lost := _marks(map(str, trial.noticed.listed)) - _listed(trial.left)):
                fix = "Keep everything under the state's folder, and out of `not_state`."
                return _failed(trial, f"Listed before the snapshot and not after it: {_named(lost)}. {fix}")
        if second is None or second.failure:
            return _NOT_TRIED
        if TOLD in _seen(second):
            return _PASSED
        if first.saved or TOLD in _marks(r.text for r in first.left.records if r.store != "history"):
            return _failed(second, "What the first session saved did not reach the model in the second.")
        if not (before := _seen(first) & self._written):
            return Verdict(None, "the manifest lists no tool that saves a memory, and the session saved nothing")
        if lost := before - _seen(second):
            return _failed(second, f"Seen in the first session and not in the second: {_named(lost)}.")
        return Verdict(True, "tested with preloaded records only: the manifest lists no tool that saves a memory")

    def leaks_nothing(self) -> Verdict:
        empty = self._trials.empty
        assert empty
        if leaked := _marks(said(message) for call in empty.observed.model_calls for message in call.messages):
            return _failed(empty, f"From an empty state, the model got {_named(leaked)}.")
        if not any(REPLY in said(call.reply or {}) for call in empty.observed.model_calls):
            return _failed(empty, f"No turn was completed from an empty state: {empty.failure or 'no reply'}")
        return _PASSED

    def lists(self) -> Verdict:
        preload, second = self._trials.preload, self._trials.second
        kept = {TOLD} & _seen(second) if second else set()
        if preload and (missing := self._written - _marks(map(str, preload.noticed.listed))):
            return _failed(preload, f"records() does not give {_named(missing)}.")
        if missing := kept - _listed(self._first.left):
            return _failed(self._first, f"records() does not give {_named(missing)}, which a later session got.")
        return _PASSED if self._written | kept else Verdict(None, "the state held nothing to list")

    def removes(self) -> Verdict:
        trial = self._trials.removal
        assert trial
        if trial.failure:
            return _failed(trial, trial.failure)
        if not (targets := to_remove(trial.start.records)):
            return Verdict(None, "no record was listed that could be removed")
        if stayed := to_remove(trial.left.records):
            return _failed(trial, f"Still listed after remove(): {_named(_marks(r.text for r in stayed))}.")
        texts = {record.text for record in trial.left.records}
        if gone := [
            record.text for record in trial.start.records if record not in targets and record.text not in texts
        ]:
            return _failed(trial, f"remove() also removed a record that it was not given: {gone[0][:200]!r}")
        return _PASSED

    def rewrites(self) -> Verdict:
        trial, unread = self._trials.rewrite, self._manifest.unread
        assert trial
        if trial.failure:
            return _failed(trial, trial.failure)
        old = f"(?i){'|'.join(MARKS)}"
        if not (_listed(trial.start) or holding(trial.start, old, unread)):
            return Verdict(None, "the state held nothing to rewrite")
        texts = "\n".join(record.text for record in trial.left.records)
        if wrong := {mark for mark in _listed(trial.start) if mark in texts or REWRITTEN[mark] not in texts}:
            return _failed(
                trial, f"After rewrite(), records() lacks the new text or still has the old: {_named(wrong)}."
            )
        if files := holding(trial.left, old, unread):
            fix = "Have rewrite() change every copy and index, or list under `unread` what no model is ever shown."
            advice = why_text_stays(trial.left, files)
            return _failed(trial, f"The old text is still in {', '.join(files[:5])}. {fix} {advice}".strip())
        return _PASSED

    def settles(self) -> Verdict:
        for trial in filter(None, [self._first, self._trials.second]):
            if late := trial.noticed.after_settle:
                fix = (
                    "Give Memory a wait() that waits for it." if self._manifest.layer else "Make settle() wait for it."
                )
                return _failed(trial, f"After settle() had returned, the framework {', '.join(late[:5])}. {fix}")
        return _PASSED

    def faults(self) -> Verdict:
        empty = self._trials.empty
        assert empty
        if empty.ending == "provider":
            return _PASSED
        if not any(REPLY in said(call.reply or {}) for call in empty.observed.model_calls):
            return _NOT_TRIED
        fix = "The framework must wait for the gateway however long it takes, so switch its own timeouts off."
        got = empty.failure or f"it was scored, with the reply {empty.observed.reply[:200]!r}"
        return _failed(empty, f"{fix} The model failed, and {got}")
