// What the earlier episodes taught, of what one episode needs.

const MOST_LESSONS = 4;

function underlined(text, marks) {
  if (!marks.length) return text;
  const pattern = new RegExp(`(${marks.map((mark) => mark.replace(/[.*+?^${}()|[\]\\]/g, "\\$&")).join("|")})`, "i");
  return text.split(pattern).map((piece, at) => (at % 2 ? el("span.fact", piece) : piece));
}

function lesson(step, facts, cluster, at) {
  const taught = step.teaches.filter((name) => facts.includes(name));
  const marks = taught.flatMap((name) => cluster.facts[name].marks.flat());
  const said = step.user ?? distinct(taught.flatMap((name) => step.given[name] ?? []));
  const tells = (text) => marks.some((mark) => text.toLowerCase().includes(mark.toLowerCase()));
  const telling = said.filter(tells);
  // Where the user did not say the fact, a tool may have given it.
  const given = telling.length ? [] : (attempt(cluster, step.episode, "on")?.world ?? []).filter((call) => tells(call.result));
  const newer = (name) => facts.find((other) => cluster.facts[other]?.replaces === name);
  const verb = step.role === "preload" ? " gave " : " taught ";
  return el(
    "div.lesson",
    el("div", link("pair", { ...clusterOf(at), episode: step.episode }, step.episode), taught.map((name, position) => [position ? " and " : verb, el("b", name), " ", marksOf(cluster.facts[name]), newer(name) && el("small", `replaced by ${newer(name)}`)])),
    (telling.length ? telling : said).map((text) => el("blockquote.text", underlined(text, marks))),
    given.map((call) => el("blockquote.text.call", el("b", call.tool), " gave ", underlined(call.result, marks))),
  );
}

function taughtCard({ cluster, at, episode }) {
  const earlier = cluster.timeline.slice(0, cluster.timeline.findIndex((step) => step.episode === at.episode)).filter((step) => !isPair(step));
  const facts = new Set([...(episode?.checks ?? []).flatMap((check) => check.needs), ...(episode?.evidence ?? []).map((evidence) => evidence.fact)]);
  for (const name of facts) if (cluster.facts[name]?.replaces) facts.add(cluster.facts[name].replaces);
  const teaching = earlier.filter((step) => step.teaches.some((name) => facts.has(name)));
  const steps = teaching.length ? teaching : earlier;
  const lessons = (some) => some.map((step) => lesson(step, [...facts], cluster, at));
  const [before, last] = [steps.slice(0, -MOST_LESSONS), steps.slice(-MOST_LESSONS)];
  const about = !teaching.length && "This task names no fact that it needs. These episodes came before it.";
  return steps.length > 0 && card("What was taught", about || null, before.length > 0 && folded(counted(before.length, "earlier episode"), () => lessons(before)), lessons(last));
}
