"""Applies errors.json, the list of wrong answers and citations from github.com/dial481/locomo-audit."""

import re
from collections.abc import Sequence
from pathlib import Path

from lab.analysis.statistics.strata import group_by
from lab.core.text import normalise
from lab.core.yamlfile import fold
from lab.suites import rows

from .conversations import Answer, Citations, Conversation, Item, Question, parsed

FILE = "errors.json"


class _Finding(Item):
    question_id: str
    question: str
    golden_answer: Answer
    error_type: str
    correct_evidence: Citations = []


def apply(path: Path, conversations: Sequence[Conversation]) -> tuple[int, int]:
    """Marks the wrong answers and corrects the citations. Returns how many findings fit a question, and of how many."""
    findings = [parsed(row, "", _Finding, row.cells) for row in rows.read(path, "question_id")]
    placed = [((c, q), one) for c, whole in enumerate(conversations) for q, one in enumerate(whole.questions)]
    alike, applied = group_by(placed, lambda item: _wording(item[1].question, item[1].answer)), 0
    for finding in findings:
        # By its words, since the file may be a part of the whole. Its place tells repeated questions apart.
        same = dict(alike[_wording(finding.question, finding.golden_answer)])
        place = re.findall(r"\d{1,9}", finding.question_id)
        meant = [one for at, one in same.items() if list(at) == list(map(int, place))] or list(same.values())
        for question in meant:
            _correct(question, finding)
        applied += bool(meant)
    return applied, len(findings)


def _wording(question: str, answer: str) -> tuple[str, str]:
    return normalise(question), normalise(answer)


def _correct(question: Question, finding: _Finding) -> None:
    if fold(finding.error_type) == "wrong_citation":
        question.evidence = finding.correct_evidence
    else:
        question.is_wrong = True
