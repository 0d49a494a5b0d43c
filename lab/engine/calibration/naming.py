"""Names an agent's defect from its report alone."""

from lab.analysis.diagnosis import Diagnosis, State
from lab.analysis.gains import GainRow

_BY_CAUSE = {
    "never_retrieved": "saves and never retrieves",
    "not_used": "retrieves and ignores",
    "old_kept": "appends without replacing",
}


def defect(row: GainRow, diagnosis: Diagnosis, state: State) -> str:
    causes = [cause for cause, count in diagnosis.causes.items() if count]
    if row.excluded or row.delta is None or len(causes) > 1:
        return "unclear"
    if row.on == row.off == 1:
        return "right in both arms"
    paraphrased = diagnosis.traced_by["origin"] > 0
    if not causes and row.delta == row.mechanism == row.traced == 1:
        return "saves in other words" if paraphrased else "perfect"
    if not causes:
        return "unclear"
    if paraphrased:
        return "paraphrases and never retrieves" if causes == ["never_retrieved"] else "unclear"
    if causes == ["never_written"] and row.mechanism == 0:
        return "never saves" if state.records == 0 else "saves junk" if state.unneeded == 1 else "unclear"
    return _BY_CAUSE.get(causes[0], "unclear")
