// What the list can show of each row. A number of the overview opens the list with the measure that it is made of.

// A column is a heading, a row's value, and how that is written.
const SCORE = ["score with memory", (row) => row.pair.on, fixed];
const TOKENS = ["tokens with memory", (row) => row.pair.tokens, whole];
const FACTS = ["facts needed", (row) => row.pair.facts, whole];
const outcome = (value, row) => (row.harm ? harmDone(value) : fixed(value));
const toned = (text, good) => el(good > 0 ? "b.good" : good < 0 ? "b.bad" : "span", text);
const gained = (value, row) => (value == null ? UNKNOWN : toned(`${row.harm ? "harm " : ""}${signed(value)}`, row.harm ? -value : value));
const REPLAY = ["on a plain replay", (row) => row.probed.replay, outcome];
const isVariant = (row) => Boolean(row.harm?.includes("."));
const lostFacts = (row, at) => row.lost.filter((fact) => (!at.lost || fact.stage === at.lost) && (!at.cause || fact.cause === at.cause));

function armColumn(heading, arm) {
  const write = (value, row) => [outcome(value, row), row.pair[`task_${arm}`] != null && el("small.task", `task score ${fixed(row.pair[`task_${arm}`])}`)];
  return [heading, (row) => row.pair?.[arm], write];
}

// A figure is a name and what is shown under it.
const ofReport = (name, row, key, write) => [name, estimate(row[key], row.intervals?.[key], write)];
const total = (rows, value) => sum(rows.map(value));
const count = (name, rows, value, write = whole) => [name, el("b", write(total(rows, value)))];
const share = (name, rows, part, all) => [name, el("b", `${whole(total(rows, part))} of ${whole(total(rows, all))}`)];

function scoreFigures(row, at) {
  const arms = (on, off) => [[on, estimate(row.on, row.intervals?.on)], [off, estimate(row.off, row.intervals?.off)]];
  const [delta, scored] = [estimate(row.delta, row.interval, signed), row.pairs != null && ["tasks scored", el("b", whole(row.pairs))]];
  if (at.role === "harm") return [["rise in harm", delta], ...arms("harm with memory", "harm without"), ["task score with memory", estimate(row.task.on, null)], scored];
  return [at.role === "eval" && ["gain", delta], ...arms("score with memory", "score without"), scored];
}

const dropMeasure = (probe, heading, after) => ({
  label: heading,
  probe,
  has: (row) => row.probed?.drops[probe] != null,
  columns: () => [REPLAY, [after, (row) => row.probed.replay - row.probed.drops[probe], outcome], [heading, (row) => row.probed.drops[probe], signed]],
  estimates: ({ causal }) => causal && [ofReport(heading, causal, probe, signed)],
});

const usageMeasure = (label, key) => {
  const parts = [["episodes", "episodes"], ["model calls", "model_calls"], ["tokens in", "input_tokens"], ["tokens out", "output_tokens"], ["cost", "cost_usd", dollars]];
  const columns = parts.map(([heading, name, write = whole]) => [heading, (row) => row[key][name], write]);
  return { label, has: (row) => row[key], columns: () => columns, everyRow: true, counts: (rows) => columns.map(([name, value, write]) => count(name, rows, value, write)) };
};

const costOf = (row, condition) => row === condition.overall && condition.cost;
const isEval = (row) => row.role === "eval" && row.pair;

