"""SQL lives in lab/runfile alone."""

import ast
import re
from pathlib import Path

import pytest

import lab
from lab.core.paths import shipped

PACKAGE = Path(lab.__file__).parent
# A sandbox reads the agent's own databases, which are not run files.
EXEMPT = (PACKAGE / "runfile", PACKAGE / "sandbox" / "inside")
TABLES = "|".join(
    name for script in EXEMPT[0].rglob("*.sql") for name in re.findall(r"create table (\w+)", script.read_text())
)
SQL = re.compile(
    rf"\bselect\b[^.]*\bfrom ({TABLES})\b|\b(insert into|delete from|join) ({TABLES})\b|\bupdate ({TABLES}) set\b"
    r"|^\s*(select|pragma) |\b(group|order) by \w",
    re.IGNORECASE,
)


def sql_in(source):
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Constant(value=str(text)) if SQL.search(text):
                yield text
            case ast.alias(name=name) | ast.ImportFrom(module=str(name)) if name.startswith("sqlite"):
                yield name
            case (
                ast.Attribute(attr="db" | "tuples" | "sql")
                | ast.Attribute(value=ast.Attribute(attr="connection"), attr="execute")
            ):
                yield ast.unparse(node)


def test_no_module_outside_the_run_file_holds_sql():
    sources = [*PACKAGE.rglob("*.py"), *shipped("suites").rglob("*.py")]
    files = [path for path in sources if not any(map(path.is_relative_to, EXEMPT))]
    assert len(files) > 100
    assert [(path.name, text) for path in files for text in sql_in(path.read_text())] == []


@pytest.mark.parametrize(
    "source",
    [
        "import sqlite3",
        "from sqlite_utils import Database",
        "run.rows(f'select {columns} from {table}')",
        "part = 'left join model_calls c on episode_id = id'",
        "sql = 'UPDATE episodes SET score = 1'",
        "run.db.execute(sql)",
        "run.connection.execute(sql)",
    ],
)
def test_the_check_sees_sql(source):
    assert list(sql_in(source))
