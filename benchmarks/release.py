"""The last release, as a baseline. It runs in this environment, so both sides have the same libraries."""

import compileall
import io
import subprocess
import sys
import tarfile
from functools import cache
from pathlib import Path

COMMIT = "308feed"
REPO = Path(__file__).resolve().parent.parent


@cache
def checkout(folder: Path) -> Path:
    done = subprocess.run(["git", "-C", REPO, "archive", COMMIT], capture_output=True, check=False)
    if done.returncode:
        sys.exit(f"The last release, commit {COMMIT}, is not in this clone. Run: git fetch --unshallow")
    with tarfile.open(fileobj=io.BytesIO(done.stdout)) as archive:
        archive.extractall(tree := folder / "release", filter="data")
    for source in (tree, REPO):
        compileall.compile_dir(source / "lab", quiet=1)
    where = [sys.executable, "-P", "-c", "import lab; print(lab.__file__)"]
    assert subprocess.check_output(where, env={"PYTHONPATH": str(tree)}, text=True).startswith(str(tree))
    return tree
