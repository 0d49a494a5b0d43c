// One episode: on beside off, with its probes; or one arm of it beside the same under another condition or run.

async function columnOf(at, arm, title) {
  const rows = await load(at.run, "episodes");
  const here = (row) => ["condition", "family", "seed"].every((key) => String(row[key]) === String(at[key]));
  const row = rows.find((found) => here(found) && found.episode === at.episode);
  if (!row) return { title, at };
  const [cluster, report] = await Promise.all([loadCluster(at), load(at.run, "report")]);
  return { title, at, row, cluster, report, episode: attempt(cluster, at.episode, arm) };
}

function versusChoice(at, runs) {
  const others = runs.flatMap((run) => run.conditions.map((label, index) => ({ run: run.name, label, index })));
  const options = others
    .filter((other) => other.run !== at.run || String(other.index) !== at.condition)
    .map((other) => (other.run === at.run ? [other.index, other.label] : [`${other.index}@${other.run}`, `${other.run}: ${other.label}`]));
  return options.length > 0 && choice("Beside", [["", "its other arm"], ...options], at.versus, (versus) => go("pair", { ...at, versus }));
}

async function pairPage(at, run, runs) {
  const on = await columnOf(at, "on", "on");
  if (!on.row) return el("p.empty", "This run has no such episode. ", link("episodes", { run: run.name }, "See those that it has."));
  const arms = isPair(on.row) ? ["on", "off"] : ["on"];
  const arm = at.arm ?? "on";
  let columns = await Promise.all(arms.map((name) => columnOf(at, name, name)));
  if (at.versus) {
    const [, condition, name = run.name] = at.versus.match(/^(\d+)(?:@(.*))?$/s) ?? [];
    const label = runs.find((other) => other.name === name)?.conditions[condition];
    if (!label) return el("p.empty", "The viewer was not given the run or the condition to set beside this one.");
    const titled = (runName, text) => `${name === run.name ? "" : `${runName}: `}${text}, ${arm}`;
    columns = await Promise.all([columnOf(at, arm, titled(run.name, run.conditions[at.condition])), columnOf({ ...at, run: name, condition }, arm, titled(name, label))]);
  }
  const replayFirst = [...on.row.probes].sort((a, b) => (b === "replay") - (a === "replay") || a.localeCompare(b));
  const probes = at.versus ? [] : await Promise.all(replayFirst.map((name) => columnOf(at, name, `probe: ${name}`)));
  const changed = columns.every((column) => column.cluster) && distinct(columns.map((column) => column.cluster.hash)).length > 1;
  return [
    el(
      "div.filters",
      el("div.title", el("h1", link("family", clusterOf(at), at.family), ` / ${at.seed} / ${at.episode}`), note(dot(Number(at.condition)), `${run.conditions[at.condition]} · ${on.row.harm ? `looks for ${on.row.harm}` : on.row.role}`)),
      versusChoice(at, runs),
      at.versus && choice("Arm", [...arms, ...on.row.probes].map((name) => [name, name]), arm, (value) => go("pair", { ...at, arm: value })),
    ),
    on.row.excluded && el("p.banner", `This pair is excluded. ${on.row.excluded}`),
    changed && el("p.banner", "The family's file differs between these two runs."),
    note(el("mark", "Text of a record"), " is marked where it entered a request, and ", el("span.fact", "a fact's marks"), " wherever they occur."),
    el("div.columns", columns.map(episodeColumn)),
    probes.length > 0 && [el("h1", "Probes"), note("The same eval from an altered snapshot. Each is set against the replay, apart from told, which has an empty state and the needed facts in its prompt."), el("div.columns", probes.map(episodeColumn))],
  ];
}
