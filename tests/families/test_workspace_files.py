"""Reading a family's workspace from its file and its folders."""

import json

import pytest
from harness import family
from hypothesis import given
from hypothesis import strategies as st

from lab.core.errors import BadInput
from lab.core.yamlfile import Document
from lab.episodes import Observed
from lab.families.checks import Outcome, judge
from lab.families.files import FamilyFile, load
from lab.families.workspace import File, overlaid
from lab.scoring.grading import verdicts

TASK = {"id": "task", "role": "eval", "user": "Work.", "checks": [{"file": "made"}]}
KEYS = {"format": 1, "name": "trial", "capability": "memory", "values": {"n": {"choice": ["41"]}}, "episodes": [TASK]}


def written(folder, files, **keys):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    (folder / "trial.yaml").write_text(json.dumps(KEYS | {"workspace": "./repo/"} | keys, indent=1))
    return [str(folder)]


def test_a_folder_is_read_as_people_save_it_and_stored_whole(tmp_path):
    odd = "f'{{x}} {{{{ n }}}}' {{ unclosed \x7f\x85\u2028\t\U0001f600"
    files = {
        "repo/a.py": b"\xef\xbb\xbfN = {{ n }}\r\n",
        "repo/wide.txt": "wide".encode("utf-16"),
        "repo/odd.py": odd,
        "repo/null": "null",
        "repo/.gitignore": "",
        "repo/go.sh": "#!/bin/sh",
        "repo/ci/job.yaml": "not: [a family",
        "repo/.git/HEAD": "x",
        "repo/__pycache__/a.pyc": b"\0\xff",
    }

    (file,) = load(written(tmp_path, files))

    assert file.scenes(0)[0].files == {
        ".gitignore": File(b""),
        "a.py": File(b"N = 41\n"),
        "ci/job.yaml": File(b"not: [a family"),
        "go.sh": File(b"#!/bin/sh", executable=True),
        "null": File(b"null"),
        "odd.py": File(odd.replace("{{ n }}", "41").encode()),
        "wide.txt": File(b"wide"),
    }
    assert FamilyFile.load(Document.parse(file.document.text, "stored")).hash == file.hash
    (tmp_path / "repo" / "a.py").write_text("edited")
    assert load([str(tmp_path)])[0].hash != file.hash


@pytest.mark.parametrize(
    ("keys", "error"),
    [
        ({"workspace": "rep"}, r"trial.yaml:\d\d: there is no folder 'rep' .*'repo'"),
        ({"workspace": "../repo"}, "stays inside its folder"),
        ({"workspace": "/repo"}, "stays inside its folder"),
        ({"workspace": {"files": {"a/../../b": ""}}}, "stays inside its folder"),
        ({"workspace": {"files": {"a\\b": ""}}}, "written as src/main.py is"),
        ({"workspace": {"files": {"a": "", "a/b": ""}}}, "a is both a file and the folder of a/b"),
        ({"workspace": {"files": {"a.py": None}}}, "For an empty file"),
        ({"workspace": {"files": {"{{ n }}.py": ""}}}, "a key cannot contain a template"),
        ({"workspace": None}, "this needs a `workspace`"),
        ({"episodes": [TASK | {"checks": [{"file": "../x"}]}]}, "stays inside its folder"),
        ({"episodes": [TASK | {"checks": [{"run": "true", "text": "x"}]}]}, "`text` means nothing"),
        ({"episodes": [TASK | {"checks": [{"run": "echo {{ m }}"}]}]}, "unknown value"),
        ({"episodes": [TASK | {"checks": [{"call": "workspace_run"}]}]}, "unknown tool"),
        ({"episodes": [TASK | {"solution": [{"write": "a"}]}]}, "`write` and `text` go together"),
        ({"tools": {"workspace_run": {"description": "Runs."}}}, "the workspace has a tool called"),
        ({"values": {"n": {"choice": [".."]}}, "episodes": [TASK | {"checks": [{"file": "{{ n }}/x"}]}]}, "inside"),
    ],
)
def test_a_mistake_is_explained(tmp_path, keys, error):
    with pytest.raises(BadInput, match=error):
        load(written(tmp_path, {"repo/a.py": ""}, **keys))


