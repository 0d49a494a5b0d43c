"""Has the driver make an alteration, and verifies it in the snapshot that the replay will start from."""

import re
from collections.abc import Sequence

from lab.core.faults import Ended
from lab.core.messages import readings
from lab.core.records import Record
from lab.core.text import plain
from lab.episodes import Alteration, Snapshot
from lab.sandbox.archives import holding, why_text_stays
from lab.sandbox.warm import Sandbox


async def alter(sandbox: Sandbox, alteration: Alteration) -> None:
    for record in alteration.remove:
        await sandbox.call("remove", record.model_dump())
    for record in alteration.restore:
        if reason := await sandbox.call("write", {"store": record.store, "text": record.text}):
            raise Ended("unsupported", f"an earlier record could not be put back: {reason}")
    for store, edits in alteration.edits.items():
        await sandbox.call("rewrite", store, edits)
    await sandbox.call("end_edits")


def verify(alteration: Alteration, before: Snapshot, after: Snapshot, unread: Sequence[str]) -> None:
    """A probe that was not really made would read as one that had no effect."""
    for pattern in alteration.gone:
        if stores := {r.store for r in after.records if r.store in alteration.edits and _holds(r, pattern)}:
            raise Ended("unsupported", f"the marks are still in {min(stores)}")
        if alteration.everywhere and (files := holding(after, pattern, list(unread))):
            where = f"the marks are still in the file {files[0]}"
            raise Ended("unsupported", ". ".join(filter(None, [where, why_text_stays(after, files)])))
    if not all(any(_holds(record, pattern) for record in after.records) for pattern in alteration.kept):
        raise Ended("unsupported", "the state lacks marks that it should have afterwards")
    left = {(record.store, record.text) for record in after.records}
    for record in before.records:
        edited = any(_holds(record, pattern) for pattern, _ in alteration.edits.get(record.store, []))
        if (edited or record in alteration.remove) == ((record.store, record.text) in left):
            what = "was not changed" if edited or record in alteration.remove else "that was to stay has changed"
            raise Ended("unsupported", f"a record of {record.store} {what}")


def _holds(record: Record, pattern: str) -> bool:
    return any(re.search(pattern, text) or re.search(pattern, plain(text)) for text in readings(record.text))
