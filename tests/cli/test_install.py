"""Installed outside the checkout, the lab carries all that the main job needs."""

import json
import os
import subprocess
import sys
import sysconfig
import zipfile
from contextlib import suppress
from pathlib import Path

import pytest
from harness import REPO, example, here, lab
from scripted import Agent
from standin import StandIn
from uv import find_uv_bin


def run(*command, cwd=None):
    done = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr


def wheel(folder):
    run(find_uv_bin(), "build", "--wheel", "--out-dir", folder, REPO)
    (built,) = folder.glob("*.whl")
    assert {name.partition("/")[0] for name in zipfile.ZipFile(built).namelist() if ".dist-info" not in name} == {"lab"}
    return built


def git_url(_):
    if not (REPO / ".git").exists():
        pytest.skip("this is no git checkout")
    return f"git+{REPO.as_uri()}"


def lend_bytecode(python):
    """Compiling LiteLLM and Ray again would take longer than all the rest. Python ignores bytecode that is stale."""
    ours, (theirs,) = Path(sysconfig.get_path("purelib")), python.parents[1].glob("lib/*/site-packages")
    for folder in ours.rglob("__pycache__"):
        with suppress(OSError):  # as for a package that a plain install lacks
            (target := theirs / folder.relative_to(ours)).mkdir()
            for file in folder.iterdir():
                os.link(file, target / file.name)


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    """One environment, so that the dependencies are installed once."""
    run(find_uv_bin(), "venv", "--python", sys.executable, folder := tmp_path_factory.mktemp("installed") / "env")
    return folder / "bin" / "python"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_an_installed_lab_runs_the_main_job(source, python, sandbox, tmp_path):
    uv = find_uv_bin()
    run(uv, "pip", "uninstall", "--python", python, "ablation-lab")
    run(uv, "pip", "install", "--python", python, "--constraint", "constraints.txt", source(tmp_path), cwd=REPO)
    lend_bytecode(python)
    installed = {"cwd": tmp_path, "command": [python.with_name("lab")], "env": {"PYTHONDONTWRITEBYTECODE": ""}}
    main_job = ["ablate", "--framework", "hermes", "--model", "minimax", "--sandbox", sandbox, "--seeds", 1, "--json"]

    with StandIn(Agent()) as server:
        done = lab(*main_job, "--base-url", server.url, "--scenarios", example("invoice-reference"), **installed)

    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)["conditions"][0]["overall"]["delta"] == 0.5
    assert json.loads(lab(*main_job, "--dry-run", **installed).stdout)["families"] >= 26
    assert lab("list", **installed).stdout == here("list").stdout
    without_extra = lab("ablate", "--framework", "langgraph", "--model", "local", "--sandbox", sandbox, **installed)
    assert (without_extra.returncode, "[local]" in without_extra.stderr) == (2, True)
