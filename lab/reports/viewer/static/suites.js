// The tables and charts that a run's suites give. Nothing here knows any one suite.

const UNITS = { share: fixed, difference: signed, count: whole, dollars };
const DASHES = ["solid", "dot", "dash", "dashdot"];
const STROKES = ["solid", "dotted", "dashed", "dash-dotted"];

/** `each` folds a part for each condition. */
function suiteCards(shown, each) {
  return distinct(shown.flatMap((condition) => Object.keys(condition.suite_displays ?? {}))).map((suite) => {
    const parts = shown.map((condition) => ({ ...condition, ...condition.suite_displays[suite], to: { ...condition.to, suite, role: "any pair" } }));
    const titles = distinct(parts.flatMap((part) => part.charts.map((one) => one.title)));
    const worded = parts.filter((part) => part.tables.length + part.notes.length > 0);
    return [worded.length > 0 && wide(card(suite, "The suite's own figures, with 95% confidence intervals.", each(worded, suiteTables))), titles.map((title) => suiteChart(title, parts))];
  });
}

function suiteTables({ tables, notes, to }) {
  // A suite does not say which pairs each of its numbers rests on, so none is a link.
  const number = ({ value, interval, unit }) => (interval || value == null ? estimate(value, interval, UNITS[unit]) : el("b", UNITS[unit](value)));
  const draw = ({ title, columns, rows }) => table([title, ...columns], rows.map((row) => row.map((cell) => (typeof cell === "string" ? cell : number(cell)))));
  return [tables.map((one) => (one.detail ? folded(one.title, () => draw(one)) : draw(one))), notes.map((text) => note(text)), el("p", behind(to, "All the pairs of this suite"))];
}

function suiteChart(title, parts) {
  const drawn = parts.flatMap((part) => part.charts.filter((one) => one.title === title).map((one) => [part, one]));
  const names = distinct(drawn.flatMap(([, one]) => Object.keys(one.lines)));
  const [, { x, y, log_x }] = drawn[0];
  const ticks = distinct(drawn.flatMap(([, one]) => Object.values(one.lines).flat().map(([at]) => at)));
  const [low, high] = [Math.min(...ticks), Math.max(...ticks)];
  // The conditions stand a little apart, or their bars would hide each other.
  const apart = (at, position) => {
    const shift = dodge(position, drawn.length) / 12;
    return log_x ? at * (high / low) ** shift : at + (high - low) * shift;
  };
  const traces = drawn.flatMap(([{ index, label }, one], position) =>
    Object.entries(one.lines).map(([name, line]) => {
      const points = line.map(([at, { value, interval, unit }]) => ({ x: apart(at, position), y: value, ys: interval, about: [label, `${x}: ${at}`, `${name}: ${inWords(value, interval, UNITS[unit])}`] }));
      return series(index, points, { mode: "lines+markers", ...(names.length > 1 && { name: literal(`${label}: ${name}`) }), line: { color: colour(index), width: 1.5, dash: DASHES[names.indexOf(name) % DASHES.length] } });
    }),
  );
  const xaxis = axis(x, { type: log_x ? "log" : "linear", zeroline: false, tickvals: ticks.length <= 12 ? ticks : undefined });
  const key = names.length > 1 ? ` Lines: ${names.map((name, at) => `${name} (${STROKES[at % STROKES.length]})`).join(", ")}.` : "";
  return card(title, `Bars are 95% confidence intervals.${key}`, chart(traces, { xaxis, yaxis: axis(y, { rangemode: "tozero" }) }));
}
