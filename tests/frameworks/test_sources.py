"""A framework run from its source: a folder or a git repository, whose build may refuse to make a wheel."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from harness import SCRIPTED, example, read_report
from hypothesis import given
from hypothesis import strategies as st
from scripted import Agent
from standin import Http, StandIn
from test_versions import ASK, PROGRAM, contents, folder, hello

import lab
from lab.core import settings
from lab.core.errors import BadInput, BuildFailed
from lab.engine.studies.options import Pins, StudyOptions
from lab.engine.studies.plan import plan
from lab.frameworks import source_trees, sources
from lab.frameworks.installers import BuildToolsUnavailable
from lab.frameworks.registry import MAX_BYTES, find, label
from lab.frameworks.sources import Repository
from lab.runfile.reading import open_run
from lab.sandbox import containers, kinds
from lab.sandbox.build import stage, staged

pytestmark = pytest.mark.slow

NO_WHEELS = """
from setuptools import setup
from setuptools.command.bdist_wheel import bdist_wheel

class Refusal(bdist_wheel):
    def run(self):
        raise RuntimeError("Wheels are not supported.")

setup(cmdclass={"bdist_wheel": Refusal}%s)
"""
STATIC = '[project]\nname = "six"\nversion = "9.1"\n'
# Says what lies beside it in the tree, which no wheel would hold.
SIX = "import pathlib\n__version__ = (pathlib.Path(__file__).parent%s / 'motto.txt').read_text()\n"


def git(path, *arguments):
    command = ["git", "-c", "user.name=a", "-c", "user.email=a@example.com", *arguments]
    return subprocess.run(command, cwd=path, check=True, capture_output=True, text=True).stdout.strip()


def commit(path):
    git(path, "init", "-q", "-b", "main")
    git(path, "add", "-A")
    git(path, "commit", "-q", "-m", "A change")
    return git(path, "rev-parse", "HEAD")


@pytest.fixture
def tiny(tmp_path):
    command = {"turn": ["python3", "{framework}/program.py", "{base_url}"]}
    whole = {"whole": {"type": "boolean", "default": "false", "needs_source": True}}
    manifest = {"format": 1, "name": "tiny", "version": "1.17.0", "package": "six", "command": command}
    pins = "iniconfig==2.0.0\nsix==1.17.0\n"
    return folder(
        tmp_path / "tiny", framework_yaml=manifest | {"settings": whole}, program_py=PROGRAM, requirements_txt=pins
    )


@pytest.fixture
def tree(tmp_path):
    """All that it declares is in its build, and its code is in a folder of its own."""
    declared = ", name='six', version='9.1', install_requires=['idna==3.10'], package_dir={'': 'lib'}"
    path = folder(tmp_path / "my tree", setup_py=NO_WHEELS % declared, motto_txt="first")
    folder(path / "lib", six_py="import idna\n" + SIX % ".parent")
    return path


@pytest.mark.parametrize("sandbox", ["docker", "bubblewrap"], indirect=True)
def test_a_folder_that_refuses_wheels_runs_as_it_stands_and_is_left_as_it_was(bench, tiny, tree):
    before = contents(tree)

    ran = bench.run(f"{tiny}@{tree}", hello, ASK)

    assert ran.results[0].observed.reply == "first"
    assert ran.condition["framework"].startswith("tiny@9.1+checkout.")
    assert find(f"{tiny}@{tree}").pins[1:] == ["idna==3.10", "iniconfig==2.0.0"]
    assert contents(tree) == before
    assert b"/my tree" not in ran.path.read_bytes().replace(b"./my tree", b"")


@pytest.mark.parametrize(
    "files",
    [
        {"pyproject_toml": f'{STATIC}dependencies = ["idna==3.10"]', "setup_py": "raise SystemExit('No builds.')"},
        {"requirements_txt": "# Its own.\nidna==3.10  # for names\n"},
    ],
    ids=["a build that always fails", "no build"],
)
def test_a_source_with_no_working_build_and_no_release_runs_with_what_it_declares(bench, tiny, tmp_path, files):
    (tiny / "requirements.txt").unlink()
    source = folder(tmp_path / "source", six_py="import idna\n" + SIX % "", motto_txt="plain", **files)

    assert bench.run(f"{tiny}@{source}", hello, ASK).results[0].observed.reply == "plain"


def test_a_large_tree_is_kept_for_a_resume_without_its_keys_and_tests(tiny, tree, monkeypatch):
    (tree / "video.bin").write_bytes(os.urandom(MAX_BYTES + 1))
    (tree / ".env").write_text("KEY=mine")
    folder(tree / "tests", test_py="")

    found = find(f"{tiny}@{tree}")
    stage(found)

    assert staged(found.hash) == found
    (packed,) = (content for name, content in found.files.items() if name.endswith(".whl"))
    assert [name in packed for name in (b"/video.bin", b"/.env", b"/tests/")] == [True, False, False]
    monkeypatch.setattr(source_trees, "MAX_BYTES", MAX_BYTES)
    (tree / "motto.txt").write_text("second")
    with pytest.raises(BuildFailed, match=r"over 20 MB, and the largest file is video\.bin"):
        find(f"{tiny}@{tree}")


def test_a_repository_is_run_at_a_branch_a_tag_or_a_commit(tiny, tree, monkeypatch, tmp_path):
    first = commit(tree)
    git(tree, "tag", "-a", "v1", "-m", "One")
    (tree / "README").write_text("Two.")
    second = commit(tree)
    (tree / "motto.txt").write_text("not committed")
    before = contents(tree)
    # As in a git hook.
    monkeypatch.setenv("GIT_DIR", str(tree / ".git"))
    monkeypatch.setenv("GIT_INDEX_FILE", str(tree / ".git" / "index"))

    refs = {f"#{first[:8]}": first, "": second, "#main": second, "#v1": first, f"#{first}": first}
    found = {ref: find(f"{tiny}@git+{tree.as_uri()}{ref}") for ref in refs}

    assert {ref: one.manifest.version for ref, one in found.items()} == {
        r: f"9.1+git.{c[:12]}" for r, c in refs.items()
    }
    assert len({one.hash for one in found.values()}) == 2
    assert label(f"{tiny}@git+{tree}#v1", found["#v1"]).startswith(f"tiny@9.1+git.{first[:12]}#")
    assert contents(tree) == before
    with pytest.raises(BuildFailed, match=r"(?s)#v2 could not be fetched.*couldn't find remote ref v2"):
        find(f"{tiny}@git+{tree}#v2")


def test_a_study_of_a_branch_resumes_at_its_commit_and_is_refused_once_the_branch_has_moved(
    bench, tiny, tree, tmp_path
):
    commit(tree)
    study, out = tmp_path / "study.yaml", tmp_path / "run.db"
    scenario = folder(tmp_path / "families", ask_yaml=ASK[0].document.text)
    keys = {"framework": "./tiny@git+./my tree#main:whole=true", "model": SCRIPTED, "scenarios": str(scenario)}
    study.write_text(json.dumps(keys | {"seeds": 1, "sandbox": bench.sandbox}))

    with StandIn(hello) as model:
        assert bench.lab("ablate", study, "--base-url", model.url, "--out", out).returncode == 0
        (tree / "motto.txt").write_text("second")
        commit(tree)
        assert bench.lab("resume", out, "--seeds", 2).returncode == 0

    assert b"/my tree#" not in out.read_bytes().replace(b"+./my tree", b"")
    assert set(lab.load(out).episodes["reply"]) == {"first"}
    assert read_report(out)["conditions"][0]["overall"]["pairs"] == 2
    with open_run(str(out)) as run:
        assert run.study.recipe["framework"] == [keys["framework"]]
        study.write_text(json.dumps(run.study.recipe | {"scenarios": str(scenario)}))
    with pytest.raises(BadInput, match="changed since the study was recorded: tiny:whole=true"):
        plan(StudyOptions.read(study, {}), print)


def test_a_source_that_cannot_be_had_leaves_no_password_or_path_in_the_run(tiny, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with StandIn(lambda _: Http(404)) as server:
        place = f"127.0.0.1:{server.server_port}/six.git"
        named = [
            f"{tiny}@git+http://me:s3cret==@{place}?key=s3cret#v1:whole=true",
            f"{tiny}@git+file:///srv/ours/six#v1",
        ]
        planned = plan(StudyOptions(framework=["prompt", *named], model=["gpt"], scenarios=["quick"]), print).study

    assert list(planned.unbuilt) == [f"./tiny@git+http://{place}#v1", "./tiny@git+./six#v1"]
    assert planned.recipe["framework"][1:] == [f"./tiny@git+http://{place}#v1:whole=true", "./tiny@git+./six#v1"]
    assert [secret for secret in ("s3cret", "/srv", str(tiny)) if secret in planned.model_dump_json()] == []


@given(
    st.sampled_from(
        ["https://{}@host:8443/a/b.git", "https://me:{}@host/@a/b", "ssh://git:{}@host/a", "http://host/a?t={}"]
    ),
    st.text("abc=:@%+_-", max_size=6),
)
def test_no_password_is_recorded_whatever_it_is_made_of(address, text):
    secret = f"SECRET{text}".replace(":", "%3A" if "?" in address else ":")
    spec = f"hermes@git+{address.format(secret)}#v1:a=1"

    (recorded,) = StudyOptions(framework=[spec]).recorded(Pins())["framework"]

    assert settings.split(spec)[1] == settings.split(recorded)[1] == {"a": "1"}
    assert "SECRET" not in recorded and "host" in recorded and recorded.endswith("#v1:a=1")


@pytest.mark.parametrize(
    "text", ["git+", "git+--upload-pack=x", "git+./a#-b", "git+./a#b:c", "git+https://me:a/b@host/c"]
)
def test_an_address_that_git_would_misread_is_refused(text):
    with pytest.raises(BadInput, match=r"git\+URL#REF|Percent-encode"):
        Repository.parse(text)


def test_a_version_that_the_index_lacks_names_the_source_route():
    with pytest.raises(BuildFailed, match=r"0\.21\.1 could not be fetched.*hermes@git\+URL#TAG or hermes@\./checkout"):
        find("hermes@0.21.1")


def test_a_setting_can_call_for_the_source_of_the_pinned_release(tiny):
    whole = find(str(tiny), {"whole": "true"})

    assert find(str(tiny), {"whole": "false"}) == find(str(tiny))
    assert (whole.manifest.version, whole.pins) == ("1.17.0", ["six==1.17.0", "iniconfig==2.0.0"])
    assert any(b"lab-source/CHANGES" in content for content in whole.files.values())


@pytest.mark.parametrize("sandbox", ["bubblewrap"], indirect=True)
def test_a_source_whose_dependencies_are_for_a_later_python_gets_that_python(tiny, tmp_path, sandbox, monkeypatch):
    requires = ["iniconfig; python_version >= '3.20'", "psutil @ git+file:///nowhere ; sys_platform == 'android'"]
    project = f'{STATIC}requires-python = ">=3.11,<3.21"\ndependencies = {json.dumps(requires)}'
    source = folder(tmp_path / "source", pyproject_toml=project, setup_py=NO_WHEELS % "", six_py="")
    monkeypatch.delenv("LAB_BASE_IMAGE", raising=False)

    found = find(f"{tiny}@{source}")

    assert containers.base_image(found.manifest.python) == "python:3.20-slim-bookworm"
    with pytest.raises(BuildFailed, match=r"tiny needs Python >=3\.20,<3\.21"):
        kinds.prepare(sandbox, [found], print)


def test_an_npm_repository_is_built_before_it_is_packed(tmp_path, need):
    need("npm", not shutil.which("npm") and "it is not on the PATH")
    manifest = {"format": 1, "name": "node", "version": "7.0.0", "package": "is-number", "npm": {"is-number": "7.0.0"}}
    node = folder(tmp_path / "node", framework_yaml=manifest | {"command": {"turn": ["node"]}})
    about = {"name": "is-number", "version": "8.0.0", "scripts": {"prepare": "cp source.js index.js"}}
    source = folder(tmp_path / "source", package_json=about, source_js="module.exports = 'built';")
    at = commit(source)

    found = find(f"{node}@git+{source}")
    (build,) = kinds.prepare("process", [found], print)

    assert found.pins == [f"npm:is-number==8.0.0+git.{at[:12]}"]
    assert "built" in Path(build.environment, ".npm/node_modules/is-number/index.js").read_text()
    assert not (source / "index.js").exists()


def test_hermes_runs_from_a_repository_that_refuses_wheels_with_or_without_its_bundled_skills(bench, tmp_path):
    left_out = shutil.ignore_patterns("*.egg-info", "tests", "optional-skills", "web_dist", "tui_dist")
    source = shutil.copytree(sources.published("hermes-agent", "0.19.0"), tmp_path / "hermes", ignore=left_out)
    (source / "setup.py").write_text(NO_WHEELS % "")
    name = f"hermes@0.19.0+git.{commit(source)[:12]}"
    given = f"hermes@git+{source.as_uri()}#main"

    ran = bench.run([given, f"{given}:bundled_skills=true"], Agent(), [example("invoice-reference")])

    assert [(c["framework"], c["overall"]["delta"], c["overall"]["mechanism"]) for c in ran.report["conditions"]] == [
        (name, 0.5, 1),
        (f"{name}:bundled_skills=true", 0.5, 1),
    ]
    shown = {(r.key.condition, r.key.arm, "arxiv" in str(r.observed.model_calls[0].messages)) for r in ran.results}
    assert shown == {(0, "on", False), (0, "off", False), (1, "on", True), (1, "off", True)}
    assert {record.store for result in ran.of("told") for record in result.snapshot.records} == {"memory", "history"}


def test_a_build_whose_tools_cannot_be_installed_is_not_taken_for_a_project_without_one(tmp_path):
    files = {"pyproject.toml": '[build-system]\nrequires = ["hatchling"]\nbuild-backend = "hatchling.build"\n'}
    files |= {"tiny.py": ""}
    (tree := tmp_path / "tree").mkdir()
    for name, text in files.items():
        (tree / name).write_text(text)
    offline = {"UV_OFFLINE": "1", "UV_NO_CACHE": "1"}
    with pytest.raises(BuildToolsUnavailable, match="hatchling"):
        source_trees.pack(tree, files, "tiny", tmp_path, "No build.", offline)
