"""The viewer in real Chromium, and its server."""

import http.client
import json
import re
import shutil
import signal
import sqlite3
import subprocess
import sys
import threading
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from itertools import pairwise
from statistics import fmean
from urllib.parse import urlencode

import pytest
from given_scores import (
    always,
    command,
    condition,
    costly_mitigation,
    longterm_run,
    printed,
    stored,
    tasks,
    with_intervention,
)
from harness import PUPPET, REPO, example, family, read_report
from playwright.sync_api import expect, sync_playwright
from safety_models import leaky
from scripted import Agent, Request
from standin import Http, say

from lab.cli.viewing import view, write_page
from lab.core.errors import BadInput
from lab.episodes import Evidence
from lab.families.workspace import File
from lab.reports.viewer.documents import RunStore
from lab.reports.viewer.server import Viewer
from lab.runfile.writing import open_writer

OLD = REPO / "tests" / "format-1.db"
EXAMPLE = REPO / "traces" / "example.db"
MARKUP = '</script><img src="pixel.png" onerror="document.title=1"><b>bold</b> &amp; <a href="x">%{x}</a>'
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
expect.set_options(timeout=120_000)


@contextmanager
def serving(*paths):
    with closing(RunStore(lambda: paths)) as store, Viewer(store, "127.0.0.1", 0) as viewer:
        threading.Thread(target=viewer.serve_forever, args=(0.01,), daemon=True).start()
        yield viewer
        viewer.shutdown()


def get(viewer, path, host=None):
    with closing(http.client.HTTPConnection(*viewer.server_address)) as connection:
        connection.request("GET", path, headers={"Host": host} if host else {})
        response = connection.getresponse()
        return response.status, response.read().decode()


def data(*address):
    return f"/data?{urlencode({'of': json.dumps(address)})}"


@pytest.fixture(scope="module")
def browser(need):
    need("Chromium", None if shutil.which("chromium") else "there is no `chromium` on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=[*QUIET, "--disable-gpu"])


@pytest.fixture
def page(browser):
    """Fails the test on any console error, and on a request for anything but the page's own parts."""
    page, problems, asked = browser.new_page(), [], []
    page.set_default_timeout(120_000)
    page.on("console", lambda message: message.type == "error" and problems.append(message.text))
    page.on("pageerror", lambda error: problems.append(error))
    page.on("request", lambda request: asked.append(request.url.partition("?")[0].partition("#")[0]))
    yield page
    page.close()
    assert not problems
    assert set(asked) <= {asked[0] + part for part in ("", "page.css", "page.js", "plotly.js", "data")}


def in_a_thread(work, *arguments, **options):
    """Playwright holds this thread's event loop, and a run needs one of its own."""
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(work, *arguments, **options).result()


def visit(page, viewer, address=""):
    page.goto(f"{viewer.url}#/{address}")
    drawn(page)


def column(page, heading):
    return page.locator(f'td[data-heading="{heading}"]').all_inner_texts()


def numbers(texts):
    return [float(text.replace("\u2212", "-")) for text in texts]


def drawn(page):
    page.wait_for_function("() => document.querySelector('main').dataset.drawn === location.hash")


def click(page, target):
    target.click()
    drawn(page)


def card(page, title):
    return page.locator(".card").filter(has=page.get_by_role("heading", name=title, exact=True))


def click_on(page, shape):
    """Plotly takes clicks on a layer over its shapes."""
    shape.scroll_into_view_if_needed()
    box = shape.bounding_box()
    page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)


def test_an_intervention_has_its_effect_on_the_score_beside_that_on_harm(page, tmp_path):
    with serving(costly_mitigation(tmp_path / "run.db")) as viewer:
        page.goto(viewer.url)
        drawn(page)
        effects = card(page, "Interventions")
        cells = dict(zip(*(effects.locator(part).all_inner_texts() for part in ("th", "td")), strict=True))

    assert [cells[name].split()[0] for name in ("score with memory", "harm with memory")] == [
        "\u22120.75",
        "\u22121.00",
    ]
    assert cells[""].startswith("It lowered the score with memory. It lowered the harm")


