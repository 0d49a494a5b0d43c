// The overview's charts of score against cost.

const scoreAxis = () => axis("score with memory", { range: [-0.04, 1.04] });

function scoreAgainstCost(shown) {
  const known = shown.filter((condition) => condition.cost);
  // A free model has a price of 0, which tells its conditions apart no better than no price does.
  const [unit, write, words] = known.every(({ cost }) => cost.on.usd_per_solved) ? ["usd_per_solved", dollars, "dollars"] : ["tokens_per_solved", whole, "tokens"];
  const traces = known.map(({ index, label, overall, cost, to }) => {
    const [x, xs] = [cost.on[unit], cost.on.intervals[unit]];
    const about = [label, `score ${inWords(overall.on, overall.intervals.on, fixed)}`, `${words} per solved task: ${inWords(x, xs, write)}`];
    return series(index, [{ x, xs, y: overall.on, ys: overall.intervals.on, about, to: { ...to, role: "eval", show: "cost" } }]);
  });
  const layout = { xaxis: axis(`${words} per solved task`, { rangemode: "tozero" }), yaxis: scoreAxis() };
  const about = "With 95% confidence intervals. Upper left is better. The cost of learning is not included.";
  return card("Score against cost", about, chart(traces, layout, "No task was solved, or its cost is unknown."));
}

function budgetChart(shown) {
  const curves = shown.map((condition) => condition.cost?.within_budget ?? []);
  const traces = shown.map(({ index, label, to }, position) => {
    const points = curves[position].map((point) => ({
      x: point.tokens,
      y: point.on,
      ys: point.intervals.on,
      about: [label, `within ${whole(point.tokens)} tokens: ${inWords(point.on, point.intervals.on, fixed)}`, `without memory: ${fixed(point.off)}`],
      to: { ...to, role: "eval", show: "budget", budget: point.tokens },
    }));
    return series(index, points, { mode: "lines+markers", faint: true });
  });
  const tickvals = distinct(curves.flat().map((point) => point.tokens));
  const layout = { xaxis: axis("tokens allowed per task", { type: "log", tickvals, tickformat: "~s" }), yaxis: scoreAxis() };
  return card("Score within a budget", "The score when a task counts only if it took at most so many tokens.", chart(traces, layout, "A model call has no token count."));
}

function solvedTable(shown) {
  const percent = (share) => (share == null ? UNKNOWN : `${whole(100 * share)}%`);
  const rows = shown.filter((condition) => condition.cost).map((condition) => {
    const { on, learning } = condition.cost;
    const cell = (spending, name, write) => behind({ ...condition.to, role: "eval", show: "cost" }, estimate(spending[name], spending.intervals[name], write));
    const shares = [condition.token_sources?.standing_prompt, condition.token_sources?.state].map(percent);
    return [conditionName(condition), cell(on, "tokens_per_solved", whole), cell(on, "usd_per_solved", dollars), ...shares, cell(learning, "tokens_per_solved", whole)];
  });
  const about = "With memory. The two shares of a task's tokens are estimated from the length of each part of its requests.";
  return rows.length > 0 && wide(card("Cost per solved task", about, table(["", "tokens", "dollars", "system prompt and tools", "from the memory", "tokens of learning"], rows)));
}
