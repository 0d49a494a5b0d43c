"""Makes a large run file quickly, by copying the episodes of a recorded run. Its scores mean nothing.

python benchmarks/large_run.py large.db 10000
"""

import itertools
import shutil
import sys
import uuid
from pathlib import Path

from lab.runfile.writing import RunWriter, open_writer, refuse_existing
from lab.scoring.chain import replay_all
from lab.scoring.evidence import assess

RECORDED = Path(__file__).parent.parent / "tests" / "format-1.db"
CONDITIONS = 4
COPIES_OF_A_FAMILY = 7
_OF_AN_EPISODE = ("model_calls", "world_calls", "checks", "evidence", "holdings", "spans")


def make(path: Path, episodes: int) -> None:
    """Exactly that many episodes: 4 conditions, 28 families, and as many seeds as it takes. The last is partial."""
    refuse_existing(path)
    shutil.copyfile(RECORDED, path)
    with open_writer(path) as run:
        run.db.execute("pragma synchronous = off")
        _assess_again(run)
        with run.db.atomic():
            seeds = _copy_episodes(run, _copy_families(run), episodes)
        (one,) = run.study.conditions
        models = [one.model.model_copy(update={"label": f"copied-{number}"}) for number in range(CONDITIONS)]
        conditions = [one.model_copy(update={"model": model, "writing_tools": ["memory_save"]}) for model in models]
        run.set_study(run.study.model_copy(update={"conditions": conditions, "seeds": seeds}))


def _assess_again(run: RunWriter) -> None:
    """Gives it the causes and state sizes that a new run has."""
    assessed = [
        (done.row["id"], assess(done.job, run.observed(done.row["id"]), run.snapshot(done.row["end_snapshot"]).records))
        for done in replay_all(run, run.families())
    ]
    run.rescore([], assessed)
    run.db.executescript("delete from earlier_scores; delete from earlier_families;")


def _copy_families(run: RunWriter) -> dict[str, str]:
    """Each family's name, with that of the recorded one behind it."""
    names = {}
    for row, number in itertools.product(run.rows("select * from families"), range(COPIES_OF_A_FAMILY)):
        old = row["name"]
        names[new := f"{old}-{number}" if number else old] = old
        if number:
            source = row["source"].replace(f"name: {old}", f"name: {new}")
            _insert(run, "families", row | {"name": new, "source": source})
            for step in run.rows("select * from steps where family = ?", old):
                _insert(run, "steps", step | {"family": new})
    return names


def _insert(run: RunWriter, table: str, row: dict[str, object]) -> None:
    run.db.execute(f"insert into {table} values ({', '.join('?' * len(row))})", list(row.values()))


def _copy_episodes(run: RunWriter, families: dict[str, str], episodes: int) -> int:
    recorded, had = run.rows("select * from episodes where scored order by id"), run.study.seeds
    last = max(row["id"] for row in run.rows("select id from episodes"))
    clusters = {
        key: [r for r in recorded if (r["family"], r["seed"]) == key]
        for key in itertools.product(set(families.values()), range(had))
    }
    wanted = (
        (row["id"], uuid.uuid4().hex, condition, new, seed)
        for seed in itertools.count()
        for condition in range(CONDITIONS)
        for new, old in families.items()
        for row in clusters[old, (seed + condition) % had]
    )
    copies = [(last + number, *copy) for number, copy in enumerate(itertools.islice(wanted, episodes), 1)]
    run.db.execute("create temp table copies (id integer primary key, old, trace_id, condition, family, seed)")
    run.db.conn.executemany("insert into copies values (?, ?, ?, ?, ?, ?)", copies)
    run.db.execute("update episodes set seed = -1 - seed")  # out of the copies' way
    own = {name: f"c.{name}" for name in ("id", "trace_id", "condition", "family", "seed")}
    for table in ("episodes", *_OF_AN_EPISODE):
        key, changed = ("id", own) if table == "episodes" else ("episode_id", {"episode_id": "c.id"})
        names = [row["name"] for row in run.rows("select name from pragma_table_info(?)", table)]
        columns = ", ".join(changed.get(name, f't."{name}"') for name in names)
        run.db.execute(f"insert into {table} select {columns} from copies c cross join {table} t on t.{key} = c.old")
        run.db.execute(f"delete from {table} where {key} <= ?", [last])
    return int(copies[-1][-1]) + 1


if __name__ == "__main__":
    make(Path(sys.argv[1]), int(sys.argv[2]))
