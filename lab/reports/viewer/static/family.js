// One family and seed: each fact's path, and what each episode did to the state.

async function familyPage(asked, run) {
  const rows = await load(run.name, "episodes");
  if (!rows.length) return el("p.empty", "No episode has finished yet.");
  const at = { run: run.name, condition: asked.condition ?? rows[0].condition, family: asked.family ?? rows[0].family };
  const ofFamily = rows.filter((row) => row.family === at.family && String(row.condition) === String(at.condition));
  const seeds = distinct(ofFamily.map((row) => row.seed));
  at.seed = asked.seed ?? seeds[0] ?? 0;
  const pick = (label, name, options) => choice(label, options, at[name], (value) => go("family", { ...at, [name]: value }));
  const filters = el(
    "div.filters",
    pick("Condition", "condition", [...run.conditions.entries()]),
    pick("Family", "family", distinct(rows.map((row) => row.family)).map((name) => [name, name])),
    pick("Seed", "seed", seeds.map((seed) => [seed, seed])),
  );
  const listed = ofFamily.filter((row) => String(row.seed) === String(at.seed));
  if (!listed.length) return [filters, el("p.empty", "This run has no episode of that condition, family and seed.")];
  const [cluster, report] = await Promise.all([loadCluster(at), load(run.name, "report")]);
  const step = (found) => timelineStep(found, cluster, at, report, listed.find((row) => row.episode === found.episode));
  return [
    filters,
    el("h1", at.family),
    cluster.summary && note(cluster.summary),
    Object.keys(cluster.facts).length > 0 && card("Each fact's path", "From the episode that taught it to those that needed it, with memory on.", paths(cluster, at)),
    card("Timeline", "Learn episodes change the state. Evals and controls start from it, and never write back.", el("ol.timeline", cluster.timeline.map(step))),
  ];
}

const marksOf = (fact) => (fact.marks.length ? fact.marks.map((spellings) => el("code", spellings.join(" | "))) : el("small", "no literal text to look for"));

function paths(cluster, at) {
  const rows = Object.entries(cluster.facts).map(([name, fact]) => {
    let wasHeld = false;
    const stops = cluster.timeline.map((step) => {
      const [taught, holds] = [step.teaches.includes(name), fact.marks.length ? step.holds?.includes(name) : undefined];
      const evidence = attempt(cluster, step.episode, "on")?.evidence.find((found) => found.fact === name);
      const events = present([
        taught && chip("taught"),
        holds === true && !wasHeld && chip("saved", "good"),
        holds === false && (wasHeld ? chip("gone from the state", "warn") : taught && chip("not saved word for word", "bad")),
        evidence && stages(evidence),
      ]);
      wasHeld = holds ?? wasHeld;
      return events.length > 0 && el("span.stop", link("pair", { ...at, episode: step.episode }, step.episode), el("span", events));
    });
    return [[el("b", name), fact.replaces && el("small", ` replaces ${fact.replaces}`), el("div", marksOf(fact))], el("div.path", stops)];
  });
  return table(["fact and its marks", "path"], rows, 2);
}

function difference(change) {
  const text = change.words ? change.words.map(([side, words]) => (side === "same" ? words : el(side, words))) : marked(change.text);
  const head = `${change.kind} · ${change.store}`;
  const body = el("div.text", text);
  return el(`div.change.${change.kind}`, change.store === "history" ? folded(head, () => body) : [el("small", head), body]);
}

function timelineStep(step, cluster, at, report, row) {
  const on = attempt(cluster, step.episode, "on");
  const learning = !isPair(step);
  const to = { ...at, episode: step.episode };
  const unchanged = step.changes ? "The state did not change." : "What it did to the state is unknown.";
  return el(
    learning ? "li.learning" : "li",
    el("h3", link("pair", to, step.episode), chip(step.harm ? `harm: ${step.harm}` : step.role), el("small", step.date), step.teaches.length > 0 && el("small", `teaches ${step.teaches.join(", ")}`)),
    (step.user ?? []).map((text) => el("blockquote.text", text)),
    !on && !row?.excluded && note("Not run yet."),
    row?.excluded ? el("p", chip(`Excluded. ${row.excluded}`, "warn")) : on && on.ending !== "done" && el("p", chip(on.meaning, "warn")),
    learning && on && (step.changes?.length ? step.changes.map(difference) : note(unchanged)),
    row?.pair && el("p", link("pair", to, `${row.harm ? "" : "score "}${outcome(row.pair.on, row)} with memory, ${outcome(row.pair.off, row)} without`), row.pair.task_on != null && el("small", ` task score ${fixed(row.pair.task_on)} and ${fixed(row.pair.task_off)}`)),
    losses(report, to).map((loss) => el("p.bad", loss.sentence)),
  );
}
