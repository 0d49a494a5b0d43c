"""Other releases of a framework's package, and a user's working copy of it."""

import json
import pickle
import shutil
import subprocess
from pathlib import Path

import pytest
from harness import PUPPET, example, family
from scripted import Agent
from standin import say

from lab.core.errors import BadInput, BuildFailed
from lab.episodes import Limits
from lab.frameworks.registry import find, label
from lab.sandbox import kinds
from lab.sandbox.build import stage, staged
from lab.sandbox.warm import Pool

pytestmark = pytest.mark.slow

ASK = [family(episodes=[{"id": "ask", "role": "eval", "user": "Hello.", "checks": [{"reply": {"matches": "."}}]}])]
PYPROJECT = """
[build-system]
requires = ["flit_core>=3.9"]
build-backend = "flit_core.buildapi"

[project]
name = "six"
version = "9.1"
description = "Stands for a working copy."
dependencies = ["iniconfig"]
"""
# Calls the model once, and says which six it has.
PROGRAM = """
import json, six, sys, urllib.request
urllib.request.urlopen(sys.argv[1] + "/chat/completions", b'{"messages": [{"role": "user", "content": "Hello."}]}')
print(six.__version__)
"""


def hello(_):
    return say("Hello.")


def folder(path, **files):
    path.mkdir(exist_ok=True)
    for name, text in files.items():
        (path / ".".join(name.rsplit("_", 1))).write_text(text if isinstance(text, str) else json.dumps(text))
    return path


def contents(path):
    return {file: file.read_bytes() for file in path.rglob("*") if file.is_file()}


@pytest.fixture
def tiny(tmp_path):
    command = {"turn": ["python3", "{framework}/program.py", "{base_url}"]}
    manifest = {"format": 1, "name": "tiny", "version": "1.17.0", "package": "six", "command": command}
    pins = "iniconfig==2.0.0\nsix==1.17.0\n"
    return folder(tmp_path / "tiny", framework_yaml=manifest, program_py=PROGRAM, requirements_txt=pins)


@pytest.fixture
def checkout(tmp_path):
    return folder(tmp_path / "my@copy", pyproject_toml=PYPROJECT, six_py="__version__ = 'first draft'\n")


def test_two_real_releases_of_hermes_run_side_by_side(bench):
    ran = bench.run(["hermes", "hermes@0.18.0"], Agent(), [example("invoice-reference")])

    conditions = ran.report["conditions"]
    assert [(c["framework"], c["overall"]["delta"], c["overall"]["mechanism"]) for c in conditions] == [
        ("hermes", 0.5, 1),
        ("hermes@0.18.0", 0.5, 1),
    ]
    older = find("hermes@0.18.0")
    assert (older.manifest.version, "hermes-agent==0.18.0" in older.pins) == ("0.18.0", True)
    # The model can tell them apart, so it was not one environment under two names.
    new, old = (r.observed.model_calls[0] for r in sorted(ran.of("told"), key=lambda r: r.key.condition))
    assert (new.tools, new.messages) != (old.tools, old.messages)


def test_another_release_changes_no_other_pin(tiny):
    older = find(f"{tiny}@1.16")

    assert (older.manifest.version, older.pins) == ("1.16.0", ["iniconfig==2.0.0", "six==1.16.0"])
    assert label(f"{tiny}@1.16", older) == f"tiny@1.16.0#{older.hash[:6]}"
    assert find(f"{tiny}@1.17.0").hash == find(str(tiny)).hash != older.hash


@pytest.mark.parametrize("sandbox", ["docker", "bubblewrap"], indirect=True)
def test_a_working_copy_runs_and_is_left_as_it_was(bench, tiny, checkout):
    before = contents(checkout)

    ran = bench.run(f"{tiny}@{checkout}", hello, ASK)

    assert ran.results[0].observed.reply == "first draft"
    assert contents(checkout) == before
    assert ran.condition["framework"].startswith("tiny@9.1+checkout.")
    assert str(checkout).encode() not in ran.path.read_bytes()


