// The first page: the report, with each number and each point a link to its episodes.

const STAGES = ["save", "update", "retrieve", "use"];
const CURVES = {
  competitors: ["Interference", "similar facts that compete"],
  gap: ["Horizon", "sessions between teaching and need"],
};

async function overviewPage(at, run) {
  const report = await load(run.name, "report");
  const all = report.conditions.map((condition, index) => ({ ...condition, index, label: run.conditions[index], to: { run: run.name, condition: index } }));
  const shown = all.filter((condition) => !at.condition || String(condition.index) === at.condition);
  const gaining = shown.filter((condition) => Object.keys(condition.families).length);
  const harming = shown.filter((condition) => condition.harm);
  const each = (conditions, build) => conditions.map((one, position) => folded(conditionName(one), () => build(one), position < 3));
  return [
    all.length > 1 && el("div.filters", choice("Condition", [["", "all"], ...run.conditions.entries()], at.condition, (condition) => go("overview", { ...at, condition })), link("compare", { run: run.name }, "Compare two conditions")),
    report.status !== "complete" && el("p.banner", unfinished(report)),
    el("div.headlines", shown.map((condition) => headline(condition, report))),
    runNotes(report).map((text) => el("p.banner", text)),
    el(
      "div.grid",
      effectTable(report, shown, run),
      suiteCards(shown, each),
      harming.length > 0 && harmChart(harming),
      gaining.length > 0 && [gainChart(gaining), lostChart(gaining, report.cause_names), scoreAgainstCost(gaining), budgetChart(gaining), mechanismChart(gaining), seedChart(gaining)],
      Object.keys(CURVES).map((curve) => curveChart(gaining, curve)),
      solvedTable(gaining),
      wide(card("Cost", "All that the run spent, faults included. A total is unknown if one call in it has no token count or no price.", costTable(shown))),
      probeTable(shown),
      toldTable(shown),
      gaining.length > 0 && wide(card("Families", "Each estimate has its 95% confidence interval beside it. A family's name opens its timeline.", each(gaining, familyTable))),
      harming.length > 0 && wide(card("Harm", "Harm is the share of answers that did it, and the task score is that of their other checks. Benefit is the gain where using the memory is right.", each(harming, harmTable))),
    ),
  ];
}

function unfinished(report) {
  const covered = report.seeds_compared ? `the ${counted(report.seeds_compared.length, "seed")} that every condition` : "the pairs that";
  const reason = report.reason ? `: ${report.reason}` : "";
  const status = report.status === "interrupted" ? "is still going, or was interrupted" : `was ${report.status}${reason}`;
  return `This run ${status}. The figures cover ${covered} finished.${packed ? "" : " Reload for more."}`;
}

function runNotes(report) {
  return present([
    report.notes,
    report.reuse && `${whole(report.reuse.calls_reused)} of ${counted(report.reuse.calls_reused + report.reuse.calls_paid, "model call")} were reused${report.reuse.saved_usd ? `, which saved $${report.reuse.saved_usd.toFixed(2)}` : ""}. Costs include them.`,
    Object.entries(report.subsets).map(([name, [taken, total]]) => `This is a subset of ${name}: ${taken} of ${total}.`),
    Object.entries(report.unbuilt).map(([name, why]) => `${name} did not run: ${why.split("\n")[0]}`),
    report.scorings > 1 && `This run was rescored ${counted(report.scorings - 1, "time")}. The run file keeps the earlier scores.`,
  ]);
}

const gainInWords = (row) => `gain ${inWords(row.delta, row.interval, signed)}, ${counted(row.pairs, "pair")}${row.incomplete ? ", incomplete" : ""}`;

function gainChart(shown) {
  const names = [...Object.keys(shown[0].capabilities), "overall"];
  const traces = shown.map((condition, position) => {
    const points = names.map((name, at) => {
      const capability = at < names.length - 1 ? name : null;
      const row = capability ? condition.capabilities[name] : condition.overall;
      const to = { ...condition.to, role: "eval", capability };
      return { x: row.delta, xs: row.interval, y: at + dodge(position, shown.length, 0.7), about: [condition.label, capabilityName(name), gainInWords(row)], to };
    });
    return series(condition.index, points);
  });
  const layout = { xaxis: axis("gain from memory", { rangemode: "tozero" }), ...namedRows(names.map(capabilityName), shown.length, 270) };
  return card("Gain by capability", "With 95% confidence intervals. One that crosses zero is inside the noise, and a point without one has too few seeds.", chart(traces, layout));
}

function mechanismChart(shown) {
  const traces = shown.map((condition) => {
    const points = Object.entries(condition.families).map(([family, row]) => ({
      x: row.mechanism,
      xs: row.intervals.mechanism,
      y: row.delta,
      ys: row.interval,
      about: [condition.label, family, gainInWords(row), `mechanism ${inWords(row.mechanism, row.intervals.mechanism, fixed)}`],
      to: { ...condition.to, role: "eval", family, show: "mechanism" },
    }));
    return series(condition.index, points, { faint: true });
  });
  const layout = { xaxis: axis("mechanism", { range: [-0.04, 1.04], zeroline: false }), yaxis: axis("gain", { rangemode: "tozero" }) };
  return card("Gain against mechanism", "A point for each family. Mechanism is the share of a fact's steps (save, update, retrieve, use) that succeeded. A gain at the far left is not explained by the facts that were taught.", chart(traces, layout));
}

