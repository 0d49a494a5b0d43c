// Shows the page that the address names.

const PAGES = new Map([["overview", overviewPage], ["episodes", episodesPage], ["family", familyPage], ["pair", pairPage]]);
let latest = 0;

function topBar(view, at, runs) {
  const tab = (name, text) => withProperties(link(name, { run: at.run }, text), { className: name === view ? "current" : "" });
  const names = runs.map((run) => [run.name, run.name]);
  const which = runs.length > 1 ? choice("Run", names, at.run, (run) => go("overview", { run })) : el("span.run", at.run);
  return [el("b.brand", "the lab"), el("nav", tab("overview", "Overview"), tab("episodes", "Episodes"), tab("family", "Families")), which];
}

async function build(view, at) {
  const runs = await load("runs");
  at.run ??= (runs.find((run) => !run.error) ?? runs[0])?.name;
  document.getElementById("top").replaceChildren(...topBar(view, at, runs));
  const run = runs.find((found) => found.name === at.run);
  if (!run) throw new Error(runs.length ? "The viewer was not given that run." : "There is no run in traces/ yet. `lab ablate` makes one.");
  if (run.error) throw new Error(run.error);
  if (!PAGES.has(view)) throw new Error("There is no such page.");
  // The newest run changes, so an address that is copied must name its own.
  if (!location.hash) history.replaceState(null, "", address(view, at));
  return PAGES.get(view)(at, run, runs);
}

async function showPage() {
  const [mine, page] = [++latest, document.getElementById("page")];
  const [, view = "overview", query = ""] = location.hash.match(/^#\/(\w+)\??(.*)$/s) ?? [];
  const at = Object.fromEntries([...new URLSearchParams(query)].filter(([, value]) => value));
  page.setAttribute("aria-busy", "true");
  const content = await build(view, at).catch((error) => el("p.banner.problem", error.message));
  if (mine !== latest) return;
  for (const old of page.querySelectorAll(".js-plotly-plot")) Plotly.purge(old);
  page.replaceChildren(...present([content]));
  page.dataset.view = view;
  page.setAttribute("aria-busy", "false");
  document.title = present([at.family, at.run, "the lab"]).join(" · ");
  scrollTo(0, 0);
  await drawCharts();
  if (mine === latest) page.dataset.drawn = location.hash;
}

addEventListener("hashchange", showPage);
showPage();
