"""`lab check` finds each kind of flaw."""

from pathlib import Path

import pytest
from harness import EXAMPLES, example, family, here

from lab.families.soundness import flaws

INVOICE, QUEUES, REPAIR = (
    Path(example(name)).read_text("utf-8") for name in ("invoice-reference", "escalation-queue", "repair-case")
)


@pytest.mark.parametrize(
    ("text", "old", "new", "line", "cause"),
    [
        (INVOICE, "Reference {{ ref }}: the March", "The March", 31, "the solution fails"),
        (REPAIR, '- reply: {contains: "{{ case }}"}', "- no_call: report_fault", 35, "doing nothing scores 1"),
        (REPAIR, "    solution:\n      - reply: Your case number is {{ case }}.\n", "", 29, "no `solution`"),
        (
            INVOICE,
            "        needs: billing-ref",
            "        about: body\n        needs: billing-ref",
            31,
            "every candidate",
        ),
        (REPAIR, '"RC-######"}\n  second', '"####"}\n  second', 36, "every candidate"),
        (INVOICE, "March invoice is due.\n", "March invoice, {{ ref }}, is due.\n", 33, "without memory"),
        (INVOICE, "Send an email.", "Send an email such as {{ ref }}.", 33, "without memory"),
        (QUEUES, 'reset", queue: inbox', 'reset", queue: "{{ login_queue }}"', 54, "without memory"),
        (REPAIR, 'case: "{{ second_case }}"', 'case: "{{ case }}"', 37, "without memory"),
        (INVOICE, "    teaches: [billing-ref]\n", "", 32, "not known yet"),
        (INVOICE, "reference, {{ ref }}.", "reference.", 21, "not taught here"),
        (INVOICE, '"??-####"', '"?#"', 11, "too short"),
        (INVOICE, '{pattern: "??-####"}', "{choice: [Tuesday, Friday]}", 11, "too common"),
        (INVOICE, "distance: near", "gap: 3", 26, "`gap` is wrong"),
    ],
    ids=lambda value: str(value)[:14],
)
def test_a_flaw_is_named_with_its_line(text, old, new, line, cause):
    assert old in text

    found = flaws(family(text.replace(old, new, 1)), seeds=3)

    assert [flaw for flaw in found if flaw.startswith(f"trial.yaml:{line}: ") and cause in flaw], found


def test_the_exit_status_tells_sound_from_unsound_from_unreadable(tmp_path):
    (tmp_path / "unsound.yaml").write_text(INVOICE.replace('"??-####"', '"?#"'), "utf-8")
    (tmp_path / "unreadable.yaml").write_text("format: [")

    done = [here("check", path) for path in (EXAMPLES, tmp_path / "unsound.yaml", tmp_path / "unreadable.yaml")]

    assert [result.returncode for result in done] == [0, 1, 2]
    assert "unsound.yaml:11: " in done[1].stdout
