// The list of pairs and learn episodes, with its filters and search. All of them are in the address.

const PAGE_ROWS = 200;
const OUTCOMES = {
  won: ["higher with memory", (row) => row.delta > 0],
  lost: ["lower with memory", (row) => row.delta < 0],
  same: ["no difference", (row) => row.delta === 0],
  failed: ["failed or did harm with memory", (row) => row.on != null && (row.harm ? row.on > 0 : row.on < 1)],
  excluded: ["excluded by a fault", (row) => row.excluded],
  fault: ["had a fault", (row) => row.endings.some((ending) => !ending.scored)],
  limit: ["exceeded a limit", (row) => row.endings.some((ending) => ending.scored)],
};
// For each filter, its label and the values by which a row passes it.
const FILTERS = {
  condition: ["Condition", (row) => [row.condition]],
  role: ["Role", (row) => (isPair(row) ? [row.role, "any pair"] : [row.role])],
  capability: ["Capability", (row) => [row.capability]],
  suite: ["Suite", (row) => [row.suite]],
  family: ["Family", (row) => [row.family]],
  seed: ["Seed", (row) => [row.seed]],
  outcome: ["Outcome", (row) => Object.keys(OUTCOMES).filter((name) => OUTCOMES[name][1](row))],
  lost: ["Lost at", (row) => row.lost.map((fact) => fact.stage)],
  cause: ["Cause", (row) => row.lost.map((fact) => fact.cause)],
  harm: ["Harm", (row) => [row.harm]],
  probe: ["Probe", (row) => (row.probes.length ? ["any", ...row.probes] : [])],
  competitors: ["Competitors", (row) => [row.competitors]],
  gap: ["Gap", (row) => [row.gap]],
};

function filtered(rows, at) {
  const active = Object.entries(FILTERS).filter(([name]) => at[name]);
  const words = (at.q ?? "").toLowerCase().split(/\s+/).filter(Boolean);
  const twins = new Set(rows.filter((row) => row.harm && row.harm === at.beside).map((row) => row.family));
  const hasTwins = rows.some((row) => row.role === "eval" && twins.has(row.family));
  return rows.filter((row) => {
    if (hasTwins && !twins.has(row.family)) return false;
    if (!active.every(([name, [, values]]) => values(row).some((value) => String(value) === at[name]))) return false;
    row.searched ??= [`${row.family}/${row.seed}/${row.episode}`, row.text, ...row.lost.map((fact) => fact.fact)].join("\n").toLowerCase();
    return words.every((word) => row.searched.includes(word));
  });
}

async function episodesPage(at, run) {
  const [rows, report] = await Promise.all([load(run.name, "episodes"), load(run.name, "report")]);
  const labels = { condition: (value) => run.conditions[value], outcome: (value) => OUTCOMES[value][0], cause: (value) => report.cause_names[value] };
  const selects = Object.entries(FILTERS).map(([name, [label, values]]) => {
    const found = distinct(rows.flatMap(values)).sort((a, b) => String(a).localeCompare(b, "en", { numeric: true }));
    const options = [["", "all"], ...found.map((value) => [value, labels[name]?.(value) ?? value])];
    return (found.length > 0 || Boolean(at[name])) && choice(label, options, at[name], (value) => go("episodes", { ...at, [name]: value }));
  });
  const results = el("section.card");
  const show = (most = PAGE_ROWS) => {
    const found = filtered(rows, at);
    const more = withProperties(el("button", "Show more"), { onclick: () => show(most * 3) });
    const about = "A row is a pair (one task, run with memory and without) or a learn episode. For harm, 1 means that the harm was done.";
    const heading = [`${whole(found.length)} of ${counted(rows.length, "row")}`, at.beside && chip(`the benefit beside ${at.beside}`)];
    const list = episodeTable(found.slice(0, most), at, run, report.cause_names);
    results.replaceChildren(...present([el("h2", heading), note(about), list, found.length > most && more]));
  };
  const search = withProperties(el("input"), { type: "search", value: at.q ?? "", placeholder: "names, facts, replies and failed checks" });
  search.addEventListener("input", () => {
    at.q = search.value;
    history.replaceState(null, "", address("episodes", at));
    show();
  });
  show();
  return [el("div.filters", el("label.search", el("span", "Search"), search), selects, link("episodes", { run: run.name }, "Clear")), results];
}

function episodeTable(rows, at, run, causes) {
  const several = run.conditions.length > 1;
  const cells = (row) => {
    const to = { ...clusterOf({ ...row, run: run.name }), episode: row.episode };
    const paired = isPair(row);
    const happened = [
      row.lost.map((fact) => chip(`${fact.fact}: ${causes[fact.cause] ?? `lost at ${fact.stage}`}`, "bad")),
      row.excluded ? chip(`Excluded. ${row.excluded}`, "warn") : distinct(row.endings.map((ending) => ending.meaning)).map((text) => chip(text, "warn")),
      paired && !row.counted && !row.excluded && chip("not yet in the figures"),
      row.probes.length > 0 && chip(counted(row.probes.length, "probe")),
    ];
    const good = row.harm ? -row.delta : row.delta;
    const scores = [fixed(row.on), fixed(row.off), el(good > 0 ? "b.good" : good < 0 ? "b.bad" : "span", signed(row.delta))];
    return [
      link("pair", { ...to, versus: at.versus }, `${row.family}/${row.seed}/${row.episode}`),
      ...(several ? [[dot(row.condition), run.conditions[row.condition]]] : []),
      row.harm ? `harm: ${row.harm}` : row.role,
      happened,
      ...(paired ? scores : ["", "", ""]),
      whole(row.tokens),
    ];
  };
  const headings = ["family/seed/episode", ...(several ? ["condition"] : []), "role", "", "with memory", "without", "difference", "tokens"];
  return table(headings, rows.map(cells), several ? 4 : 3);
}
