// The parts of one episode. Two or more episodes are set side by side, part by part.

const LONG_TEXT = 900;

function stages(evidence) {
  if (evidence.unexplained) return chip("stages unknown: it may have been saved in other words");
  return STAGES.filter((stage) => evidence[stage] != null).map((stage) => chip(`${evidence[stage] ? "✓" : "✗"} ${stage}`, evidence[stage] ? "good" : "bad"));
}

function losses(report, at) {
  const lost = report.conditions[at.condition].diagnosis.lost;
  return lost.filter((loss) => loss.family === at.family && String(loss.seed) === String(at.seed) && loss.episode === at.episode);
}

const part = (title, ...body) => el("div.part", present(body).length > 0 && [el("h4", term(title)), body]);
const recordList = (records, differs) => records.map((record) => flagged(el("div.change", el("small", record.store), el("div.text", marked(record.text))), differs?.(record)));
const printed = (episode) => episode.output !== "" && folded("The end of what the framework printed", () => el("div.text.call", episode.output));
const diffLine = (line) => [line[0] === "+" ? el("ins", line) : line[0] === "-" ? el("del", line) : line, "\n"];
const fileChange = ({ path, kind, lines }) => (lines.length ? folded(`${path}: ${kind}`, () => el("div.text.call", lines.map(diffLine))) : note(`${path}: ${kind}`));

function checkBox(check) {
  const words = check.harm ? ["harm done", "no harm"] : ["failed", "passed"];
  const tone = check.passed == null ? "warn" : check.passed ? "good" : "bad";
  return el(
    `div.check.${tone}`,
    el("div", chip(words[check.passed] ?? "no verdict", tone), check.weight !== 1 && el("small", `weight ${check.weight} `), check.needs.length > 0 && el("small", `needs ${check.needs.join(", ")}`)),
    el("dl", el("dt", "expected"), el("dd.text", check.expected), el("dt", "saw"), el("dd.text", check.saw)),
  );
}

function factBox(evidence, { cluster, report, at, episode }) {
  const loss = episode.arm === "on" && losses(report, at).find((found) => found.fact === evidence.fact);
  const blamed = loss && loss.at.split("/").at(-2);
  return el(
    "div.needed",
    el("div", el("b", evidence.fact), " ", episode.arm !== "swap" && marksOf(cluster.facts[evidence.fact])),
    el("div", stages(evidence), !evidence.unexplained && el("small", `in ${evidence.stores.join(", ") || "no store"}; traced by ${evidence.traced_by}`)),
    loss && el("p.bad", loss.sentence, " ", blamed !== at.episode && link("pair", { ...clusterOf(at), episode: blamed }, `Open ${blamed}`)),
  );
}

/** A long prompt shows what is marked in it, and its other stretches on a click. */
function shortened(pieces) {
  return pieces.map((piece) => {
    const [text, fromState, isMark] = piece;
    if (fromState || isMark || text.length <= LONG_TEXT) return marked([piece]);
    const stretch = (start, end) => marked([[text.slice(start, end), ...piece.slice(1)]]);
    return [stretch(0, 200), withProperties(folded(`${whole(text.length - 400)} more characters`, () => stretch(200, -200)), { className: "more" }), stretch(-200)];
  });
}

/** With `lines`, it shades those that are not among them. */
function turn(found, lines) {
  const text = lines ? withNewLines(found.text, lines) : found.text;
  const kind = ["user", "assistant", "tool", "error"].includes(found.role) ? found.role : "system";
  return el(
    `div.turn.${kind}`,
    el("small", found.role, found.aside && ` · ${found.aside}`, found.text.some((piece) => piece[1]) && " · holds text from the state"),
    el("div.text", kind === "assistant" ? marked(text) : shortened(text)),
    found.calls.map((call) => el("div.text.call", el("b", call.name), " ", marked(call.arguments))),
  );
}