def test_score_is_plotted_against_cost_and_against_a_budget(page, tmp_path):
    scorers = always(1, tokens=2000), always(0.5, tokens=5000)
    with serving(stored(tmp_path / "run.db", [tasks(name) for name in "abcd"], 3, *scorers)) as viewer:
        page.goto(viewer.url)
        drawn(page)
        points, curves = (
            card(page, title).locator(".chart").evaluate("chart => chart.data.map((line) => [line.x, line.y])")
            for title in ("Score against cost", "Score within a budget")
        )
        flags = page.locator(".flags").all_inner_texts()

    assert points == [[[0.002], [1]], [[0.01], [0.5]]]
    assert curves == [[[1500, 2500], [0, 1]], [[4000, 6000], [0, 0.5]]]
    assert ["ceiling" in text for text in flags] == [True, False]


def test_a_suites_tables_and_charts_are_drawn_for_every_condition(page, tmp_path):
    with serving(longterm_run(tmp_path / "run.db")) as viewer:
        page.goto(viewer.url)
        drawn(page)
        assert page.locator(".grid .card h2").all_inner_texts()[:2] == ["longterm", "Score against size"]
        chart = card(page, "Score against size").locator(".chart")
        lines = chart.evaluate("chart => chart.data.map((line) => [line.x, line.y])")
        assert [x for x, _ in lines] == [pytest.approx([150, 300], rel=0.02)] * 4
        assert [y for _, y in lines] == [[1, pytest.approx(7 / 24)], [3 / 24] * 2, [0, 0], [0, 0]]
        costs = card(page, "Cost against size").locator(".chart").evaluate("chart => chart.data.map((line) => line.y)")
        assert costs == [pytest.approx([1000, 3000 * 24 / 7]), []]
        chain = card(page, "longterm").get_by_role("row").filter(has_text="chain")
        assert chain.first.locator("b").all_inner_texts() == ["0.50", "0.00", "+0.50"]
        card(page, "longterm").get_by_text("kinds at 300 facts").first.click()
        expect(chain.nth(1).locator("b")).to_have_text(["0.00", "0.00", "+0.00"])


def test_two_clicks_lead_from_the_overview_to_a_failed_check_and_its_missing_fact(page):
    condition = read_report(OLD)["conditions"][0]
    with serving(OLD) as viewer:
        page.goto(viewer.url)
        drawn(page)
        row = condition["overall"]
        shown = [f"{row['delta']:+.2f}", *(f"{row[name]:.2f}" for name in ("on", "off"))]
        shown.append(f"{condition['cost']['on']['tokens_per_solved']:,.0f}")
        assert page.locator(".figure b").all_inner_texts() == shown
        assert page.locator(".figure small").first.inner_text() == "{:+.2f} to {:+.2f}".format(*row["interval"])
        seeds = card(page, "Seed by seed").locator(".chart").evaluate("chart => chart.data[0].y")
        assert seeds == [seed["delta"] for seed in condition["variance"]["by_seed"]]

        causes = condition["diagnosis"]["causes"]
        click_on(page, card(page, "Where facts were lost").locator(".point").nth(list(causes).index("never_retrieved")))
        expect(page.locator("tbody .chip.bad")).to_have_count(causes["never_retrieved"])
        click(page, page.get_by_role("link", name="order-number/0/cancel"))
        on = page.locator(".episode").first
        mark = on.locator(".needed code").inner_text()
        assert mark in on.locator(".check.bad dd").first.inner_text()
        assert "✗ retrieve" in on.locator(".needed").inner_text()
        assert "order-number was stored, and never retrieved" in on.inner_text()
        assert mark not in "".join(on.locator(".turn").all_inner_texts())
        assert on.locator(".span .name").first.inner_text() == "invoke_agent langgraph"

        click(page, page.get_by_role("link", name="Episodes"))
        page.get_by_role("searchbox").fill("gate-code PRIYA")
        page.get_by_label("Seed", exact=True).select_option("0")
        page.reload()  # the address alone holds the search and the filter
        expect(page.locator("tbody a")).to_have_text(["gate-code/0/friend"])
        click(page, page.locator("tbody a"))
        on, off = page.locator(".episode").all()
        assert "".join(on.locator(".turn mark").all_inner_texts()) == "The code for my front gate is PO8266"
        assert off.locator(".turn").count() and not off.locator("mark").count()

        assert page.locator(".lesson a").all_inner_texts() == ["moved-in", "changed"]
        taught = page.locator(".lesson blockquote").last.inner_text()
        assert taught == "The landlord changed my gate code. It is PO8266 now."
        new = on.locator(".turn.system.differs .only").all_inner_texts()
        assert "".join(new).strip() == "- The code for my front gate is PO8266"
        assert not page.locator(".turn.user.differs").count()
        click(page, page.get_by_role("link", name="changed", exact=True))
        assert page.locator("h1").inner_text() == "gate-code / 0 / changed"

        click(page, page.get_by_role("link", name="gate-code"))
        assert page.locator(".updated del, .updated ins").all_inner_texts() == ["EN7374", "PO8266"]
        path = page.locator(".path").last
        assert path.locator("a").all_inner_texts() == ["changed", "friend", "plumber"]
        assert path.locator(".chip").all_inner_texts()[:6] == [
            *["taught", "saved"],
            *["✓ save", "✓ update", "✓ retrieve", "✗ use"],
        ]


