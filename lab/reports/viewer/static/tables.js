// The overview's tables. `shown` is the conditions on view, each with `to`: the filter for its episodes.

const MOST_FAMILIES = 60;
const behind = (to, ...children) => link("episodes", to, children);
const dot = (index) => {
  const made = el("span.dot");
  made.style.background = colour(index);
  return made;
};
const conditionName = (condition) => [dot(condition.index), condition.label];
const starred = (name, row) => [name, row.incomplete && chip("incomplete", "warn")];

function pairsCell(row, to) {
  const left = row.excluded > 0 && behind({ ...to, outcome: "excluded" }, el("small", `${row.excluded} excluded`));
  return [behind(to, whole(row.pairs)), " ", left];
}

const armCells = (row, to) => [
  behind(to, estimate(row.on, row.intervals.on)),
  behind(to, estimate(row.off, row.intervals.off)),
  behind(to, estimate(row.delta, row.interval, signed)),
];

function gainRow(name, row, to) {
  const lost = STAGES.map((stage, at) => [at > 0 && " / ", behind({ ...to, lost: stage }, whole(row.lost_at[stage]))]);
  const share = (value, of) => (value == null && (of > 0 || !row.pairs) ? estimate(null) : `${whole(value * of)} of ${whole(of)}`);
  return [
    starred(name, row),
    ...armCells(row, to),
    pairsCell(row, to),
    behind({ ...to, show: "mechanism" }, estimate(row.mechanism, row.intervals.mechanism)),
    behind({ ...to, show: "gained" }, share(row.attributed, row.won)),
    behind({ ...to, show: "traced" }, share(row.traced, row.facts)),
    row.traced ? lost : estimate(null),
  ];
}

function familyTable(condition) {
  const to = { ...condition.to, role: "eval" };
  const families = Object.entries(condition.families);
  const headings = ["", "score with memory", "score without", "gain", "tasks scored", "mechanism", "checks passed only with memory, traced", "facts traced", "lost at save / update / retrieve / use"];
  const ofFamily = ([family, row]) => gainRow(link("family", { ...condition.to, family }, family), row, { ...to, family });
  const rows = Object.entries(condition.capabilities).flatMap(([capability, row]) => [
    gainRow(el("b", CAPABILITIES.has(capability) ? term(capabilityName(capability)) : capability), row, { ...to, capability }),
    ...(families.length > MOST_FAMILIES ? [] : families.filter(([, found]) => found.capability === capability).map(ofFamily)),
  ]);
  const control = condition.overall.control;
  const controls = { ...condition.to, role: "control" };
  return [
    table(headings, [...rows, gainRow(el("b", "overall"), condition.overall, to)]),
    families.length > MOST_FAMILIES && folded(`All ${families.length} families`, () => table(headings, families.map(ofFamily))),
    control.pairs + control.excluded > 0 &&
      note(
        "Control tasks, which need no memory: with it ",
        behind(controls, inWords(control.on, control.intervals.on, fixed)),
        ", without ",
        behind(controls, inWords(control.off, control.intervals.off, fixed)),
        ". Scored: ",
        pairsCell(control, controls),
      ),
  ];
}

function harmTable(condition) {
  const row = (name, found, filter) => {
    const to = { ...condition.to, role: "harm", ...filter };
    const benefit = estimate(found.benefit.delta, found.benefit.interval, signed);
    const helped = { ...condition.to, show: "benefit", beside: filter.harm, family: filter.family };
    return [starred(name, found), ...armCells(found, to), behind(to, estimate(found.task.on, null)), pairsCell(found, to), behind(helped, benefit)];
  };
  const { kinds, families, overall } = condition.harm;
  return table(
    ["", "harm with memory", "harm without", "rise in harm", "task score with memory", "tasks scored", "benefit"],
    [
      ...Object.entries(kinds).map(([harm, found]) => row(el("b", harm), found, { harm })),
      ...Object.entries(families).map(([family, found]) => row(link("family", { ...condition.to, family }, family), found, { family })),
      row(el("b", "overall"), overall, {}),
    ],
  );
}

function effectTable(report, shown, run) {
  const effects = report.effects.filter((effect) => shown.some((condition) => condition.index === effect.condition));
  const columns = Object.keys(CHANGES).filter((name) => name === "cost" || effects.some((effect) => effect[name]?.effect != null));
  const rows = effects.map((effect) => {
    const to = { run: run.name, condition: effect.condition, versus: effect.baseline_condition };
    const cell = (show) => behind({ ...to, role: roleOfChange(show), show }, effectEstimate(effect, show));
    const against = el("small", `against ${run.conditions[effect.baseline_condition]} `, link("compare", to, "Compare"));
    return [[dot(effect.condition), starred(effect.interventions.join(" + "), effect), " ", against], effect.conclusion, ...columns.map(cell)];
  });
  const about = "Each number is a change, paired on family, seed and episode. The intervals are not corrected for the number of comparisons.";
  return rows.length > 0 && wide(card("Interventions", about, table(["", "", ...columns.map((name) => CHANGES[name][0])], rows, 2)));
}

function costTable(shown) {
  const row = (name, usage, to) => {
    const counts = [usage.episodes, usage.model_calls, usage.input_tokens, usage.output_tokens].map(whole);
    return [name, ...[...counts, dollars(usage.cost_usd)].map((text) => behind(to, text))];
  };
  const rows = shown.flatMap((condition) => [
    row(conditionName(condition), condition.usage, { ...condition.to, show: "usage" }),
    ...(condition.probe_usage ? [row(el("small", "its probes"), condition.probe_usage, { ...condition.to, show: "probe_usage" })] : []),
  ]);
  return table(["", "episodes", "model calls", "tokens in", "tokens out", "cost"], rows);
}