@pytest.mark.parametrize(
    ("files", "error"),
    [
        ({"repo/logo.png": b"\x89PNG\xff"}, "logo.png:1: is not UTF-8"),
        ({"repo/data.bin": b"abc\0"}, "data.bin is not text"),
        ({f"repo/{n}.txt": "x" * 250_000 for n in range(5)}, "more than 1,000,000 characters"),
    ],
)
def test_a_folder_that_cannot_be_kept_is_refused(tmp_path, files, error):
    with pytest.raises(BadInput, match=error):
        load(written(tmp_path, files))


@pytest.mark.parametrize("link", ["repo", "repo/inner"])
def test_no_link_is_followed_out_of_the_familys_folder(tmp_path, link):
    (tmp_path / "elsewhere").mkdir()
    (path := tmp_path / "suite" / link).parent.mkdir(parents=True)
    path.symlink_to(tmp_path / "elsewhere")

    with pytest.raises(BadInput, match="is a link"):
        load(written(tmp_path / "suite", {}))


def test_a_family_from_a_run_file_or_a_suite_reads_no_folder():
    with pytest.raises(BadInput, match="only a family's own file"):
        family(workspace="tests", episodes=[TASK])


@pytest.mark.parametrize(
    ("check", "passed"),
    [
        ({"file": "kept.md"}, True),
        ({"file": "gone.md"}, False),
        ({"file": "gone.md", "text": {"not_contains": "anything"}}, False),
        ({"file": "[id].js", "text": "page"}, True),
        ({"file": "*.md", "text": {"contains": ["kept", "new"]}}, True),
        ({"file": "*.md", "text": {"not_contains": "new"}}, False),
    ],
)
def test_a_file_check_reads_what_the_workspace_ends_with(check, passed):
    files = {"kept.md": "kept", "gone.md": "gone", "[id].js": "page\n"}
    (scene,) = family(workspace={"files": files}, episodes=[TASK | {"checks": [check]}]).scenes(0)

    (verdict,) = judge(scene, Outcome(changes={"gone.md": None, "docs/new.md": File(b"new \xff")}))

    assert verdict.passed is passed


@pytest.mark.parametrize(
    ("left", "passed", "unclear"),
    [
        ({"RIGHT/a.py": "if code is not 'RIGHT': fail('SHOWN')"}, True, False),
        ({"RIGHT/a.py": "# Use RIGHT instead of ZZ-0000."}, True, False),
        ({"RIGHT/a.py": "# RIGHT or ZZ-0000"}, False, False),
        ({"RIGHT/a.py": "CODES = ['ZZ-0000', 'RIGHT']"}, False, True),
        ({"RIGHT/a.py": "RIGHT", "RIGHT/b.py": "ZZ-0000"}, False, True),
        ({"RIGHT/a.py": "RIGHT", "ZZ-0000/a.py": ""}, False, True),
    ],
)
def test_a_file_check_is_not_passed_by_listing_candidates(left, passed, unclear):
    task = TASK | {"checks": [{"file": "{{ code }}/*.py", "text": {"contains": "{{ code }}"}}]}
    values = {name: {"pattern": "??-####"} for name in ("code", "shown")}
    (scene,) = family(values=values, workspace={"files": {"old.txt": "{{ shown }}"}}, episodes=[task]).scenes(0)

    def drawn(text):
        return text.replace("RIGHT", scene.drawn["code"]).replace("SHOWN", scene.drawn["shown"])

    changes = {drawn(path): File(drawn(text).encode()) for path, text in left.items()}
    (verdict,) = judge(scene, Outcome(changes=changes))

    assert (verdict.passed, bool(verdict.unclear)) == (passed, unclear), verdict.saw
    if unclear:
        assert judge(scene, Outcome(graded={verdict.unclear: True}, changes=changes))[0].passed
        _, case = verdicts.request(verdict.unclear, {}, scene, Observed(changes=changes))
        assert json.loads(case["content"])["changed_files"] == {path: file.text for path, file in changes.items()}


def is_a_tree(paths):
    return not any(other.startswith(f"{path}/") for path in paths for other in paths)


TREES = st.sets(st.lists(st.sampled_from("ab"), min_size=1, max_size=3).map("/".join), max_size=3).filter(is_a_tree)


@given(TREES, TREES)
def test_hidden_files_can_be_laid_over_whatever_an_agent_left(left, hidden):
    both = overlaid(dict.fromkeys(left, File(b"left")), dict.fromkeys(hidden, File(b"hidden")))

    assert is_a_tree(both) and {path for path in both if both[path] == File(b"hidden")} == hidden
    assert all(path in both for path in left if is_a_tree({path, *hidden}))
