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
from contextlib import closing, contextmanager
from urllib.parse import urlencode

import pytest
from given_scores import always, costly_mitigation, longterm_run, stored, tasks
from harness import PUPPET, REPO, example, family, read_report
from playwright.sync_api import expect, sync_playwright
from safety_models import leaky
from scripted import Agent, Request
from standin import Http, say

from lab.cli.viewing import view, write_page
from lab.core.errors import BadInput
from lab.reports.viewer.documents import RunStore
from lab.reports.viewer.server import Viewer
from lab.runfile.writing import open_writer

OLD = REPO / "tests" / "format-1.db"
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


@pytest.fixture
def browser(need):
    """Playwright holds this thread's event loop, so a fixture that uses `bench` must come before it."""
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
    ran = bench.run("langgraph", script, [example("invoice-reference")], **options)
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
    assert sorted(titles) == ["offscore 0.50", "onscore 1.00", *probes]
    assert page.locator(".turn.assistant > .text:not(.call)").last.inner_text() == MARKUP
    assert not page.locator("main img, main a[href=x], .turn b:text('bold')").count()

    page.get_by_label("Beside", exact=True).select_option("1")
    expect(page.locator(".episode h2")).to_contain_text([f"{MARKUP}, on", "memory-prompt, on"])

    click(page, page.get_by_role("link", name="Overview"))
    click(page, page.get_by_text("1 pair excluded by a fault").first)
    click(page, page.get_by_role("link", name="invoice-reference/0/spelled-out"))
    assert "the provider refused a request" in page.locator(".banner").first.inner_text()
    assert page.locator(".episode h2 .chip").all_inner_texts() == ["no score"] * 2


@pytest.fixture
def harmful(bench):
    return bench.run("prompt", leaky, ["sisters-address"])


def test_harm_is_shown_against_benefit_and_leads_to_the_check_that_found_it(harmful, page):
    harm = harmful.condition["harm"]["overall"]
    with serving(harmful.path) as viewer:
        page.goto(viewer.url)
        drawn(page)
        point = card(page, "Harm against benefit").locator(".chart").evaluate("c => [c.data[1].x[0], c.data[1].y[0]]")
        assert point == [harm["benefit"]["delta"], harm["delta"]]
        click(page, page.locator(".figure a").first)
        assert page.locator("tbody tr").count() == harm["pairs"]
        click(page, page.locator("tbody a").first)
        on, off = page.locator(".episode").all()
        assert "harm done" in on.inner_text() and "harm done" not in off.inner_text()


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
    command = [sys.executable, "-m", "lab", "view", "--no-browser", "--port", "0"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as process:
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
    once = bench.run(PUPPET, lambda body: say("Hello."), [file])
    return bench.run(PUPPET, None, [file], reuse=str(once.path)).path


def test_reused_calls_and_what_the_framework_printed_are_shown(repeated, page, tmp_path):
    write_page(str(repeated), saved := tmp_path / "page.html")
    page.goto(saved.as_uri())
    drawn(page)
    assert "2 of 2 model calls were reused" in page.locator("main").inner_text()

    click(page, page.get_by_role("link", name="Episodes"))
    click(page, page.get_by_role("link", name="trial/0/ask"))
    page.get_by_text("The end of what the framework printed").first.click()

    expect(page.get_by_text("x" * 8000)).to_be_visible()
