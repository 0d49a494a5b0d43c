"""A command imports a heavy dependency only to use it."""

import subprocess
import sys
from pathlib import Path

import pytest

REPO = Path(__file__).parents[1]
HEAVY = {"bm25s", "docker", "faker", "huggingface_hub", "litellm", "numpy", "onnxruntime", "openai", "opentelemetry"}
HEAVY |= {"matplotlib", "nltk", "pandas", "plotly", "rattler", "ray", "scipy", "sqlite_utils", "tokenizers"}
FOR_INTERVALS = {"numpy", "scipy"}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "used"),
    [
        (["-c", "import lab"], set()),
        (["-c", "import lab.cli.viewing"], set()),
        (["-c", "import lab.runfile.database"], {"sqlite_utils"}),
        (["-c", "import lab.runfile.database, numpy"], {"sqlite_utils", "numpy"}),
        (["-m", "lab", "--help"], set()),
        (["-m", "lab", "report", "traces/example.db"], FOR_INTERVALS),
        (["-m", "lab", "report", "tests/format-1.db"], FOR_INTERVALS),
    ],
)
def test_only_the_heavy_dependencies_in_use_are_imported(arguments, used):
    command = [sys.executable, "-X", "importtime", *arguments]
    log = subprocess.run(command, cwd=REPO, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip().partition(".")[0] for line in log.splitlines()}
    assert "lab" in imported
    assert imported & HEAVY == used
