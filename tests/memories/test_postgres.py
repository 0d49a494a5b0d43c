"""The shipped layer on real Postgres and pgvector, with a scripted model."""

import subprocess

import pytest
from harness import LAB, family
from memory_models import SUPPLIER, Keeper

from lab.cli import conformance
from lab.runfile.reading import open_run
from lab.scoring.probes.alterations import PROBES

# The layer keeps transcripts, and a placebo needs unrelated text in the store that the knockout cuts.
CHAT = "  - {id: chat, role: learn, user: The weather has been grey and windy all week down by the harbour.}\n"
CHATTY = family(SUPPLIER.document.text.replace("  - id: ask", f"{CHAT}  - id: ask"))
pytestmark = [pytest.mark.parametrize("sandbox", ["bubblewrap", "docker"], indirect=True), pytest.mark.timeout(900)]


def test_it_passes_every_step(sandbox, capsys):
    passed, printed = conformance.conforms("pgvector", sandbox), capsys.readouterr().out

    assert passed and printed.endswith("10 of 10 steps passed, 0 failed, 0 skipped.\n"), printed


def test_its_gain_follows_the_probes_and_its_cluster_is_stored_once(bench):
    ran = bench.run("pgvector", Keeper([CHATTY]), [CHATTY], probes=PROBES)

    overall = ran.condition["overall"]
    assert (overall["delta"], overall["attributed"]) == (1, 1)
    assert [overall["causal"][key] for key in ("knockout", "follows_swap", "placebo")] == [1, 1, 0]
    # After a crash, the server would say that it was "interrupted".
    assert "database system was shut down" in ran.of("ask")[0].output
    with open_run(str(ran.path)) as run:
        sizes = [len(run.snapshot(digest).archive) for (digest,) in run.tuples("select hash from snapshots")]
    assert len(sizes) >= 5 and ran.path.stat().st_size < 1.5 * max(sizes)
    command = [LAB, "replay", ran.path, "supplier/0/ask/on", "--shell"]
    typed = "psql -c 'select date, text from memories'"
    shell = subprocess.run(command, input=typed, capture_output=True, text=True, check=False)
    assert f"{CHATTY.scenes(0)[0].now.date()}" in shell.stdout and "supplier reference" in shell.stdout, shell
