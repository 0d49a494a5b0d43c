// Two conditions as a whole, of one run or of two: A is the baseline, and B is measured against it.

const signedAs = (write) => (value) => `${value < 0 ? "−" : "+"}${write(Math.abs(value))}`;
const VERDICT_TONES = { better: "good", worse: "bad" };

/** The address names B as other pages name their condition, and A in `versus`. */
function compared(at, run, runs) {
  const all = everyCondition(runs, run);
  const b = conditionNamed(at.condition ?? (run.conditions.length > 1 && at.versus !== "1" ? 1 : 0), runs, run);
  return [at.versus ? conditionNamed(at.versus, runs, run) : [...all.filter((one) => one.run === b.run), ...all].find((one) => one.versus !== b.versus), b, all];
}

async function comparePage(at, run, runs) {
  const [a, b, all] = compared(at, run, runs);
  if (!a) return el("p.empty", "There is only one condition here. To compare two runs, give both: lab view before.db after.db");
  const to = (before, after) => ({ run: after.run, condition: after.condition, versus: versusOf(before, after.run) });
  const options = all.map((one) => [one.versus, one.fullLabel]);
  const picked = (versus) => conditionNamed(versus, runs, run);
  const choices = el(
    "div.filters.sides",
    choice("A, the baseline", options, a.versus, (versus) => go("compare", to(picked(versus), b))),
    choice("B", options, b.versus, (versus) => go("compare", to(a, picked(versus)))),
    link("compare", to(b, a), "Swap"),
  );
  if (a.versus === b.versus) return [choices, el("p.empty", "A and B are the same. Choose another for one of them.")];
  const result = await load(b.run, "compare", b.condition, a.run, a.condition).catch((error) => ({ error: error.message }));
  if (result.error) return [choices, el("p.banner.problem", result.error)];
  const [found] = result.comparisons;
  const level = (share) => `${Number((100 * share).toPrecision(3))}%`;
  const corrected = `The range is a confidence interval at ${level(result.level)}, so that all in this table hold together at 95%.`;
  return [
    choices,
    el("section.card.headline", el("p.conclusion", found.conclusion), note(el("b", "A"), ` is ${a.fullLabel}. `, el("b", "B"), ` is ${b.fullLabel}.`)),
    distinct([...found.notes, ...result.notes]).map((text) => el("p.banner", text)),
    card("Differences", `On the pairs that both have, by family, seed and episode. ${corrected}`, differenceTable(found, result.names)),
    found.cost && card("Cost with memory", `These intervals are corrected apart, and are at ${level(result.cost_level)}.`, costDifferences(found.cost, result.names)),
    changedPairs(found.changed, a, b),
  ];
}

function differenceRow(name, row, write = fixed, changed = signed) {
  if (!row) return [term(name), estimate(null), estimate(null), estimate(null), null];
  const change = "ratio" in row ? estimate(row.ratio, row.interval, ratioChange) : estimate(row.difference, row.interval, changed);
  return [term(name), write(row.before), write(row.after), change, chip(row.verdict, VERDICT_TONES[row.verdict])];
}

function differenceTable({ differences }, names) {
  const forms = { gain: [signed], tokens: [whole, signedAs(whole)], cost: [dollars, signedAs(dollars)] };
  const rows = Object.entries(differences).filter(([name, row]) => row || !["harm", "task"].includes(name));
  return table(["", "A", "B", "B − A", "B is"], rows.map(([name, row]) => differenceRow(names[name], row, ...(forms[name] ?? []))));
}

function costDifferences(cost, names) {
  const ratios = [["tokens_per_solved", whole], ["usd_per_solved", dollars], ["learning_tokens_per_solved", whole]];
  const within = differenceRow(cost.budget ? `score within ${whole(cost.budget)} tokens` : "score within a budget", cost.within_budget);
  return table(["", "A", "B", "change", "B is"], [within, ...ratios.map(([name, write]) => differenceRow(names[name], cost[name], write))]);
}

function changedPairs(changed, a, b) {
  const worse = changed.filter((item) => item.direction === "worse").length;
  const cells = (item) => [
    link("pair", { ...clusterOf({ ...item, ...a }), episode: item.episode, versus: versusOf(b, a.run) }, rowName(item)),
    [item.harm && chip(roleName(item)), [["A", item.before], ["B", item.after]].map(([name, side]) => side.lost.map((fact) => el("div", el("small", `In ${name}, ${fact.sentence}`))))],
    outcome(item.before.on, item),
    outcome(item.after.on, item),
    gained(item.after.on - item.before.on, item),
  ];
  if (!changed.length) return card("Changed pairs", null, el("p.empty", "No pair has another result with memory in B than in A."));
  const about = `With memory, ${whole(worse)} got worse and ${whole(changed.length - worse)} got better. The worst comes first, and a row opens the two side by side.`;
  return card("Changed pairs", about, paged(changed, (some) => table(["family/seed/episode", "", "A", "B", "B − A"], some.map(cells), 2)));
}
