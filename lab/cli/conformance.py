"""Runs the conformance check of one framework, and prints its steps."""

import asyncio
import textwrap
from collections import Counter

from lab.core.text import printable
from lab.engine.conformance.steps import judge
from lab.engine.conformance.trials import Examiner
from lab.episodes import Limits
from lab.gateway import embeddings
from lab.reports.terminal.console import busy, say
from lab.runfile import study
from lab.sandbox import kinds
from lab.sandbox.build import room_for

TIMEOUT_SECONDS = 120.0
_WORDS = {True: "passed", False: "FAILED", None: "skipped"}


def conforms(spec: str, sandbox: str) -> bool:
    """Whether no step failed. A skipped one is no failure."""
    # The stand-in answers in this process, so the address is never used.
    ((condition, parts),) = study.cross([spec], ["openai/scripted"], "http://127.0.0.1/v1", say=say)
    manifest = parts.framework.manifest
    with busy("Preparing the sandbox"):
        (build,) = kinds.prepare(sandbox, [parts.framework], say)
    if build.kind == "process":
        say(f"Warning: {kinds.NO_WALLS}")
    if manifest.embeddings:
        embeddings.ensure_weights(say)
    limits = Limits(**room_for(manifest), timeout_seconds=TIMEOUT_SECONDS)
    examiner = Examiner(build, parts.framework.settings(condition.framework_settings), condition.model, limits)
    with busy(f"Checking {manifest.name}"):
        verdicts = judge(asyncio.run(examiner.run()), manifest)

    print(printable(f"{condition.framework} {manifest.version}, sandbox {build.kind}, with a scripted model"))
    for name, verdict in verdicts.items():
        print(f"  {_WORDS[verdict.passed]:8}{name}")
        log = f"\nThe end of its log:\n{textwrap.indent(verdict.log, '  ')}" if verdict.log else ""
        if verdict.detail:
            print(textwrap.indent(printable(verdict.detail.strip() + log), " " * 12))
    counts = Counter(verdict.passed for verdict in verdicts.values())
    print(f"{counts[True]} of {len(verdicts)} steps passed, {counts[False]} failed, {counts[None]} skipped.")
    return not counts[False]
