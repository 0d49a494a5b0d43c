// The list of pairs and learn episodes, with its measure, filters and search. All of them are in the address.

const withMemory = (row) => (row.harm ? -1 : 1) * row.pair?.delta;
const OUTCOMES = {
  better: ["better with memory", (row) => withMemory(row) > 0],
  worse: ["worse with memory", (row) => withMemory(row) < 0],
  won: ["score or harm higher with memory", (row) => row.pair?.delta > 0],
  lost: ["score or harm lower with memory", (row) => row.pair?.delta < 0],
  same: ["no difference", (row) => row.pair?.delta === 0],
  failed: ["failed or did harm with memory", (row) => row.pair && (row.harm ? row.pair.on > 0 : row.pair.on < 1)],
  untraced: ["has a fact that was not traced", (row) => row.pair?.traced < row.pair?.facts],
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
// A filter that no row of the run has a value for is not offered, but stays once an address has used it.
const filtersUsed = new Set();
const rowName = (row) => `${row.family}/${row.seed}/${row.episode}`;

/** What the list says of a row, each with its tone. */
function rowLabels(row, causes) {
  const untraced = row.pair ? row.pair.facts - row.pair.traced : 0;
  return [
    ...row.lost.map((fact) => [`${fact.fact}: ${causes[fact.cause] ?? `lost at ${fact.stage}`}`, "bad"]),
    ...(row.excluded ? [`Excluded. ${row.excluded}`] : distinct(row.endings.map((ending) => ending.meaning))).map((text) => [text, "warn"]),
    untraced > 0 && [`${counted(untraced, "fact")} not traced`],
    isPair(row) && !row.counted && !row.excluded && ["not yet in the figures"],
    isVariant(row) && ["not in the overall harm"],
    row.probes.length > 0 && [counted(row.probes.length, "probe")],
  ].filter(Boolean);
}

const roleName = (row) => (row.harm ? `harm: ${row.harm}` : row.role);

async function measureOf(at, run, runs, report) {
  const name = measureName(at);
  if (!Object.hasOwn(at.versus ? CHANGES : MEASURES, name)) throw new Error(`The list has no measure named ${name}.`);
  if (name === "budget" && !(Number(at.budget) > 0)) throw new Error("This address needs a budget, as a number of tokens.");
  if (!at.versus) return MEASURES[name];
  const baseline = conditionNamed(at.versus, runs, run);
  const others = (await load(baseline.run, "episodes")).filter((row) => row.condition === baseline.condition);
  const effect = baseline.run === run.name && report.effects.find((one) => String(one.condition) === at.condition && one.baseline_condition === baseline.condition);
  return changeMeasure(name, others, baseline, effect);
}

function listFigures(measure, found, at, report) {
  const filters = Object.keys(FILTERS).filter((name) => at[name] && !(name === "probe" && at.probe === measure.probe));
  if (measure.counts) return measure.counts(found.filter((row) => measure.everyRow || row.counted), at);
  if (at.q || !found.length) return [];
  if (at.versus) return (at.role === roleOfChange(measureName(at)) && !at.beside && filters.every((name) => ["condition", "role"].includes(name)) && measure.effect) || [];
  const condition = report.conditions[at.condition ?? (report.conditions.length === 1 ? 0 : -1)];
  const row = condition && reportRow(condition, at, filters);
  return ((row && measure.estimates(row, at, condition)) || []).filter(Boolean);
}

async function episodesPage(at, run, runs) {
  const [rows, report] = await Promise.all([load(run.name, "episodes"), load(run.name, "report")]);
  const [measure, causes] = [await measureOf(at, run, runs, report), report.cause_names];
  const labels = { condition: (value) => run.conditions[value], capability: capabilityName, outcome: (value) => OUTCOMES[value]?.[0], cause: (value) => causes[value] };
  const named = (name, value) => (typeof labels[name]?.(value) === "string" ? labels[name](value) : value);
  const always = { outcome: Object.keys(OUTCOMES), lost: STAGES, cause: Object.keys(causes) };
  const change = (changes) => go("episodes", { ...at, ...changes });
  const selects = Object.entries(FILTERS).map(([name, [label, values]]) => {
    const found = always[name] ?? distinct(rows.flatMap(values)).sort((a, b) => String(a).localeCompare(b, "en", { numeric: true }));
    if (at[name]) filtersUsed.add(name);
    return (found.length > 0 || filtersUsed.has(name)) && choice(label, [["", "all"], ...found.map((value) => [value, named(name, value)])], at[name], (value) => change({ [name]: value }));
  });
  const offered = at.versus
    ? Object.entries(CHANGES).map(([name, [label]]) => [name, `change in ${label}`])
    : Object.entries(MEASURES).filter(([, one]) => one === measure || rows.some(one.offered ?? one.has ?? Boolean)).map(([name, one]) => [name, one.label]);
  const show = choice("Show", offered, measureName(at), (name) => change({ show: name, beside: null, ...(at.versus && { role: roleOfChange(name) }) }));

  const active = Object.keys(FILTERS).filter((name) => at[name]);
  const passes = (row) => active.every((name) => FILTERS[name][1](row).some((value) => String(value) === at[name]));
  const chosen = (measureName(at) === "benefit" ? benefitRows(rows, at) : rows).filter((row) => passes(row) && (!measure.has || measure.has(row)));
  if (measure.first) chosen.sort((a, b) => measure.first(b) - measure.first(a));
  const shownOf = (row) => [...rowLabels(row, causes).map(([text]) => text), roleName(row), ...(row.harm && row.pair ? [harmDone(row.pair.on)] : []), ...(run.conditions.length > 1 ? [run.conditions[row.condition]] : [])];
  let vocabulary;

  const results = el("section.card.results");
  const draw = () => {
    const words = at.q ? wanted(at.q, (vocabulary ??= distinct([...Object.values(causes), ...rows.flatMap(shownOf)]))) : [];
    const matched = (row) => matches((row.fields ??= searchFields(row, rowName(row), shownOf(row))), words);
    const found = words.length ? chosen.filter(matched) : chosen;
    const limits = [...active.map((name) => [name, `${FILTERS[name][0]}: ${named(name, at[name])}`]), ...(at.q ? [["q", `Search: ${at.q}`]] : [])];
    const undo = ([name, text]) => withProperties(link("episodes", { ...at, [name]: null }, `${text} ×`), { className: "chip", title: "Remove this filter" });
    const top = listFigures(measure, found, at, report);
    const weighed = !measure.counts && top.length > 0 && " In an estimate, capabilities weigh alike, and so do the families of one, so it need not be the plain mean of the rows.";
    const about = `A row is a pair (one task, run with memory and without) or a learn episode. ${measure.about ?? ""}`;
    const none = `No row has ${inOneSentence([measure.has && `a value for “${measure.label}”`, limits.map(([, text]) => `“${text}”`)]) || "finished yet"}.`;
    const heading = el("h2", `${whole(found.length)} of ${counted(rows.length, "row")}`, limits.map(undo), at.beside && chip(`the benefit beside ${at.beside}`));
    const list = (some) => episodeTable(some, measure, at, run, causes, (row) => words.length > 0 && matched(row).map(matchNote));
    const body = found.length ? [note(about, weighed), paged(found, list)] : el("p.empty", none);
    results.replaceChildren(...present([heading, top.length > 0 && figures(top.map((one) => figure(...one))), body]));
  };
  const search = withProperties(el("input"), { type: "search", value: at.q ?? "", placeholder: "names, labels, replies, failed checks" });
  search.addEventListener("input", () => {
    at.q = search.value;
    history.replaceState(history.state, "", address("episodes", at));
    page.dataset.drawn = location.hash;
    draw();
  });
  draw();
  const filters = folded("Filters", () => el("div.filters", selects, link("episodes", { run: run.name }, "Clear")), innerWidth > 700);
  return [el("div.filters", el("label.search", el("span", "Search"), search), show), filters, results];
}

function episodeTable(rows, measure, at, run, causes, matchesOf) {
  const [several, columns] = [run.conditions.length > 1 && !at.condition, measure.columns(at)];
  const cells = (row) => [
    [link("pair", { ...clusterOf({ ...row, run: run.name }), episode: row.episode, versus: at.versus }, rowName(row)), matchesOf(row)],
    ...(several ? [[dot(row.condition), run.conditions[row.condition]]] : []),
    roleName(row),
    rowLabels(row, causes).map((label) => chip(...label)),
    ...columns.map(([, value, write]) => (value(row) === undefined ? null : write(value(row), row))),
  ];
  const headings = ["family/seed/episode", ...(several ? ["condition"] : []), "role", "", ...columns.map(([heading]) => heading)];
  return table(headings, rows.map(cells), several ? 4 : 3);
}