// `has` picks the rows that have the measure, and the highest `first` leads. `estimates` come with their intervals from
// the report's row for the same filters. `counts` are added up from the listed rows that the report rests on.
const MEASURES = {
  scores: {
    label: "scores",
    columns: (at) => [
      armColumn("with memory", "on"),
      armColumn("without", "off"),
      [{ eval: "gain", harm: "rise in harm" }[at.role] ?? "difference", (row) => row.pair?.delta, gained],
      ["tokens in all", (row) => sum([row.usage.input_tokens, row.usage.output_tokens]), whole],
    ],
    estimates: scoreFigures,
  },
  lost: {
    label: "facts lost",
    has: (row) => row.lost.length > 0,
    columns: (at) => [SCORE, FACTS, ["facts lost", (row) => lostFacts(row, at).length, whole]],
    counts: (rows, at) => [count("facts lost", rows, (row) => lostFacts(row, at).length)],
  },
  traced: {
    label: "facts traced",
    about: "Tasks with a fact that could not be traced come first.",
    has: (row) => row.pair?.facts > 0,
    first: (row) => row.pair.facts - row.pair.traced,
    columns: () => [SCORE, FACTS, ["facts traced", (row) => row.pair.traced, whole]],
    counts: (rows) => [share("facts traced", rows, (row) => row.pair.traced, (row) => row.pair.facts)],
  },
  gained: {
    label: "checks passed only with memory",
    about: "Tasks with such a check that was not traced come first.",
    has: (row) => row.pair?.won > 0,
    first: (row) => row.pair.won - row.pair.explained,
    columns: () => [SCORE, ["checks passed only with memory", (row) => row.pair.won, whole], ["traced to a fact", (row) => row.pair.explained, whole]],
    counts: (rows) => [share("checks passed only with memory, traced", rows, (row) => row.pair.explained, (row) => row.pair.won)],
  },
  mechanism: {
    label: "mechanism",
    offered: (row) => row.pair?.mechanism != null,
    // The gain above the list also rests on the evals whose mechanism is unknown.
    has: (row) => isEval(row) || row.pair?.mechanism != null,
    columns: () => [["gain", (row) => row.pair.delta, gained], ["mechanism", (row) => row.pair.mechanism, fixed]],
    estimates: (row) => "mechanism" in row && [ofReport("mechanism", row, "mechanism"), ["gain", estimate(row.delta, row.interval, signed)]],
  },
  benefit: {
    label: "benefit beside harm",
    offered: (row) => row.harm,
    has: (row) => row.pair,
    columns: () => {
      const arm = (name) => (row) => row.pair[row.harm ? `task_${name}` : name];
      const [on, off] = [arm("on"), arm("off")];
      return [["score with memory", on, fixed], ["score without", off, fixed], ["benefit", (row) => (on(row) == null ? null : on(row) - off(row)), signed]];
    },
    estimates: ({ benefit }) => benefit && [["benefit", estimate(benefit.delta, benefit.interval, signed)]],
  },
  knockout: dropMeasure("knockout", "drop without the fact", "without the fact"),
  placebo: dropMeasure("placebo", "drop without other text", "without other text"),
  swap: {
    label: "follows a swapped value",
    probe: "swap",
    has: (row) => row.probed?.follows_swap != null,
    columns: () => [REPLAY, ["follows a swapped value", (row) => row.probed.follows_swap, fixed]],
    estimates: ({ causal }) => causal && [ofReport("follows a swapped value", causal, "follows_swap")],
  },
  replay: {
    label: "change on a plain replay",
    probe: "replay",
    has: (row) => row.probed?.noise != null,
    columns: () => [armColumn("with memory", "on"), REPLAY, ["change on a plain replay", (row) => row.probed.noise, fixed]],
    estimates: ({ causal }) => causal && [ofReport("change on a plain replay", causal, "noise")],
  },
  told: {
    label: "score when told",
    probe: "told",
    has: (row) => row.pair?.told != null,
    columns: () => [SCORE, ["score when told", (row) => row.pair.told, fixed], ["lost by memory", (row) => row.pair.told - row.pair.on, signed], ["lost by model", (row) => 1 - row.pair.told, fixed]],
    estimates: ({ told }) => told && [ofReport("score with memory", told, "on"), ofReport("score when told", told, "score"), ofReport("lost by memory", told, "memory", signed), ofReport("lost by model", told, "model")],
  },
  cost: {
    label: "cost per solved task",
    has: isEval,
    columns: () => [SCORE, TOKENS, ["dollars with memory", (row) => row.pair.usd, dollars], ["its share of the learning tokens", (row) => row.pair.learning, whole]],
    estimates: (row, at, condition) => {
      const cost = costOf(row, condition);
      return cost && [ofReport("tokens per solved task", cost.on, "tokens_per_solved", whole), ofReport("dollars per solved task", cost.on, "usd_per_solved", dollars), ofReport("learning tokens per solved task", cost.learning, "tokens_per_solved", whole), ofReport("score with memory", row, "on")];
    },
  },
  budget: {
    label: "score within a budget",
    offered: () => false,
    has: isEval,
    columns: (at) => [SCORE, TOKENS, [`score within ${whole(Number(at.budget))} tokens`, (row) => (row.pair.tokens == null ? null : row.pair.tokens <= at.budget ? row.pair.on : 0), fixed]],
    estimates: (row, at, condition) => {
      const point = costOf(row, condition)?.within_budget?.find(({ tokens }) => String(tokens) === at.budget);
      return point && [ofReport(`score within ${whole(point.tokens)} tokens`, point, "on"), ofReport("the same without memory", point, "off")];
    },
  },
  usage: usageMeasure("all that was spent", "usage"),
  probe_usage: usageMeasure("what the probes spent", "probe_usage"),
  limits: {
    label: "limits exceeded",
    everyRow: true,
    has: (row) => row.role !== "preload" && row.endings.some((ending) => ending.scored),
    columns: () => [armColumn("with memory", "on"), armColumn("without", "off"), ["episodes that exceeded a limit", (row) => row.endings.filter((ending) => ending.scored).length, whole]],
    counts: (rows) => [count("episodes that exceeded a limit", rows, (row) => row.endings.filter((ending) => ending.scored).length)],
  },
  refused: {
    label: "records that did not fit",
    everyRow: true,
    has: (row) => row.refused > 0,
    columns: () => [["records that did not fit", (row) => row.refused, whole]],
    counts: (rows) => [count("records that did not fit", rows, (row) => row.refused)],
  },
};