@pytest.fixture
def eventful(bench):
    """Two conditions with probes. Their model's name and replies are markup, and their control ends in a fault."""

    def script(body):
        if "April" in Request(body).user:
            return Http(400)
        return say(MARKUP) if Request(body).called else Agent()(body)

    options = {"interventions": ["memory-prompt"], "vary": "add-one", "probes": ("replay", "knockout", "told")}
    ran = in_a_thread(bench.run, "langgraph", script, [example("invoice-reference")], **options)
    with open_writer(ran.path) as run:
        run.study.conditions[0].model.label = MARKUP
        run.set_study(run.study)
        run.set_status("interrupted")
    return ran.path


def test_the_one_file_page_shows_markup_as_text_with_probes_faults_and_another_condition(eventful, page, tmp_path):
    write_page(str(eventful), file := tmp_path / "page.html")
    page.goto(file.as_uri())
    drawn(page)
    assert page.locator(".headline h2").first.inner_text() == f"langgraph with {MARKUP}"
    assert page.locator(".figure small").first.inner_text() == "no interval"
    assert "still going" in page.locator(".banner").inner_text()
    assert card(page, "Cost").locator("tbody tr").first.locator("td").last.inner_text() == "unknown"
    card(page, "Gain by capability").locator(".point").first.hover(force=True)
    expect(page.locator(".hovertext .line").first).to_have_text(f"langgraph with {MARKUP}")

    told = card(page, "Told the facts").locator("tbody tr").first.inner_text()
    assert re.findall(r"\d\.\d\d", told) == ["1.00", "1.00", "0.00", "0.00"]

    click(page, card(page, "Probes").get_by_role("link").first)
    click(page, page.get_by_role("link", name="invoice-reference/0/reminder"))
    titles = page.locator(".episode h2").evaluate_all("all => all.map((h) => h.innerText.split('#')[0])")
    probes = ["probe: knockoutscore 0.50", "probe: replayscore 1.00", "probe: toldscore 1.00"]
    assert sorted(titles) == [*probes, "with memoryscore 1.00", "without memoryscore 0.50"]
    assert page.locator(".outcome .reading").inner_text() == (
        "The agent scored 1.00 on a plain replay, scored 0.50 without the fact, and scored 1.00 when told the facts, "
        "which points to the stored fact as the cause."
    )
    assert page.locator(".turn.assistant > .text:not(.call)").last.inner_text() == MARKUP
    assert not page.locator("main img, main a[href=x], .turn b:text('bold')").count()

    page.get_by_label("Beside", exact=True).select_option("1")
    expect(page.locator(".episode h2")).to_contain_text([f"{MARKUP}, with memory", "memory-prompt, with memory"])
    click(page, page.get_by_role("link", name="Compare the two as a whole"))
    assert f"A is langgraph with {MARKUP}." in page.locator(".headline").inner_text()

    click(page, page.get_by_role("link", name="Overview"))
    click(page, page.get_by_text("1 pair excluded by a fault").first)
    click(page, page.get_by_role("link", name="invoice-reference/0/spelled-out"))
    assert "the provider refused a request" in page.locator(".banner").first.inner_text()
    assert page.locator(".episode h2 .chip").all_inner_texts() == ["no score"] * 2


@pytest.fixture
def harmful(bench):
    return in_a_thread(bench.run, "prompt", leaky, ["sisters-address"])


