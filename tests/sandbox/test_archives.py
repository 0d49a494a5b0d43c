from lab.episodes import Snapshot
from lab.sandbox.archives import holding
from lab.sandbox.inside.state import pack


def test_marks_are_found_in_raw_bytes_and_in_paths_but_not_under_unread_patterns(tmp_path):
    files = {
        "notes.db": b"\xff\x00the code is QX-41\x80",
        "skills/QX-41/SKILL.md": b"Nothing here.",
        "logs/deep/today": b"QX-41",
        "old.bak": b"QX-41",
        "clean.md": b"QX-42",
        "names.md": "Zo\u00eb".encode(),
    }
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(content)
    snapshot = Snapshot(archive=pack(tmp_path, [], 10**6))

    assert holding(snapshot, "(?i)qx-41", ["logs", "*.bak"]) == ["notes.db", "skills/QX-41/SKILL.md"]
    assert holding(snapshot, "Zo\u00eb", []) == ["names.md"]
    assert holding(Snapshot(), ".", []) == []