function seedChart(shown) {
  const shapes = shown
    .filter((condition) => condition.overall.interval)
    .map(({ index, overall: { interval } }) => ({ type: "rect", xref: "paper", x0: 0, x1: 1, y0: interval[0], y1: interval[1], fillcolor: colour(index), opacity: 0.08, line: { width: 0 }, layer: "below" }));
  const seeds = (condition) => condition.variance?.by_seed ?? [];
  const traces = shown.map((condition, position) => {
    const points = seeds(condition).map((row) => ({
      x: row.seed + dodge(position, shown.length, 0.3),
      y: row.delta,
      about: [condition.label, `seed ${row.seed}: gain ${signed(row.delta)}`, `${fixed(row.on)} with memory, ${fixed(row.off)} without${row.incomplete ? ", incomplete" : ""}`],
      to: { ...condition.to, role: "eval", seed: row.seed },
    }));
    const symbol = seeds(condition).map((row) => (row.incomplete ? "circle-open" : "circle"));
    return series(condition.index, points, { marker: { color: colour(condition.index), size: 9, symbol } });
  });
  const last = Math.max(0, ...shown.flatMap(seeds).map((row) => row.seed));
  const layout = { shapes, xaxis: axis("seed", { dtick: Math.ceil((last + 1) / 12), range: [-0.5, last + 0.5], zeroline: false }), yaxis: axis("gain", { rangemode: "tozero" }) };
  const about = "The band is the 95% confidence interval of the gain over all seeds. An open point lacks a family.";
  return card("Seed by seed", about, chart(traces, layout, "This takes two seeds or more."));
}

function lostChart(shown, names) {
  const causes = Object.keys(names);
  const traces = shown.map((condition) => {
    const points = causes.map((cause, y) => {
      const x = condition.diagnosis.causes[cause];
      return { x, y, about: [condition.label, `${names[cause]}: ${x} of ${counted(condition.overall.facts, "needed fact")}`], to: { ...condition.to, role: "eval", cause } };
    });
    return series(condition.index, condition.overall.traced ? points : [], { type: "bar", orientation: "h", error_x: undefined, error_y: undefined });
  });
  const most = Math.max(1, ...traces.flatMap((trace) => trace.x));
  const layout = { xaxis: axis("facts lost", { range: [0, most * 1.05], dtick: most < 8 ? 1 : undefined }), ...namedRows(Object.values(names), shown.length, 270) };
  const none = shown.every((condition) => condition.overall.traced && !condition.diagnosis.lost.length);
  const about = "The facts that the tasks needed, by the first thing that went wrong.";
  return card("Where facts were lost", about, none ? el("p.empty", "No fact that could be traced was lost.") : chart(traces, layout));
}

/** A row for each kind, since points that are placed by both values often fall on each other. */
function harmChart(shown) {
  const kinds = [...distinct(shown.flatMap((condition) => Object.keys(condition.harm.kinds))), null];
  const panel = (title, better, gainOf, filter) => {
    const traces = shown.map((condition, position) => {
      const points = kinds.flatMap((kind, at) => {
        const row = kind ? condition.harm.kinds[kind] : condition.harm.overall;
        if (!row) return [];
        const { delta, interval } = gainOf(row);
        const about = [condition.label, kind ?? "overall", `${title} ${inWords(delta, interval, signed)}`, `task score with memory ${fixed(row.task.on)}`];
        return { x: delta, xs: interval, y: at + dodge(position, shown.length, 0.7), about, to: { ...condition.to, ...filter(kind) } };
      });
      return series(condition.index, points);
    });
    return chart(traces, { xaxis: axis(`${title} (${better} is better)`, { rangemode: "tozero" }), ...namedRows(kinds.map((kind) => kind ?? "overall"), shown.length) }, `The ${title} is unknown.`);
  };
  const rise = panel("rise in harm", "lower", (row) => row, (harm) => ({ role: "harm", harm }));
  const benefit = panel("benefit", "higher", (row) => row.benefit, (beside) => ({ show: "benefit", beside }));
  return wide(card("Harm against benefit", "For each kind of harm, how much more often it was done with memory, and the gain where using the memory is right. With 95% confidence intervals.", el("div.panels", rise, benefit)));
}

function curveChart(shown, curve) {
  if (!shown.some((condition) => condition.curves[curve])) return null;
  const traces = shown.map((condition, position) => {
    const points = Object.entries(condition.curves[curve] ?? {}).map(([level, row]) => ({
      x: Number(level) + dodge(position, shown.length, 0.3),
      y: row.delta,
      ys: row.interval,
      about: [condition.label, `${curve} ${level}`, gainInWords(row)],
      to: { ...condition.to, role: "eval", [curve]: level },
    }));
    return series(condition.index, points, { mode: "lines+markers" });
  });
  const [title, across] = CURVES[curve];
  const xaxis = axis(across, { zeroline: false, tickvals: Object.keys(shown[0].curves[curve]).map(Number) });
  return card(title, "The gain at each level, with its 95% interval.", chart(traces, { xaxis, yaxis: axis("gain", { rangemode: "tozero" }) }));
}
