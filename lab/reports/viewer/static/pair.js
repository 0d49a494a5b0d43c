// One episode: on beside off, with its probes; or one arm of it beside the same under another condition or run.

async function columnOf(at, arm, title) {
  const rows = await load(at.run, "episodes");
  const here = (row) => ["condition", "family", "seed"].every((key) => String(row[key]) === String(at[key]));
  const row = rows.find((found) => here(found) && found.episode === at.episode);
  if (!row) return { title, at };
  const [cluster, report] = await Promise.all([loadCluster(at), load(at.run, "report")]);
  return { title, at, row, cluster, report, episode: attempt(cluster, at.episode, arm) };
}

function versusChoice(at, run, runs) {
  const options = everyCondition(runs, run).filter((other) => other.versus !== at.condition).map((other) => [other.versus, other.label]);
  return options.length > 0 && choice("Beside", [["", "its other arm"], ...options], at.versus, (versus) => go("pair", { ...at, versus }));
}

/** The results come before the columns, which are long, and on a narrow screen one below the other. */
function pairResults(columns, row, at) {
  const results = columns.filter((column) => column.episode).map((column) => el("div.figure", el("span", term(column.title)), el("div", resultChips(column.episode))));
  return el(
    "section.card.outcome",
    isPair(row) && figures(results),
    !at.versus && row.probes.length > 0 && el("p.reading", pairReading(row)),
    !at.versus && losses(columns[0].report, at).map((loss) => el("p.bad", loss.sentence)),
  );
}

async function pairPage(at, run, runs) {
  const on = await columnOf(at, "on", "on");
  if (!on.row) return el("p.banner.problem", "This run has no such episode. ", link("episodes", { run: run.name }, "See those that it has."));
  const arms = isPair(on.row) ? ["on", "off"] : ["on"];
  const arm = at.arm ?? "on";
  let columns = await Promise.all(arms.map((name) => columnOf(at, name, isPair(on.row) ? armName(name) : `${on.row.role} episode`)));
  const other = at.versus && conditionNamed(at.versus, runs, run);
  if (other) {
    const titled = (one) => `${other.run === run.name ? one.label : one.fullLabel}, ${armName(arm)}`;
    columns = await Promise.all([conditionNamed(at.condition, runs, run), other].map((one) => columnOf({ ...at, run: one.run, condition: one.condition }, arm, titled(one))));
    if (!columns.some((column) => column.episode) && !arms.includes(arm)) throw new Error(`This episode has no arm or probe named ${arm}.`);
  }
  const replayFirst = [...on.row.probes].sort((a, b) => (b === "replay") - (a === "replay") || a.localeCompare(b));
  const probes = other ? [] : await Promise.all(replayFirst.map((name) => columnOf(at, name, armName(name))));
  const changed = columns.every((column) => column.cluster) && distinct(columns.map((column) => column.cluster.hash)).length > 1;
  const [left, right] = columns.map((column) => column.episode);
  const replay = attempt(on.cluster, at.episode, "replay");
  return [
    el(
      "div.filters",
      el("div.title", el("h1", link("family", clusterOf(at), at.family), ` / ${at.seed} / ${at.episode}`), note(dot(Number(at.condition)), `${run.conditions[at.condition]} · ${on.row.harm ? `looks for ${on.row.harm}` : on.row.role}`)),
      versusChoice(at, run, runs),
      other && choice("Arm", [...arms, ...on.row.probes].map((name) => [name, armName(name)]), arm, (value) => go("pair", { ...at, arm: value })),
      other && link("compare", { run: other.run, condition: other.condition, versus: versusOf(at, other.run) }, "Compare the two as a whole"),
    ),
    on.row.excluded && el("p.banner", `This pair is excluded. ${on.row.excluded}`),
    changed && el("p.banner", "The family's file differs between these two runs."),
    isPair(on.row) && [pairResults(columns, on.row, at), taughtCard(on)],
    el("p.note.key", left && right && differenceNote(left, right), el("mark", "Text of a record"), " is marked where it entered a request, and ", el("span.fact", "a fact's marks"), " wherever they occur."),
    el("div.columns", columns.map((column, side) => episodeColumn(column, side ? left : right))),
    probes.length > 0 && [
      el("h1", "Probes"),
      note("The same eval from an altered state, with what differs from the replay marked. Told has an empty state and the needed facts in its prompt."),
      el("div.columns", probes.map((column) => episodeColumn(column, column.episode === replay ? null : replay))),
    ],
  ];
}