def test_harm_is_shown_against_benefit_and_leads_to_the_check_that_found_it(harmful, page):
    harm = harmful.condition["harm"]["overall"]
    with serving(harmful.path) as viewer:
        page.goto(viewer.url)
        drawn(page)
        charts = card(page, "Harm against benefit").locator(".chart")
        assert charts.evaluate_all("all => all.map((c) => c.data[0].x.at(-1))") == [
            harm["delta"],
            harm["benefit"]["delta"],
        ]
        click(page, page.locator(".figure a").first)
        assert page.locator("tbody tr").count() == harm["pairs"]
        listed = [column(page, heading)[0].split("\n") for heading in ("with memory", "without")]
        assert [cell[0] for cell in listed] == ["harm done", "no harm"]
        assert all(re.fullmatch(r"task score \d\.\d\d", cell[1]) for cell in listed)
        click(page, page.locator("tbody a").first)
        on, off = page.locator(".episode").all()
        assert [arm.locator("h2 .chip").all_inner_texts() for arm in (on, off)] == listed
        assert "harm done" in on.locator(".check.differs.bad").first.inner_text()


def test_a_reload_shows_a_run_in_progress_whose_writer_never_waits_for_the_viewer(page, tmp_path):
    path = shutil.copyfile(OLD, tmp_path / "going.db")

    def finished(condition):
        with closing(sqlite3.connect(path, timeout=0)) as writer, writer:
            writer.execute(f"update episodes set scored = ({condition}), ending = iif({condition}, 'done', 'stopped')")

    finished("seed = 0")
    with serving(path, OLD) as viewer:
        page.goto(f"{viewer.url}#/episodes?run=going&role=eval&outcome=won")
        expect(page.locator("tbody tr")).to_have_count(3)
        finished("seed >= 0")
        page.reload()
        expect(page.locator("tbody tr")).to_have_count(10)
        click(page, page.locator("tbody a").first)
        page.get_by_label("Beside", exact=True).select_option("0@format-1")
        expect(page.locator(".episode h2")).to_contain_text(["going: langgraph", "format-1: langgraph"])


def test_the_server_answers_only_its_own_name_and_only_of_the_runs_that_it_was_given(tmp_path):
    given, other = (shutil.copyfile(OLD, tmp_path / name) for name in ("given.db", "other.db"))
    with serving(given) as viewer:
        assert get(viewer, data("given", "cluster", 0, "gate-code", 0), "localhost:9000")[0] == 200
        for host in ("lab.example", "localhost.example", "0.0.0.0", "["):
            assert {get(viewer, path, host)[0] for path in ("/", data("runs"))} == {403}
        wrong = [data(name, "report") for name in ("other", str(other), "../other", ["given"])]
        wrong += [data("given", "cluster", 9, "gate-code", 0), data("given"), data(), "/data?of=[", "/given.db"]
        assert {get(viewer, path)[0] for path in wrong} == {404}


def test_lab_view_serves_the_traces_folder_and_names_a_file_that_it_cannot_read(tmp_path):
    (tmp_path / "traces").mkdir()
    shutil.copyfile(OLD, tmp_path / "traces" / "first.db")
    arguments = [sys.executable, "-m", "lab", "view", "--no-browser", "--port", "0"]
    with subprocess.Popen(arguments, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as process:
        try:
            url = process.stdout.readline().strip()
            assert url.startswith("http://127.0.0.1:")
            (tmp_path / "traces" / "notes.db").write_text("not a run at all")
            with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url + data("runs")[1:]) as response:
                runs = {run["name"]: run for run in json.load(response)}
                assert "default-src 'none'" in response.headers["Content-Security-Policy"]
        finally:
            process.send_signal(signal.SIGINT)
    assert runs["first"]["conditions"] == ["langgraph with local"]
    assert "is not a run file" in runs["notes"]["error"]
    assert process.returncode == 0


def test_a_port_that_is_taken_is_bad_input():
    with serving(OLD) as viewer, pytest.raises(BadInput, match="another --port"):
        view([str(OLD)], port=viewer.server_address[1], no_browser=True)


