"""Reading family files as people save and type them."""

import codecs
import json
import sqlite3
from contextlib import closing
from pathlib import Path

import jsonschema
import pytest
import yaml
from harness import REPO, example, family, here
from hypothesis import given
from hypothesis import strategies as st

from lab.core.errors import BadInput
from lab.core.yamlfile import Document
from lab.families import values
from lab.families.editor_schema import editor_schema
from lab.families.files import FamilyFile, files_in, load
from lab.families.schema import Value

TEXT = Path(example("invoice-reference")).read_text("utf-8").replace("Norwood", "Nørwood")


def saved(tmp_path, content, name="family.yaml"):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return load([str(tmp_path)])[0]


@pytest.mark.parametrize(
    "content",
    [
        codecs.BOM_UTF8 + TEXT.encode(),
        TEXT.replace("\n", "\r\n"),
        TEXT.replace("\n", "\r"),
        TEXT.replace("\n", "\r\n").encode("utf-16"),
        TEXT.encode("utf-16-le"),
        TEXT.encode("utf-16-be"),
        TEXT.replace("role: eval", "Role: Eval").replace("capability: memory", "CAPABILITY: Memory"),
        f"# A comment\n---\n{TEXT}\n\n---\n",
        TEXT.replace("teaches: [billing-ref]", "teaches: billing-ref").rstrip(),
        TEXT.replace("\n", "  \n"),
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(tmp_path, content):
    (tmp_path / "._family.yaml").write_bytes(b"\0\5\26\7")

    assert saved(tmp_path, content, "Family.YML").scenes(1) == family(TEXT).scenes(1)


@pytest.mark.parametrize("typed", ["no", "007", "1.10", "2026-03-02", "12:30", "0x1F", "1e3", "True", "1_000"])
def test_a_scalar_stays_the_text_that_was_typed(typed):
    file = family(
        TEXT.replace("[Nørwood, Altamira, Kestrel]", f"[{typed}]").replace("accounts@example.com}", f"{typed}}}")
    )

    assert file.draw(0)["client"] == typed
    assert file.scenes(0)[1].episode.checks[0].where["to"].equals == typed


@pytest.mark.parametrize(
    ("old", "new", "line", "told"),
    [
        ("role: eval", "rol: eval", 25, "Did you mean 'role'"),
        ("role: eval", "role: evl", 25, "Did you mean 'eval'"),
        ("distance: near", "role: eval", 26, "repeated (first on line 25)"),
        ("distance: near", "Role: eval", 26, "given twice"),
        ("    role: eval", "\trole: eval", 25, "tab"),
        ("at {{ client }}", "at {{ clinet }}", 27, "Did you mean 'client'"),
        ("at {{ client }}", "at {{ client", 27, "never closed"),
        ("at {{ client }}", "at {{ client.__class__ }}", 27, "unknown value"),
        ("at {{ client }}", "at {{ 7 * 7 }}", 27, "unknown value"),
        ('["{{ ref }}"]', "[{{ ref }}]", 11, "must be in quotes"),
        ("needs: billing-ref", "needs: biling-ref", 33, "Did you mean 'billing-ref'"),
        (
            "      - call: send_email\n        where: {body",
            "      - call: send_mail\n        where: {body",
            31,
            "'send_email'",
        ),
        ("{body: {contains", "{bdy: {contains", 32, "Did you mean 'body'"),
        ("{body: {contains", "{body: {contain", 32, "Did you mean 'contains'"),
        ('{body: {contains: "{{ ref }}"', '{body: {matches: "("', 32, "not a regular expression"),
        ('{body: {contains: "{{ ref }}"', '{body: {contains: " "', 32, "blank"),
        ("distance: near", "now: 03/02/2026", 26, "year-month-day"),
        ("id: spelled-out", "id: reminder", 38, "two episodes"),
        ("Send an email.", r'"\U99999999"', 15, "not a valid character"),
        ("Send an email.", r'"\ud83d"', 15, "not a valid character"),
        ('{body: {contains: "{{ ref }}"', '{body: {matches: "a{99999999999}"', 32, "not a regular expression"),
        ("Send an email.", 'Send.\n    returns: {"{{ ref }}": a}', 16, "a key cannot"),
        ("name: invoice", "name:\xa0invoice", 2, "no-break space"),
        ("format: 1", "```yaml\nformat: 1", 1, "Markdown fence"),
        ('{pattern: "??-####"}', "\n    pattern: REF ####", 8, "in quotes"),
        ("format: 1", "format: 2", 1, "upgrade the lab"),
        ("name: invoice-reference", "name: !!python/object/apply:os.getcwd []", 2, "not supported"),
        ("capability: memory\n", "", 1, "`capability` is missing"),
        ("Send an email.", "Send: an email.", 15, "in quotes"),
        ('{pattern: "??-####"}', "{choice: [Kestrel]}\n  a: {choice: [Kestrel]}", 8, "more options"),
    ],
)
def test_a_mistake_is_named_by_file_line_and_fix(tmp_path, old, new, line, told):
    assert old in TEXT

    with pytest.raises(BadInput) as raised:
        saved(tmp_path, TEXT.replace(old, new, 1))

    assert f"family.yaml:{line}: " in str(raised.value)
    assert told in str(raised.value)


@pytest.mark.parametrize(
    ("content", "told"),
    [
        ("a: " + "[" * 100_000, "nested more than"),
        ("a0: &a0 [x]\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}]\n" for i in range(40)), "nested more than"),
        ("a0: &a0 [x]\n" + "".join(f"a{i + 1}: &a{i + 1} [{f'*a{i}, ' * 9}]\n" for i in range(12)), "aliases expand"),
        ("a: &a [*a]", "unknown alias"),
        ("# " + "x" * 300_000, "larger than"),
        (TEXT.encode("cp1252"), ":8: is not UTF-8"),
        (TEXT + "---\n" + TEXT, "second document"),
        ("# nothing\n", "empty"),
        ("- a list", "mapping"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "bytes",
)
def test_what_is_past_a_limit_or_no_family_is_refused(tmp_path, content, told):
    with pytest.raises(BadInput, match=told):
        saved(tmp_path, content)


@given(st.integers(0, len(TEXT)), st.integers(0, 12), st.text("{}[]:,-#&*!|>'\"\n\t ~?a1", max_size=4))
def test_any_slip_of_the_keyboard_loads_or_is_explained(at, cut, typed):
    try:
        file = family(TEXT[:at] + typed + TEXT[at + cut :])
    except BadInput as error:
        assert str(error).startswith("trial.yaml:")
    else:
        assert file.scenes(1)


texts = st.text(st.characters(codec="utf-8", exclude_categories=["Cc", "Cf", "Cn", "Zl", "Zp"]), max_size=8)


@given(
    st.recursive(
        texts, lambda inner: st.lists(inner) | st.dictionaries(texts.filter("<<".__ne__), inner), max_leaves=12
    )
)
def test_written_data_reads_back_the_same(data):
    assert Document.parse(yaml.safe_dump(data, default_style='"'), "data").data == data


@given(st.integers(0, 10**6))
def test_values_are_distinct_and_depend_on_family_and_seed_alone(seed):
    three = Value(choice=["a", "b", "c"])
    wanted = {"x": three, "y": three, "z": Value(choice=["a"]), "code": Value(pattern=r"\#??-######")}

    drawn = values.draw("one", wanted, seed)

    assert {drawn["x"], drawn["y"], drawn["z"]} == {"a", "b", "c"}
    assert drawn == values.draw("one", wanted, seed)
    assert drawn["code"] not in {values.draw("one", wanted, seed + 1)["code"], values.draw("two", wanted, seed)["code"]}
    assert (drawn["code"][0], drawn["code"][1:3].isupper(), drawn["code"][4:].isdigit()) == ("#", True, True)


def test_an_emoji_escaped_as_json_does_it_is_one_character():
    assert Document.parse(json.dumps(["\N{GRINNING FACE}"]), "data").data == ["\N{GRINNING FACE}"]


def test_the_draw_never_changes():
    # A stored run is resumed from its seeds, so another draw would corrupt it.
    assert load([example("invoice-reference")])[0].draw(0) == {"ref": "FC-5031", "client": "Norwood"}


def test_an_episode_changes_a_tool_key_by_key():
    told, asked = load([example("repair-case")])[0].scenes(0)

    assert asked.tools["report_fault"].parameters == told.tools["report_fault"].parameters != {}
    assert asked.tools["report_fault"].returns["case"] == asked.drawn["second_case"]
    assert (asked.now - told.now).days == 1


def test_two_different_families_cannot_share_a_name(tmp_path):
    (tmp_path / "other.yaml").write_text(TEXT.replace("March", "May"), "utf-8")

    with pytest.raises(BadInput, match="another family called"):
        saved(tmp_path, TEXT)


def test_the_editors_schema_is_current_and_accepts_every_shipped_family():
    assert json.loads((REPO / "docs" / "family.schema.json").read_text()) == editor_schema(), "run: make schema"
    validator = jsonschema.Draft202012Validator(editor_schema())

    for path in files_in(REPO / "scenarios") + files_in(REPO / "tests" / "examples"):
        validator.validate(json.loads(json.dumps(yaml.safe_load(path.read_text("utf-8")), default=str)))
    assert not validator.is_valid(yaml.safe_load(TEXT.replace("role:", "rol:")))


def test_a_new_family_is_sound_and_overwrites_nothing(tmp_path):
    assert here("new", "007", cwd=tmp_path).returncode == 0
    assert here("check", "007.yaml", cwd=tmp_path).returncode == 0
    (tmp_path / "007.yaml").write_text("mine")

    assert here("new", "007", cwd=tmp_path).returncode == 2
    assert here("new", "two words", cwd=tmp_path).returncode == 2
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"007.yaml": "mine"}


@pytest.mark.parametrize("run", ["format-1.db", "format-2.db"])
def test_keys_that_were_added_later_move_no_stored_hash(run):
    with closing(sqlite3.connect(f"file:{REPO / 'tests' / run}?immutable=1", uri=True)) as connection:
        stored = connection.execute("select source, hash from families").fetchall()
    assert stored
    for source, then in stored:
        assert FamilyFile.load(Document.parse(source, run)).hash == then