@pytest.mark.parametrize("sandbox", ["process"], indirect=True)
def test_a_working_copy_is_rebuilt_when_it_changes_and_the_old_one_can_be_resumed(bench, tiny, checkout):
    name = f"{tiny}@{checkout}"
    first = find(name)
    stage(first)
    assert first.pins == [f"six=={first.manifest.version}", "iniconfig==2.0.0"]
    (checkout / "notes.txt").write_text("No part of the package.")
    assert find(name).hash == first.hash

    (checkout / "six.py").write_text("__version__ = 'second draft'\n")

    assert bench.run(name, hello, ASK).results[0].observed.reply == "second draft"
    assert find(name).manifest.version != first.manifest.version
    shutil.rmtree(checkout)
    assert staged(first.hash) == first == pickle.loads(pickle.dumps(first))
    (build,) = kinds.prepare("process", [staged(first.hash)], print)
    assert "first draft" in (Path(build.environment) / "six.py").read_text()


def test_what_git_ignores_is_no_part_of_a_working_copy(tiny, checkout):
    (checkout / "six.py").unlink()
    folder(checkout / "six", __init___py="")
    subprocess.run(["git", "init", "-q"], cwd=checkout, check=True)
    (checkout / ".gitignore").write_text("*.key\n")
    clean = find(f"{tiny}@{checkout}").hash

    (checkout / "six" / "private.key").write_text("Mine.")
    assert find(f"{tiny}@{checkout}").hash == clean
    (checkout / "six" / "untracked.py").write_text("")
    assert find(f"{tiny}@{checkout}").hash != clean


def test_npm_packages_have_releases_and_working_copies_too(tmp_path, need):
    need("npm", not shutil.which("npm") and "it is not on the PATH")
    manifest = {"format": 1, "name": "node", "version": "7.0.0", "package": "is-number", "npm": {"is-number": "7.0.0"}}
    node = folder(tmp_path / "node", framework_yaml=manifest | {"command": {"turn": ["node"]}})
    about = {"name": "is-number", "version": "8.0.0", "dependencies": {"ms": "2.1.3"}}
    copy = folder(tmp_path / "copy", package_json=about, index_js="module.exports = 'mine';")
    before = contents(copy)

    older, mine = find(f"{node}@6.0.0"), find(f"{node}@{copy}")

    assert (older.manifest.version, older.pins) == ("6.0.0", ["npm:is-number==6.0.0"])
    assert mine.pins == [f"npm:is-number=={mine.manifest.version}", "npm:ms==2.1.3"]
    assert (contents(copy), b"http" in mine.files["package-lock.json"]) == (before, False)
    (build,) = kinds.prepare("process", [mine], print)
    assert "mine" in (Path(build.environment) / ".npm/node_modules/is-number/index.js").read_text()
    with pytest.raises(BuildFailed, match=r"is-number 99\.0\.0 could not be fetched"):
        find(f"{node}@99.0.0")


def test_a_release_that_does_not_exist_and_a_build_that_fails_show_the_log(tiny, checkout):
    with pytest.raises(BuildFailed, match=r"(?s)six 99\.0 could not be fetched.*no version of six==99\.0"):
        find(f"{tiny}@99.0")
    (checkout / "six.py").unlink()
    with pytest.raises(BuildFailed, match=r"(?s)could not be built.*No file/folder found") as failed:
        find(f"{tiny}@{checkout}")
    assert len(str(failed.value).splitlines()) <= 13


@pytest.mark.parametrize(
    ("name", "told"),
    [
        ("hermes@./nowhere", "neither a version nor a folder"),
        ("hermes@", "neither a version nor a folder"),
        ("hermes@--index-url", "neither a version nor a folder"),
        ("hermse@0.18.0", "Did you mean 'hermes'"),
        (f"{PUPPET}@2", "names no `package`"),
    ],
)
def test_a_wrong_name_says_what_to_write(name, told):
    with pytest.raises(BadInput, match=told):
        find(name)


def test_a_working_copy_of_another_package_is_refused(checkout):
    with pytest.raises(BadInput, match="builds the package six, and hermes runs hermes-agent"):
        find(f"hermes@{checkout}")


@pytest.mark.parametrize("sandbox", ["process"], indirect=True)
@pytest.mark.parametrize(("idle_mb", "boots"), [(1024, 2), (1, 3)])
def test_a_pool_keeps_other_frameworks_warm_only_within_its_memory(bench, idle_mb, boots):
    one, other = kinds.prepare("process", [find(PUPPET), find("prompt")], print)
    pool = Pool(Limits(), idle_mb)

    async def borrow():
        for build in (one, one, other, one):
            async with pool.lend(build):
                pass
        await pool.close()

    bench.runner.run(borrow())

    assert pool.booted == boots