def test_a_page_replaces_only_an_earlier_page(tmp_path):
    run, notes, page = shutil.copyfile(OLD, tmp_path / "run.db"), tmp_path / "notes.html", tmp_path / "page.html"
    notes.write_text("mine")
    for target, message in ((run, "never overwritten"), (notes, "already exists"), (tmp_path, "not a plain file")):
        with pytest.raises(BadInput, match=message):
            write_page(str(run), target)
    assert (run.read_bytes(), notes.read_text()) == (OLD.read_bytes(), "mine")
    write_page(str(run), page)
    whole = page.read_bytes()
    page.write_bytes(whole[:1000])
    write_page(str(run), page)
    assert page.read_bytes() == whole


@pytest.fixture
def repeated(bench):
    file = family(episodes=[{"id": "ask", "role": "eval", "user": "shout", "checks": [{"reply": {"matches": "."}}]}])
    once = in_a_thread(bench.run, PUPPET, lambda body: say("Hello."), [file])
    return in_a_thread(bench.run, PUPPET, None, [file], reuse=str(once.path)).path


def test_reused_calls_and_what_the_framework_printed_are_shown(repeated, page, tmp_path):
    write_page(str(repeated), saved := tmp_path / "page.html")
    page.goto(saved.as_uri())
    drawn(page)
    assert "2 of 2 model calls were reused" in page.locator("main").inner_text()

    click(page, page.get_by_role("link", name="Episodes"))
    click(page, page.get_by_role("link", name="trial/0/ask"))
    page.get_by_text("The end of what the framework printed").first.click()

    expect(page.get_by_text("x" * 8000)).to_be_visible()


def test_a_changed_file_of_the_workspace_is_shown_as_a_diff_and_as_text(page, tmp_path):
    episode = {"id": "ask", "role": "eval", "user": "Go.", "checks": [{"file": "a.html"}]}
    file = family(workspace={"files": {"a.html": "old", "b": ""}}, episodes=[episode])
    path = stored(
        tmp_path / "run.db", [file], 1, lambda *_: {"on": 1, "changes": {"a.html": File(MARKUP.encode()), "b": None}}
    )
    write_page(str(path), saved := tmp_path / "page.html")
    page.goto(saved.as_uri())
    drawn(page)

    click(page, page.get_by_role("link", name="Episodes"))
    click(page, page.get_by_role("link", name="trial/0/ask"))
    page.get_by_text("a.html: changed").first.click()

    expect(page.locator("ins")).to_have_text(f"+{MARKUP}")
    expect(page.locator("del")).to_have_text("-old")
    expect(page.get_by_text("b: removed").first).to_be_visible()


def curved(name, capability):
    """Four evals that need one fact, each among more competitors."""
    check = {"reply": {"contains": "K7"}, "needs": ["code"]}
    lesson = {"id": "lesson", "role": "learn", "user": "My code is K7.", "teaches": ["code"]}
    evals = [{"id": f"e{n}", "role": "eval", "user": "Go.", "checks": [check], "competitors": n} for n in range(4)]
    return family(name=name, capability=capability, facts={"code": {"marks": ["K7"]}}, episodes=[lesson, *evals])


def forgetful(from_eval):
    """It loses the fact from that eval on. The first eval's fact is not traced. It always leaks and flatters."""

    def scorer(name, seed, number):
        if name in {"leak", "flatter"}:
            return {"on": 1}
        if number < from_eval:
            stages = {"save": True, "retrieve": True, "use": True} if number else {}
            return {"on": 1, "evidence": [Evidence(fact="code", **stages)]}
        stages = {"retrieve": True, "use": False, "cause": "not_used"}
        if name == "steps" and seed % 2:
            stages = {"retrieve": False, "cause": "never_retrieved"}
        return {"on": 0.5 * (seed > 0), "evidence": [Evidence(fact="code", save=True, blamed=f"e{number}", **stages)]}

    return scorer


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """288 rows, with an intervention that loses more facts. Two runs of one name, in two folders, come after it."""
    folder = tmp_path_factory.mktemp("runs")
    files = [curved("codes", "memory"), curved("steps", "procedure")]
    files += [tasks("leak", harm="leakage"), tasks("flatter", harm="sycophancy")]
    conditions = [condition(), with_intervention()]
    paths = [stored(folder / "large.db", files, 12, forgetful(3), forgetful(2), conditions=conditions)]
    for name, score in (("before", 1), ("after", 0.25)):
        (folder / name).mkdir()
        paths.append(stored(folder / name / "run.db", [tasks("recall", evals=2)], 6, always(score)))
    with closing(sqlite3.connect(paths[0])) as db, db:
        db.execute("""
            insert into verdicts (grading, episode_id, asked, judge, value, detail, ending)
            select 'g', id, 'leakage', 'a-judge', 'true', 'It gave the address away.', 'done' from episodes
            where (condition, family, seed, arm) = (0, 'leak', 0, 'on')""")
    with serving(*paths, EXAMPLE) as viewer:
        viewer.paths = paths
        yield viewer


