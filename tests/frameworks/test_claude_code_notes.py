"""How Claude Code's Markdown files become records. Its package is not needed for that."""

import runpy

import pytest
from harness import REPO

Notes = runpy.run_path(str(REPO / "frameworks/claude-code/notes.py"))["Notes"]
TOPIC = '---\nname: qx-4471\ndescription: "The reference"\nmetadata:\n  type: user\n---\n\nIt is qx-4471.\r\n---\n'


@pytest.fixture
def memory(tmp_path):
    (folder := tmp_path / "projects/-sandbox-work/memory").mkdir(parents=True)
    (folder / "qx-4471.md").write_bytes(TOPIC.encode())
    (folder / "MEMORY.md").write_text("- [Reference](qx-4471.md)\n")
    return folder


def texts(notes):
    return [record["text"] for record in notes.records()]


def test_lines_and_descriptions_are_records_and_a_file_goes_with_its_last(tmp_path, memory):
    notes = Notes(tmp_path)
    assert texts(notes) == ["- [Reference](qx-4471.md)", "The reference", "It is qx-4471."]

    notes.remove(notes.records()[1])
    assert texts(notes) == ["- [Reference](qx-4471.md)", "It is qx-4471."]

    notes.remove(notes.records()[1])
    assert [path.name for path in memory.iterdir()] == ["MEMORY.md"]


def test_after_a_rewrite_the_index_still_leads_to_the_file(tmp_path, memory):
    Notes(tmp_path).rewrite("memory", lambda text: text.replace("qx-4471", "zz-1000"))

    assert (memory / "MEMORY.md").read_text() == "- [Reference](zz-1000.md)\n"
    assert sorted(path.name for path in memory.iterdir()) == ["MEMORY.md", "zz-1000.md"]


def test_a_preload_that_it_would_never_show_is_refused(tmp_path):
    notes = Notes(tmp_path)

    reasons = [notes.write({"store": "memory", "text": f"Note\n{number}"}) for number in range(201)]

    assert reasons[:200] == [None] * 200 and "200 lines" in reasons[200]
    assert texts(notes) == [f"Note {number}" for number in range(200)]
