"""A family that names a capability of its own, from the file to the gate."""

import csv

import pytest
from given_scores import always, command, printed, stored, tasks

from lab import BadInput


def test_it_has_its_own_row_and_weighs_like_the_others(tmp_path):
    files = [tasks("a"), tasks("b"), tasks("diet", "Preferences"), tasks("leak", harm="preferences")]
    before = stored(tmp_path / "before.db", files, 12, always(1))
    after = stored(tmp_path / "after.db", files, 12, lambda name, *_: {"on": int(name != "diet")})

    (condition,) = printed("report", after)["conditions"]
    rows = {name: (row["delta"], row["pairs"]) for name, row in condition["capabilities"].items()}
    assert (rows, condition["overall"]["delta"]) == ({"memory": (1, 24), "preferences": (0, 12)}, 0.5)
    for form in ([], ["--markdown"], ["--latex"]):
        assert "diet" in command("report", after, *form).stdout
    gate = printed("compare", before, after, "--fail-on-regression")["gate"]
    assert (gate["result"], gate["conditions"][0]["difference"]) == ("fail", -0.5)
    command("export", after, "--format", "csv", "--out", tmp_path / "tables")
    pairs = csv.DictReader((tmp_path / "tables" / "pairs.csv").read_text("utf-8-sig").splitlines())
    assert {row["capability"] for row in pairs if row["family"] == "diet"} == {"preferences"}


@pytest.mark.parametrize(
    ("name", "told"),
    [
        ("memroy", "Did you mean 'memory'"),
        ("Updates", "Did you mean 'update'"),
        ("Overall", "row of all"),
        ("a b", "64"),
    ],
)
def test_a_slip_makes_no_new_capability(name, told):
    with pytest.raises(BadInput, match=told):
        tasks("a", name)