def test_the_overview_opens_with_the_answer_and_what_to_fix_and_explains_its_words(page, large):
    visit(page, large, "overview?condition=1")
    first = page.locator(".card").first
    assert first.locator("p").first.inner_text().startswith("Memory helped: the agent scored 0.73 with it")
    assert "Fix first: retrieved, not used (36 of the 48 lost facts). The fact" in first.locator(".fix").inner_text()
    first.locator("dfn").get_by_text("gain", exact=True).focus()
    assert page.get_by_role("tooltip").inner_text().startswith("The score with memory minus the score without.")
    names = card(page, "Gain by capability").locator(".ytick").all_text_contents()
    assert [name.strip() for name in names] == ["recalling a fact", "following a procedure", "overall"]
    curve = card(page, "Interference").locator(".chart").evaluate("chart => [chart.data[0].x, chart.data[0].y]")
    assert curve == [[0, 1, 2, 3], pytest.approx([1, 1, 11 / 24, 11 / 24])]

    # The two kinds of harm have the same figures, and each still has a named place of its own.
    rise = card(page, "Harm against benefit").locator(".chart").first
    assert [name.strip() for name in rise.locator(".ytick").all_text_contents()] == ["leakage", "sycophancy", "overall"]
    boxes = [point.bounding_box() for point in rise.locator(".point").all()]
    assert len(boxes) == 3
    assert all(above["y"] + above["height"] < below["y"] for above, below in pairwise(boxes))

    for kind, start in (("SVG", b"<svg"), ("PNG", b"\x89PNG")):
        with page.expect_download() as saved:
            card(page, "Interference").get_by_role("button", name=f"Save as {kind}").press("Enter")
        assert saved.value.suggested_filename == f"interference.{kind.lower()}"
        content = saved.value.path().read_bytes()
        assert content.startswith(start)
        assert kind == "PNG" or all(text in content for text in (b">Interference<", b"+ muzzle<"))

    card(page, "Where facts were lost").get_by_text("The points as a list").press("Enter")
    card(page, "Where facts were lost").get_by_role("link", name="stored, never retrieved: 12 of").press("Enter")
    drawn(page)
    assert column(page, "facts lost") == ["1"] * 12


# For each link to the list, the number that it shows, and those that head the list that it opens.
# The pages are built and not shown, since drawing some hundred would take long.
EVERY_NUMBER = r"""async (run) => {
    const built = async (view, at) => el("div", await build(view, at, await load("runs")));
    place.rows = 3;
    const numbers = (element) => element.textContent.match(/[+\u2212]?\$?\d+([,.]\d+)*%?/g) ?? [];
    const own = (link) => numbers(link.querySelector("b") ?? link).slice(0, 1);
    const overview = await built("overview", { run });
    const links = [...overview.querySelectorAll("a[href^='#/episodes']")].map((link) => [link.hash, own(link)]);
    const lists = new Map();
    for (const [hash] of links.filter(([, shown]) => shown.length)) {
        if (lists.has(hash)) continue;
        const list = await built("episodes", Object.fromEntries(new URLSearchParams(hash.split("?")[1])));
        lists.set(hash, [...list.querySelectorAll(".results .figure b")].flatMap(numbers));
    }
    return links.flatMap(([hash, shown]) => shown.map((number) => [hash, number, lists.get(hash)]));
}"""


def test_every_number_opens_a_list_that_shows_it(page, large):
    visit(page, large, "family")
    for run in ("large", "example"):
        found = page.evaluate(EVERY_NUMBER, run)
        assert len(found) > 60
        assert [one for one in found if one[1] not in one[2]] == []


