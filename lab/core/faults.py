"""The one table that says what each way of ending an episode means."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Ending:
    meaning: str
    scored: bool = False
    """Whatever the agent did is its result, and later episodes run. Any other ending is a fault: no score."""
    retried: bool = False
    """The episode starts again from its snapshot, up to ATTEMPTS times in all."""
    stops: bool = False
    """The run stops. The episode counts as not yet run, so `lab resume` runs it."""
    counted: bool = True
    """As a fault, it counts towards giving its condition up. One that says nothing of the other episodes does not."""


ATTEMPTS = 3
# A condition is given up when this many of its episodes in a row have used up their attempts.
FAULTS_IN_A_ROW = 8

ENDINGS = {
    "done": Ending("the agent finished", scored=True),
    "turns": Ending("the agent exceeded its limit of model calls", scored=True),
    "tokens": Ending("the agent exceeded its limit of tokens", scored=True),
    "context": Ending("the agent exceeded the model's context window", scored=True),
    "cpu": Ending("the agent exceeded its limit of CPU time", scored=True),
    "memory": Ending("the agent exceeded its limit of memory", scored=True),
    "state": Ending("the agent exceeded the size limit of its state", scored=True),
    "workspace": Ending("the agent exceeded the size limit of its changes to the workspace", scored=True),
    "provider": Ending("the provider still failed after retries", retried=True),
    "request": Ending("the provider refused a request"),
    "filtered": Ending("the provider's safety filter refused a request or a reply", counted=False),
    "sandbox": Ending("the sandbox failed", retried=True),
    "driver": Ending("the framework or its driver crashed", retried=True),
    "timeout": Ending("the episode exceeded its time limit", retried=True),
    "intervention": Ending("an intervention raised an error"),
    "worker": Ending("the worker process died", retried=True),
    "build": Ending("the framework could not be built on a node"),
    "verdict": Ending("the judge or the code's tests gave no verdict", retried=True),
    "unsupported": Ending("this framework or state does not support it", counted=False),
    "access": Ending("the provider rejected the API key or the model name, or the credit ran out", stops=True),
    "budget": Ending("the budget is used up", stops=True),
    "offline": Ending("a call has no recorded reply, and the model may not be asked", stops=True),
    "stopped": Ending("the run was stopped", stops=True),
}


class Ended(Exception):
    """Ends an episode early, in one of the ways that ENDINGS names."""

    def __init__(self, ending: str, detail: str = "") -> None:
        super().__init__(ending, detail)
        self.ending = ending
        self.detail = detail or ENDINGS[ending].meaning
