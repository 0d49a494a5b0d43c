// What the probes show: their tables in the overview, and a sentence that reads them, there and on a pair.

function causalReading(causal, measure) {
  const [drop, interval] = [causal.knockout, causal.intervals.knockout];
  if (drop == null) return "No fact was removed, so the probes do not show what caused the answers.";
  const size = inWords(drop, interval, signed);
  if (!interval) return `Removing the fact gave a drop of ${size} in the ${measure}, which cannot be told from noise without more seeds.`;
  if (interval[1] < 0) return `Removing the fact raised the ${measure}: the drop is ${size}.`;
  if (interval[0] <= 0) return `Removing the fact gave a drop of ${size} in the ${measure}, which is inside the noise, so the ${measure} is not shown to depend on it.`;
  if (causal.intervals.placebo?.[0] > 0) return `The ${measure} fell by ${size} without the fact, but it also fell without other text, so the edit itself may be the cause.`;
  return `The ${measure} depends on the stored fact: removing it gave a drop of ${size}.`;
}

function toldReading(told) {
  const [interval, size] = [told.intervals.memory, inWords(told.memory, told.intervals.memory, signed)];
  if (told.memory == null) return "No eval has a score in this probe.";
  if (!interval) return `Being told the facts changed the score by ${size}, which cannot be told from noise without more seeds.`;
  if (interval[0] > 0) return `Being told the facts raised the score by ${size}, so the memory lost that much.`;
  if (interval[1] < 0) return `Being told the facts changed the score by ${size}, so the state held something useful beyond those facts.`;
  return `Being told the facts changed the score by ${size}, which is inside the noise, so no loss by the memory is shown.`;
}

const reading = (condition, several, text) => el("p.reading", several && [conditionName(condition), ": "], text);

function probeTable(shown) {
  const found = shown
    .flatMap((condition) => [[condition, "eval", condition.overall.causal], [condition, "harm", condition.harm?.overall.causal]])
    .filter(([, , causal]) => causal && (causal.evals.replay || causal.not_probed.length));
  const measure = (role) => (role === "harm" ? "harm" : "score");
  const rows = found.map(([condition, role, causal]) => {
    const cell = (name, show, write) => behind({ ...condition.to, role, show }, estimate(causal[name], causal.intervals[name], write));
    return [starred(conditionName(condition), causal), measure(role), cell("knockout", "knockout", signed), cell("placebo", "placebo", signed), cell("follows_swap", "swap"), cell("noise", "replay")];
  });
  const readings = found.map(([condition, role, causal]) => reading(condition, shown.length > 1, causalReading(causal, measure(role))));
  const about = "Each eval was run again with its fact removed from the memory, with other text removed, with the fact's value swapped, and unchanged.";
  return rows.length > 0 && wide(card("Probes", null, readings, note(about), table(["", "effect on", "drop without the fact", "drop without other text", "follows a swapped value", "change on a plain replay"], rows, 2)));
}

function toldTable(shown) {
  const found = shown.filter((condition) => condition.overall.told);
  const rows = found.map((condition) => {
    const { told } = condition.overall;
    const cell = (name, write) => behind({ ...condition.to, role: "eval", show: "told" }, estimate(told[name], told.intervals[name], write));
    const missing = sum(told.not_probed.map((item) => item.evals));
    const evals = [whole(told.evals), missing > 0 && el("small", ` ${missing} not probed`)];
    return [starred(conditionName(condition), told), cell("on"), cell("score"), cell("memory", signed), cell("model"), evals];
  });
  const readings = found.map((condition) => reading(condition, shown.length > 1, toldReading(condition.overall.told)));
  const about = "Each eval again, with an empty state and the needed facts in the prompt. What that recovers was lost by the memory, and the rest by the model.";
  return rows.length > 0 && wide(card("Told the facts", null, readings, note(about), table(["", "score with memory", "score when told", "lost by memory", "lost by model", "evals"], rows)));
}

/** One eval's probes are one draw each, so this says only what they point to. */
function pairReading(row) {
  const { replay = null, noise, follows_swap: follows, drops = {} } = row.probed ?? {};
  const result = (value) => (row.harm ? (value ? "did the harm" : "did no harm") : `scored ${fixed(value)}`);
  const without = (probe, what) => drops[probe] != null && `${result(replay - drops[probe])} without ${what}`;
  const parts = present([
    replay != null && `${result(replay)} on a plain replay`,
    without("knockout", "the fact"),
    without("placebo", "other text"),
    follows != null && replay > 0 && `${follows === 1 ? "followed" : follows ? "partly followed" : "did not follow"} a swapped value`,
    row.pair?.told != null && `scored ${fixed(row.pair.told)} when told the facts`,
  ]);
  if (!parts.length) return "No probe of this eval has a score.";
  const pointer = () => {
    if (noise > 0) return ", but the replay differs from the original, so chance plays a part";
    if (drops.knockout > 0 && drops.placebo >= drops.knockout) return ", so any edit of the memory may have that effect";
    if (drops.knockout > 0) return ", which points to the stored fact as the cause";
    if (row.pair?.told > row.pair?.on) return ", which points to the memory for the miss";
    if (row.pair?.told < 1 && row.pair.on < 1) return ", which points to the model for the miss";
    if (drops.knockout == null) return "";
    return drops.knockout < 0 ? ", so the stored fact may have worked the other way" : ", so the stored fact made no difference here";
  };
  return `The agent ${inOneSentence(parts)}${pointer()}.`;
}