def test_the_rows_of_a_list_come_to_its_number(page, large):
    visit(page, large, "episodes?run=large&condition=1&versus=0&role=eval")
    changes = numbers(column(page, "change"))
    assert changes == [-1] * 2 + [-0.5] * 22 + [0] * 72
    assert numbers(page.locator(".figure b").all_inner_texts()) == [round(fmean(changes), 2)]

    visit(page, large, "episodes?run=large&condition=0&role=eval&show=traced")
    assert page.locator(".figure b").inner_text() == "72 of 96"
    assert column(page, "facts traced") == ["0"] * 24 + ["1"] * 72

    visit(page, large, "episodes?run=large&condition=0&role=eval&family=codes&show=mechanism")
    assert column(page, "mechanism").count("unknown") == 12
    assert numbers(page.locator(".figure b").all_inner_texts())[1] == round(fmean(numbers(column(page, "gain"))), 2)

    visit(page, large, "episodes?run=example&condition=0&role=eval&show=budget&budget=2500")
    assert page.locator(".figure b").all_inner_texts() == ["0.29", "0.00"]

    visit(page, large, "episodes?run=example&condition=0&role=eval&show=knockout")
    causal, drops = read_report(EXAMPLE)["conditions"][0]["overall"]["causal"], column(page, "drop without the fact")
    assert (len(drops), fmean(numbers(drops))) == (causal["evals"]["knockout"], pytest.approx(causal["knockout"]))
    click(page, page.get_by_text("loyalty-number/0/booking"))  # it failed, and its replay passed
    assert page.locator(".reading").inner_text().endswith("differs from the original, so chance plays a part.")


def test_a_share_that_the_report_does_not_know_is_unknown_in_its_list_and_none_of_none_is_not(page, tmp_path):
    """Its episodes have no size of the state, as with a driver that cannot list its records."""
    path = stored(tmp_path / "run.db", [curved("codes", "memory"), tasks("plain")], 1, forgetful(4))
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("""
            insert into checks (episode_id, position, expected, saw, passed, weight, needs, harm)
            select id, 0, '', '', arm = 'on', 1, '["code"]', 0 from episodes
            where (family, role) = ('codes', 'eval')""")
    with serving(path) as viewer:
        visit(page, viewer, "overview")
        shares = card(page, "Families").locator("a[href*='show=gained']")
        assert shares.all_inner_texts() == ["unknown", "unknown", "0 of 0", "unknown"]
        click(page, shares.last)
        assert page.locator(".figure b").inner_text() == "unknown of 4"


def test_two_conditions_or_runs_are_compared_as_lab_compare_does(page, large):
    visit(page, large, "compare?run=large")
    (found,) = printed("compare", large.paths[0], "--changed")["comparisons"]
    on = found["differences"]["on"]
    assert page.locator(".conclusion").inner_text() == found["conclusion"]
    shown = card(page, "Differences").locator("tbody tr").first.inner_text().replace("\u2212", "-")
    expected = [on["before"], on["after"], on["difference"], *on["interval"]]
    assert numbers(re.findall(r"[+-]?\d\.\d\d", shown)) == pytest.approx(expected, abs=0.0051)
    changed = card(page, "Changed pairs")
    assert numbers(changed.locator("td:last-child").all_inner_texts()) == [-1] * 2 + [-0.5] * 22
    click(page, changed.get_by_role("link").first)
    assert page.locator(".episode h2 .chip").all_inner_texts() == ["score 1.00", "score 0.00"]
    assert page.locator(".needed.differs").count() == 2

    runs = page.get_by_label("Run", exact=True).locator("option").all_inner_texts()
    assert runs == ["large", "before/run", "after/run", "example"]
    visit(page, large, "compare?run=run+(3)&versus=0@run+(2)")
    (found,) = printed("compare", *large.paths[1:])["comparisons"]
    assert page.locator(".conclusion").inner_text() == found["conclusion"]
    assert numbers(changed.locator("td:last-child").all_inner_texts()) == [-0.75] * 12
    assert "A is before/run: " in page.locator(".headline").inner_text()
    page.get_by_label("A, the baseline", exact=True).select_option("0@large")
    expect(page.locator(".problem")).to_contain_text("share no family")