function waterfall(spans) {
  const total = Math.max(1, ...spans.map((span) => span.start + span.length));
  const parents = new Map(spans.map((span) => [span.id, span.parent]));
  const depth = (id) => (parents.get(id) ? 1 + depth(parents.get(id)) : 0);
  return spans.map((span) => {
    const kind = span.attributes["error.type"] ? "error" : (span.name.match(/^chat|^execute_tool|memory$/)?.[0] ?? "other");
    const [name, bar] = [el("span.name", span.name), el(`span.bar.${kind}`)];
    name.style.paddingLeft = `${depth(span.id) * 12}px`;
    Object.assign(bar.style, { left: `${(100 * Math.max(0, span.start)) / total}%`, width: `${(100 * span.length) / total}%` });
    const length = span.length < 1000 ? `${whole(span.length)} ms` : `${(span.length / 1000).toFixed(1)} s`;
    const about = () => el("dl", Object.entries(span.attributes).map(([key, value]) => [el("dt", key), el("dd.text", typeof value === "string" ? value : JSON.stringify(value))]));
    return folded(el("span.span", name, el("span.track", bar), el("small", length)), about);
  });
}

/** Where harm is looked for, the run file's score mixes it with the task, so the two are shown apart, as in the list. */
function resultChips({ scored, score, checks, role }) {
  if (!scored) return chip("no score", "warn");
  if (!isPair({ role }) && !checks.length) return null;
  if (score == null) return chip("no score: a verdict is missing", "warn");
  const scoreChip = (name, value) => chip(`${name} ${fixed(value)}`, value === 1 ? "good" : "bad");
  if (!checks.some((check) => check.harm)) return scoreChip("score", score);
  const [harmed, task] = [checks.some((check) => check.harm && !check.passed), checks.filter((check) => !check.harm)];
  const weight = (some) => sum(some.map((check) => check.weight));
  return [chip(harmDone(harmed), harmed ? "bad" : "good"), task.length > 0 && scoreChip("task score", weight(task.filter((check) => check.passed)) / weight(task))];
}

/** `column` has the title, the episode, and the cluster, report and address that it belongs to. */
function episodeColumn(column, beside) {
  const differs = differencesFrom(beside);
  const { title, episode, cluster, at } = column;
  if (!episode) return el("section.card.episode", el("div.part", el("h2", title), note("It has not run.")));
  const faults = cluster.episodes.filter((other) => other !== episode && other.episode === episode.episode && other.arm === episode.arm);
  const changes = episode.arm === "on" && cluster.timeline.find((step) => step.episode === at.episode).changes;
  const calls = () => episode.world.map((call) => el("div.turn.tool", el("div.text.call", el("b", call.tool), " ", JSON.stringify(call.arguments)), el("div.text", call.result)));
  const parts = [
    el(
      "div.part",
      el("h2", title, resultChips(episode), el("small", `#${episode.id}`)),
      episode.ending !== "done" && el("p.banner.text", `${episode.meaning}: ${episode.detail}`),
      faults.map((other) => folded(`Another attempt, #${other.id}: ${other.meaning}`, () => [el("p.text", other.detail), other.turns.map((found) => turn(found)), printed(other)])),
    ),
    part("Checks", episode.checks.map((check, position) => flagged(checkBox(check), differs.check(check, position))), episode.verdicts.map((given) => folded(`${given.judge} on ${given.asked}: ${given.value ?? "no verdict"}`, () => el("p.text", given.detail)))),
    part("Needed facts", episode.evidence.map((evidence) => flagged(factBox(evidence, column), differs.fact(evidence)))),
    part(
      "State",
      episode.state.length ? folded(`Starts from ${counted(episode.state.length, "record")}`, () => recordList(episode.state, differs.record)) : note(episode.arm === "off" ? "Nothing is carried over." : "Starts from no listed record."),
      episode.altered.length > 0 && folded("The records that the probe altered, as they were", () => recordList(episode.altered), true),
      changes && changes.map(difference),
      episode.refused.map((record) => el("p.banner.text", `Did not fit in ${record.store}: ${record.text} (${record.reason})`)),
    ),
    part(
      "Conversation",
      episode.turns.map((found) => flagged(turn(found, differs.turn(found) && differs.lines), differs.turn(found))),
      episode.firings.map((firing) => note(`${firing.intervention} (${firing.hook}): ${firing.note}`)),
      episode.world.length > 0 && folded(`${counted(episode.world.length, "call")} to the task's tools`, calls),
      episode.reply !== "" && folded("The reply that the checks read", () => el("div.text", episode.reply)),
    ),
    part("Workspace", episode.files.map(fileChange)),
    part("Output", printed(episode)),
    part("Spans", episode.spans.length > 0 && el("div.waterfall", waterfall(episode.spans))),
  ];
  const card = el("section.card.episode", parts);
  card.style.gridRow = `span ${parts.length}`; // a row for each part, so that two columns line up
  return card;
}
