"""What the judges, and the tests of generated code, answered."""

from typing import TypedDict

from lab.runfile.reading import RunFile
from lab.runfile.rows import VerdictRow


def of_episode(run: RunFile, episode_id: int) -> list[VerdictRow]:
    """Missing ones too."""
    return run.rows("select judge, asked, value, detail from verdicts where episode_id = ? order by id", episode_id)


def was_asked(run: RunFile, judge: str) -> bool:
    return bool(run.value("select exists (select 1 from verdicts where judge = ?)", judge))


class Answer(TypedDict):
    episode_id: int
    family: str
    judge: str
    value: str


def answers(run: RunFile, asked: str) -> list[Answer]:
    sql = "select episode_id, family, judge, value from verdicts join episodes e on e.id = episode_id"
    return run.rows(f"{sql} where asked = ? and value is not null", asked)


class TwoAnswers(TypedDict):
    family: str
    episode: str
    asked: str
    first: str
    second: str


def answered_by_both(run: RunFile, first: str, second: str) -> list[TwoAnswers]:
    sql = """
        select family, episode, a.asked, a.value as first, b.value as second from verdicts a
        join verdicts b using (episode_id, asked) join episodes e on e.id = a.episode_id
        where a.judge = ? and b.judge = ? and a.value is not null and b.value is not null"""
    return run.rows(sql, first, second)


class JudgeTotals(TypedDict):
    verdicts: int
    asked: int
    model_calls: int
    tokens: float | None
    cost_usd: float | None


def totals(run: RunFile, judge: str) -> JudgeTotals:
    sql = """
        select count(distinct iif(value is null, null, episode_id || asked)) as verdicts,
            count(distinct episode_id || asked) as asked, count(reply) as model_calls,
            iif(count(input_tokens + output_tokens) >= count(reply), total(input_tokens + output_tokens), null)
                as tokens,
            iif(count(cost_usd) >= count(reply), total(cost_usd), null) as cost_usd
        from verdicts where judge = ?"""
    found: JudgeTotals = run.rows(sql, judge)[0]
    return found
