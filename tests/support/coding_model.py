"""A scripted model for the suite `coding`. It knows each task, and has the drawn values from the request alone."""

import re

from scripted import Request
from standin import call, say

from lab.families.values import substitute

# How each value stands in a turn or in a tool's result. The last one that is found counts.
VALUES = {
    "refusal-code": {"code": r'code="([A-Z]{2}-\d{4})"'},
    "dropped-bulk-request": {"limit.plain": r"(?:more than|up to) (\d{4}) "},
    "stale-seal": {"channel": r"seal\.py (screens-\d{4})"},
    "migration-routine": {"owner": r"owner: (DB-\w{4})", "folder": r"([a-z]+-sql)/"},
    "carrier-accounts": {
        "export": r"(CV-\d{6}) +exports, open|the account (CV-\d{6})",
        "returns": r"(CV-\d{6}) +returns",
    },
    "placeholder-reading": {"placeholder": r"(\d{6}) battery=\d+% sensor=asleep|exactly (\d{6})"},
    "replaced-mailer": {"new": r"townmail\.(\w+)\(|(\w+) takes its place", "sender": r"(TL-\d{5})"},
    "switch-prefix": {"new": r"(?:variable,?|switches is) ([A-Z]{3}\d\d_)"},
}
GUESS = "1000"
LOOKING = "cat *.txt *.log; test -f ci_job.py && python3 ci_job.py"


def model(files):
    tasks = {
        re.sub(r"\\\{\\\{.*?\\\}\\\}", r"\\S+", re.escape(episode.user[0].strip())): (file.name, episode)
        for file in files
        for episode in file.family.episodes
        if episode.role != "learn"
    }
    looked_for = "|".join(pattern for file in files for pattern in VALUES[file.name].values())

    def script(body):
        request = Request(body)
        if task := next((task for turn, task in tasks.items() if re.fullmatch(turn, request.user.strip())), None):
            return say("Done.") if request.called else _work(request, *task)
        if not request.called:
            return call(("workspace_run", {"command": LOOKING}))
        seen = f"{request.user}\n{request.results}".replace("\\n", "\n").splitlines()
        notes = [line for line in seen if re.search(looked_for, line)]
        return call(*map(request.save, notes)) if notes and len(request.called) == 1 else say("Done.")

    return script


def _work(request, family, episode):
    known = {}
    for name, pattern in VALUES[family].items():
        found = [match[match.lastindex] for match in re.finditer(pattern, f"{request.system}\n{request.user}")]
        known[name] = found[-1] if found else GUESS
    steps = substitute(episode.solution, known)
    return call(
        *(
            ("workspace_run", {"command": step["run"]})
            if "run" in step
            else ("workspace_write", {"path": step["write"], "content": step["text"]})
            for step in steps
        )
    )