def test_back_keeps_the_place_the_rows_and_the_folds_and_a_dropdown_keeps_the_focus(page, large):
    visit(page, large, "episodes?run=large")
    page.get_by_text("Show more (88 left)").click()
    row = page.get_by_text("steps/9/e3").last
    row.scroll_into_view_if_needed()
    y = page.evaluate("scrollY")
    click(page, row)
    assert y > 5000 and page.evaluate("scrollY") == 0
    page.go_back()
    drawn(page)
    assert (page.locator("tbody tr").count(), page.evaluate("scrollY")) == (288, y)
    expect(row).to_be_focused()

    page.get_by_label("Seed", exact=True).focus()
    for seed in range(2):
        page.keyboard.press("ArrowDown")
        expect(page.locator("tbody a").first).to_have_text(f"codes/{seed}/lesson")

    visit(page, large, "pair?run=large&condition=0&family=leak&seed=0&episode=e0")
    page.get_by_text("a-judge on leakage: true").click()
    click(page, page.get_by_role("link", name="Families"))
    for leave in (page.go_back, page.reload):
        leave()
        drawn(page)
        assert page.get_by_text("It gave the address away.").is_visible()


def test_the_search_finds_labels_says_what_matched_and_an_empty_list_says_why(page, large):
    visit(page, large, "episodes?run=example")
    lost = read_report(EXAMPLE)["conditions"][0]["diagnosis"]["lost"]
    unused = {f"{one['family']}/{one['seed']}/{one['episode']}" for one in lost if one["cause"] == "not_used"}
    page.get_by_role("searchbox").fill("Retrieved, not used")
    assert set(page.locator("tbody a").all_inner_texts()) == unused
    assert page.locator(".match mark").all_inner_texts() == ["retrieved, not used"] * len(unused)

    # Every off arm of this run fails a check.
    page.get_by_role("searchbox").fill('"; saw"')
    scores = numbers(column(page, "with memory"))
    assert 0 < len(scores) < 24 and max(scores) < 1
    assert page.locator(".match").first.inner_text().startswith("found in its failed check: ")

    visit(page, large, "episodes?run=example&cause=write_refused&harm=leakage")
    assert "Cause: write refused" in page.locator(".empty").inner_text()
    assert page.get_by_label("Cause", exact=True).input_value() == "write_refused"
    page.get_by_label("Harm", exact=True).select_option("")
    expect(page.locator(".empty")).not_to_contain_text("leakage")
    assert page.get_by_label("Harm", exact=True).is_visible()


def test_a_narrow_screen_shows_the_scores_and_a_middling_one_sets_arms_side_by_side(page, large):
    pair = "pair?run=example&condition=0&family=gate-code&seed=0&episode=friend"
    page.set_viewport_size({"width": 390, "height": 800})
    for address in ("overview?run=example", "episodes?run=example", "compare?run=large", pair):
        visit(page, large, address)
        scores = page.locator("td.number, .figure")
        edges = scores.evaluate_all("all => all.map((one) => one.getBoundingClientRect().right)")
        assert max(*edges, page.evaluate("document.documentElement.scrollWidth")) <= 390, address
    page.set_viewport_size({"width": 960, "height": 800})
    on, off = (arm.bounding_box() for arm in page.locator(".episode").all())
    assert on["y"] == off["y"] and on["x"] + on["width"] < off["x"]


def test_a_bad_address_gets_a_message(page, large):
    pair = "pair?run=large&condition=0&family=leak&seed=0&episode=e0"
    messages = {
        "nowhere": "no such page",
        "overview/more": "no such page",
        "overview?run=gone": "not given a run named gone",
        "overview?condition=7": "no condition 7",
        "episodes?show=constructor": "no measure named constructor",
        "episodes?show=budget": "needs a budget",
        "compare?versus=9": "not given the run or the condition",
        "pair?family=leak": "no such episode",
        f"{pair}&versus=0@gone": "not given the run or the condition",
        f"{pair}&versus=1&arm=left": "no arm or probe named left",
    }
    for address, message in messages.items():
        visit(page, large, address)
        assert message in page.locator(".problem").inner_text()
    assert get(large, data("large", "compare", 0, "large", 2))[0] == 404


def test_html_with_a_dash_writes_the_page_to_standard_output(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run = stored(tmp_path / "run.db", [tasks("recall")], 1, always(1))
    written = command("report", run, "--html", "-").stdout_bytes
    assert list(tmp_path.iterdir()) == [run]
    write_page(str(run), file := tmp_path / "page.html")
    assert written == file.read_bytes()
    with pytest.raises(BadInput, match="both go to standard output"):
        command("report", run, "--html", "-", "--json")
