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
  const share = (value, of) => (value == null ? estimate(null) : `${Math.round(value * of)} of ${of}`);
  return [
    starred(name, row),
    ...armCells(row, to),
    pairsCell(row, to),
    behind(to, estimate(row.mechanism, row.intervals.mechanism)),
    behind(to, share(row.attributed, row.won)),
    behind(to, share(row.traced, row.facts)),
    row.traced ? lost : estimate(null),
  ];
}

function familyTable(condition) {
  const to = { ...condition.to, role: "eval" };
  const families = Object.entries(condition.families);
  const headings = ["", "score with memory", "score without", "gain", "tasks scored", "mechanism", "gained checks traced to a fact", "facts traced", "lost at save / update / retrieve / use"];
  const ofFamily = ([family, row]) => gainRow(link("family", { ...condition.to, family }, family), row, { ...to, family });
  const rows = Object.entries(condition.capabilities).flatMap(([capability, row]) => [
    gainRow(el("b", capability), row, { ...to, capability }),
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

/** The evals whose gain is a harm row's benefit. A data set's are in families of their own. */
function benefitFilter(condition, to) {
  if (!Object.keys(condition.families).length) return to;
  return { ...condition.to, role: "eval", beside: to.harm, family: to.family in condition.families ? to.family : null };
}

function harmTable(condition) {
  const row = (name, found, filter) => {
    const to = { ...condition.to, role: "harm", ...filter };
    const benefit = estimate(found.benefit.delta, found.benefit.interval, signed);
    return [starred(name, found), ...armCells(found, to), pairsCell(found, to), behind(benefitFilter(condition, to), benefit)];
  };
  const { kinds, families, overall } = condition.harm;
  return table(
    ["", "harm with memory", "harm without", "rise", "tasks scored", "benefit"],
    [
      ...Object.entries(kinds).map(([harm, found]) => row(el("b", harm), found, { harm })),
      ...Object.entries(families).map(([family, found]) => row(link("family", { ...condition.to, family }, family), found, { family })),
      row(el("b", "overall"), overall, {}),
    ],
  );
}

function probeTable(shown) {
  const rows = shown.flatMap((condition) =>
    [["eval", condition.overall.causal], ["harm", condition.harm?.overall.causal]]
      .filter(([, causal]) => causal && (causal.evals.replay || causal.not_probed.length))
      .map(([role, causal]) => {
        const cell = (name, probe, write) => behind({ ...condition.to, role, probe }, estimate(causal[name], causal.intervals[name], write));
        const cells = [cell("knockout", "knockout", signed), cell("placebo", "placebo", signed), cell("follows_swap", "swap"), cell("noise", "replay")];
        return [starred(conditionName(condition), causal), role === "harm" ? "harm" : "score", ...cells];
      }),
  );
  const about = "Each eval was run again with its fact removed from the memory, with other text removed, with the fact's value swapped, and unchanged.";
  return rows.length > 0 && wide(card("Probes", about, table(["", "effect on", "drop without the fact", "drop without other text", "follows a swapped value", "change on a plain replay"], rows, 2)));
}

function toldTable(shown) {
  const rows = shown.filter((condition) => condition.overall.told).map((condition) => {
    const { told } = condition.overall;
    const cell = (name, write) => behind({ ...condition.to, role: "eval", probe: "told" }, estimate(told[name], told.intervals[name], write));
    const missing = told.not_probed.reduce((sum, item) => sum + item.evals, 0);
    const evals = [whole(told.evals), missing > 0 && el("small", ` ${missing} not probed`)];
    return [starred(conditionName(condition), told), cell("on"), cell("score"), cell("memory", signed), cell("model"), evals];
  });
  const about = "Each eval again, with an empty state and the needed facts in the prompt. What that recovers was lost by the memory, and the rest by the model. An interval that holds 0 is inside the noise.";
  return rows.length > 0 && wide(card("Told the facts", about, table(["", "score with memory", "score when told", "lost by memory", "lost by model", "evals"], rows)));
}

function effectTable(report, shown, run) {
  const effects = report.effects.filter((effect) => shown.some((condition) => condition.index === effect.condition));
  const measures = { on: "score with memory", delta: "gain", mechanism: "mechanism", harm: "harm with memory", task: "task score", benefit: "benefit" };
  const columns = Object.keys(measures).filter((name) => effects.some((effect) => effect[name]?.effect != null));
  const change = (ratio) => `${ratio < 1 ? "−" : "+"}${whole(100 * Math.abs(ratio - 1))}%`;
  const rows = effects.map((effect) => {
    const to = { run: run.name, condition: effect.condition, versus: effect.baseline_condition };
    const cell = (name) => behind({ ...to, role: { harm: "harm", task: "harm", benefit: "any pair" }[name] ?? "eval" }, estimate(effect[name]?.effect, effect[name]?.interval, signed));
    const tokens = effect.cost?.tokens_per_solved;
    const against = el("small", `against ${run.conditions[effect.baseline_condition]}`);
    return [[dot(effect.condition), starred(effect.interventions.join(" + "), effect), " ", against], effect.conclusion, ...columns.map(cell), behind({ ...to, role: "eval" }, estimate(tokens?.ratio, tokens?.interval, change))];
  });
  const about = "Paired on family, seed and episode. The intervals are not corrected for the number of comparisons.";
  return rows.length > 0 && wide(card("Interventions", about, table(["", "", ...columns.map((name) => measures[name]), "tokens per solved task"], rows, 2)));
}

function costTable(shown) {
  const row = (name, usage, to) => {
    const counts = [usage.episodes, usage.model_calls, usage.input_tokens, usage.output_tokens].map(whole);
    return [name, ...[...counts, dollars(usage.cost_usd)].map((text) => behind(to, text))];
  };
  const rows = shown.flatMap((condition) => [
    row(conditionName(condition), condition.usage, condition.to),
    ...(condition.probe_usage ? [row(el("small", "its probes"), condition.probe_usage, { ...condition.to, probe: "any" })] : []),
  ]);
  return table(["", "episodes", "model calls", "tokens in", "tokens out", "cost"], rows);
}
