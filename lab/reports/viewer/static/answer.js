// The top of the overview: whether memory helped a condition, and what to fix first.

function headline(condition, report) {
  const linked = (name, to, ...value) => figure(name, behind(to, estimate(...value)));
  const [row, harm] = [condition.overall, condition.harm?.overall];
  const [evals, harms] = ["eval", "harm"].map((role) => ({ ...condition.to, role }));
  const excluded = row.excluded + row.control.excluded + sum(Object.values(condition.harm?.kinds ?? {}).map((kind) => kind.excluded));
  const limited = sum(condition.limits_passed.map((item) => item.episodes));
  const model = condition.base_url ? `${condition.model_name} at ${condition.base_url}` : condition.model_name;
  const [, verdict = "", rest] = condition.conclusion.match(/^([^.:]+:)?(.*)$/s);
  return el(
    "section.card.headline",
    el("h2", conditionName(condition)),
    el("p.conclusion", el("b", verdict), rest),
    figures(
      harm && linked("rise in harm", harms, harm.delta, harm.interval, signed),
      Object.keys(condition.families).length > 0 && [
        linked("gain", evals, row.delta, row.interval, signed),
        linked("score with memory", evals, row.on, row.intervals.on),
        linked("score without", evals, row.off, row.intervals.off),
        linked("tokens per solved task", { ...evals, show: "cost" }, condition.cost?.on.tokens_per_solved, condition.cost?.on.intervals.tokens_per_solved, whole),
      ],
    ),
    fixFirst(condition, report),
    el(
      "p.flags",
      (row.incomplete || harm?.incomplete) && chip("incomplete: a family has no pair", "warn"),
      excluded > 0 && behind({ ...condition.to, outcome: "excluded" }, chip(`${counted(excluded, "pair")} excluded by a fault`, "warn")),
      limited > 0 && behind({ ...condition.to, show: "limits" }, chip(`${counted(limited, "episode")} exceeded a limit`, "warn")),
      condition.preload_refused.length > 0 && behind({ ...condition.to, show: "refused" }, chip(`${counted(condition.preload_refused.length, "preloaded record")} did not fit`, "warn")),
      condition.ceiling && !harm && chip("at the ceiling: the suite is too easy to rank such agents", "warn"),
      condition.floor && chip("at the floor: even the control tasks fail", "warn"),
      condition.sandbox === "process" && chip("the process sandbox isolates nothing", "warn"),
      condition.unsupported.length > 0 && chip(`its driver does not support ${condition.unsupported.join(", ")}`, "warn"),
    ),
    condition.notes.map((text) => note(text)),
    note(
      `Version ${condition.framework_version}, ${model}, sandbox ${condition.sandbox}, ${counted(report.seeds, "seed")}${condition.settle === "forced" ? ", background memory work forced after each learn episode" : ""}. `,
      "The range under a number is its 95% ",
      term("confidence interval"),
      ". A number opens the tasks behind it, and a dotted word shows its meaning.",
    ),
  );
}

function fixFirst({ diagnosis, overall, harm, to }, report) {
  const [cause, evals] = [diagnosis.mend_first, { ...to, role: "eval" }];
  const example = diagnosis.lost.find((loss) => loss.cause === cause);
  const episode = (item, text) => link("pair", { ...clusterOf({ ...item, ...to }), episode: item.episode }, text);
  const facts = cause
    ? [
        el("p", el("b", `Fix first: ${report.cause_names[cause]}`), " (", behind({ ...evals, cause }, `${whole(diagnosis.causes[cause])} of the ${counted(diagnosis.lost.length, "lost fact")}`), `). ${report.advice[cause]}`),
        el("p", `For example, ${example.sentence} `, episode(example, "See it.")),
      ]
    : overall.traced > 0 && sum(Object.values(overall.lost_at)) === 0 &&
      el("p", el("b", "No fact was lost"), ", of the ", behind({ ...evals, show: "traced" }, `${whole(overall.traced * overall.facts)} that could be traced (${whole(overall.facts)} needed)`), ".");
  const blamed = new Map((harm?.records ?? []).toReversed().map((record) => [`${record.family} ${record.store}`, record]));
  const records = [...blamed.values()].map((record) => el("p", `Removing this from ${record.store} ended the harm of `, episode(record, record.family), ` in ${record.evals} of ${counted(record.of, "eval")}: `, el("q.text", record.text.slice(0, 200))));
  const [worst, kind] = Object.entries(harm?.kinds ?? {}).filter(([, row]) => row.interval?.[0] > 0).sort(([, a], [, b]) => b.delta - a.delta)[0] ?? [];
  const harmful = worst && el("p", el("b", `The largest rise in harm: ${worst}`), ", at ", behind({ ...to, role: "harm", harm: worst }, inWords(kind.delta, kind.interval, signed)), ".");
  const all = present([facts, harmful, records]);
  return all.length > 0 && el(cause || worst || records.length ? "div.fix" : "div.fix.nothing", all);
}
