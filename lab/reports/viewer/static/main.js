// Shows the page that the address names.

const PAGES = new Map([["overview", overviewPage], ["episodes", episodesPage], ["compare", comparePage], ["family", familyPage], ["pair", pairPage]]);
const page = document.getElementById("page");
let latest = 0;

function topBar(view, at, runs) {
  const run = runs.find((found) => found.name === at.run);
  const tab = (name, text) => withProperties(link(name, { run: run?.name }, text), { className: name === view ? "current" : "" });
  const names = runs.map((one) => [one.name, one.label]);
  const which = runs.length > 1 ? choice("Run", names, at.run, (name) => go("overview", { run: name })) : el("span.run", run?.label);
  const tabs = [tab("overview", "Overview"), tab("episodes", "Episodes"), tab("family", "Families"), everyCondition(runs).length > 1 && tab("compare", "Compare")];
  return [el("b.brand", "the lab"), el("nav", tabs), which];
}

async function build(view, at, runs) {
  const run = runs.find((found) => found.name === at.run);
  if (!run) throw new Error(runs.length ? `The viewer was not given a run named ${at.run}.` : "There is no run in traces/ yet. `lab ablate` makes one.");
  if (run.error) throw new Error(run.error);
  if (!PAGES.has(view)) throw new Error("There is no such page.");
  if (at.condition && !run.conditions.some((_, index) => String(index) === at.condition)) throw new Error(`This run has no condition ${at.condition}.`);
  // The newest run changes, so an address that is copied must name its own.
  if (!location.hash) history.replaceState(history.state, "", address(view, at));
  return [await PAGES.get(view)(at, run, runs), glossary()];
}

const problem = (error, run) => el("p.banner.problem", error.message, " ", link("overview", { run: run?.name }, "Go to the overview."));
const dropdownInUse = () => document.activeElement.matches("select") && document.activeElement.ariaLabel;

async function showPage() {
  const mine = ++latest;
  const [, view, query = ""] = /^#?\/?$/.test(location.hash) ? ["", "overview"] : (location.hash.match(/^#\/(\w+)\/?(?:\?(.*))?$/s) ?? []);
  const at = Object.fromEntries([...new URLSearchParams(query)].filter(([, value]) => value));
  const left = entryShown;
  leavePlace(page);
  // A dropdown changes what a page shows, and leaves the reader where they are.
  const stayed = dropdownInUse() && view === page.dataset.view && placeOf(left);
  place = placeOf(entry()) ?? (stayed ? { ...stayed, rows: PAGE_ROWS } : newPlace());
  page.setAttribute("aria-busy", "true");
  let [runs, content] = [[], null];
  try {
    runs = await load("runs");
    at.run ??= (runs.find((run) => !run.error) ?? runs[0])?.name;
    content = await build(view, at, runs);
  } catch (error) {
    content = problem(error, runs.find((run) => run.name === at.run && !run.error));
  }
  if (mine !== latest) return;
  const dropdown = dropdownInUse();
  for (const old of page.querySelectorAll(".js-plotly-plot")) Plotly.purge(old);
  explain(null);
  document.getElementById("top").replaceChildren(...topBar(view, at, runs));
  page.replaceChildren(...present([content]));
  page.dataset.view = view;
  page.setAttribute("aria-busy", "false");
  document.title = present([at.family, runs.find((run) => run.name === at.run)?.label, "the lab"]).join(" · ");
  returnToPlace(page);
  [...document.querySelectorAll("select")].find((select) => select.ariaLabel === dropdown)?.focus({ preventScroll: true });
  await drawCharts();
  if (mine === latest) page.dataset.drawn = location.hash;
}

addEventListener("hashchange", showPage);
addEventListener("pagehide", () => leavePlace(page));
addEventListener("pageshow", (event) => event.persisted && (entryShown = entry()));
showPage();