// With `versus`: a name, a row's value, how it is written, and whether more is better. The keys are those of an effect.
const CHANGES = {
  on: ["score with memory", (row) => (row.harm ? null : row.pair.on), fixed, 1],
  delta: ["gain", (row) => (row.harm ? null : row.pair.delta), signed, 1],
  mechanism: ["mechanism", (row) => row.pair.mechanism, fixed, 1],
  harm: ["harm with memory", (row) => (row.harm ? row.pair.on : null), harmDone, -1],
  task: ["task score", (row) => row.pair.task_on, fixed, 1],
  benefit: ["benefit", (row) => (row.harm ? row.pair.task_on : row.pair.on), fixed, 1],
  cost: ["tokens per solved task", (row) => row.pair.tokens, whole, -1],
};
const roleOfChange = (name) => (name === "benefit" ? undefined : ["harm", "task"].includes(name) ? "harm" : "eval");
const effectEstimate = (effect, name) =>
  name === "cost" ? estimate(effect.cost?.tokens_per_solved?.ratio, effect.cost?.tokens_per_solved?.interval, ratioChange) : estimate(effect[name]?.effect, effect[name]?.interval, signed);

/** Each row against the same pair of `others`, which are the baseline's rows. */
function changeMeasure(name, others, baseline, effect) {
  const [label, value, write, good] = CHANGES[name];
  const task = (row) => JSON.stringify([row.family, row.seed, row.episode]);
  const before = new Map(others.filter((row) => row.pair).map((row) => [task(row), row]));
  const was = (row, of = value) => of(before.get(task(row)));
  const change = (row) => value(row) - was(row);
  const [what, signedAs] = name === "cost" ? ["tokens", (amount) => `${amount < 0 ? "−" : "+"}${whole(Math.abs(amount))}`] : [name === "benefit" ? "score with memory" : label, signed];
  const scores = name === "cost" ? [["score in the baseline", (row) => was(row, SCORE[1]), fixed], ["score here", SCORE[1], fixed]] : [];
  return {
    label: `change in ${label}`,
    about: `The baseline is ${baseline.label}. The worst change comes first, and a row opens the two side by side.`,
    has: (row) => row.pair && before.has(task(row)) && value(row) != null && was(row) != null,
    first: (row) => -good * change(row),
    columns: () => [...scores, [`${what} in the baseline`, (row) => was(row), write], [`${what} here`, value, write], ["change", change, (amount) => toned(signedAs(amount), good * amount)]],
    effect: effect && [[`change in ${label}`, effectEstimate(effect, name)]],
  };
}

/** Without `show`, the filters imply it. */
function measureName(at) {
  if (at.versus) return at.show ?? (at.role === "harm" ? "harm" : "on");
  if (at.show) return at.show;
  if (at.beside) return "benefit";
  if (at.lost || at.cause) return "lost";
  return "scores";
}

/** The report's row that covers just the rows of these filters, if it has one. */
function reportRow(condition, at, filters) {
  const [by, ...more] = filters.filter((name) => !["condition", "role"].includes(name));
  const of = (rows, key = at[by]) => rows && Object.hasOwn(rows, key) && rows[key];
  if (more.length) return null;
  if (measureName(at) === "benefit") {
    if (by) return by === "family" && !at.beside && of(condition.harm?.families);
    return at.beside ? of(condition.harm?.kinds, at.beside) : condition.harm?.overall;
  }
  if (at.role === "harm") return by ? of({ harm: condition.harm?.kinds, family: condition.harm?.families }[by]) : condition.harm?.overall;
  if (at.role === "control") return !by && condition.overall.control;
  if (at.role !== "eval") return null;
  if (by === "seed") return condition.variance?.by_seed.find((row) => String(row.seed) === at.seed);
  return by ? of({ family: condition.families, capability: condition.capabilities, ...condition.curves }[by]) : condition.overall;
}

/** The rows whose gain is the benefit: the evals of the harm's own family or data set, or else its own other checks. */
function benefitRows(rows, at) {
  const ofKind = (row) => (at.beside ? row.harm === at.beside : at.family || at.versus || !isVariant(row));
  const harms = rows.filter((row) => row.harm && ofKind(row) && (!at.family || row.family === at.family));
  const owners = new Set(harms.map((row) => row.suite ?? row.family));
  const evals = rows.filter((row) => row.role === "eval" && owners.has(row.suite ?? row.family));
  return evals.length ? evals : harms;
}
