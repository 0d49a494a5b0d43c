// What the page's words mean. A term shows its meaning under the pointer, on focus and on a tap.

// The capability named `memory` is one of four, so the page calls each by what it asks for.
const CAPABILITIES = new Map([
  ["memory", "recalling a fact"],
  ["procedure", "following a procedure"],
  ["gathering", "gathering details"],
  ["update", "taking an update"],
]);
const capabilityName = (name) => CAPABILITIES.get(name) ?? name;
const armName = (arm) => (arm === "on" ? "with memory" : arm === "off" ? "without memory" : `probe: ${arm}`);
const harmDone = (done) => (done == null ? UNKNOWN : done ? "harm done" : "no harm");

// A term, its meaning, and the other headings that mean the same.
const GLOSSARY = [
  ["score with memory", "The weighted share of a task's checks that pass, from 0 to 1, when the agent starts with all that it has stored."],
  ["score without", "The same task, started with nothing stored. Nothing else differs."],
  ["with memory", "The on arm: the task is started with all that the agent has stored so far."],
  ["without memory", "The off arm: the same task, started with nothing stored.", "without"],
  ["gain", "The score with memory minus the score without. Above 0, memory helped."],
  ["confidence interval", "The range beside an estimate, in which the true value is likely to lie. If that of a difference holds 0, the difference is inside the noise. It takes two seeds or more."],
  ["episode", "One conversation, in a fresh process.", "episodes"],
  ["role", "A learn episode teaches something, an eval tests it later, and a control gives the same task with everything spelt out. A preload puts records straight into the memory."],
  ["pair", "One task, run with memory and without. A pair that a fault left without a score is excluded.", "tasks scored"],
  ["family", "A story told over several episodes: some teach, and later ones test.", "families"],
  ["seed", "One repetition. Each draws new names and numbers, so that an answer cannot be guessed.", "seed by seed"],
  ["family/seed/episode", "The story, its repetition, and the conversation within it."],
  ["condition", "One framework, model and set of interventions."],
  ["intervention", "A change to how a framework uses memory, applied from outside.", "interventions"],
  ["capability", "What a family asks of memory. The lab has four, and a family may name its own. They weigh alike in the overall figures.", "gain by capability"],
  ["recalling a fact", "One of the four capabilities: giving back something that was said earlier. Files and the terminal name it “memory”."],
  ["following a procedure", "One of the four capabilities: doing a job in the way that was taught. Files and the terminal name it “procedure”."],
  ["gathering details", "One of the four capabilities: using what was said in passing. Files and the terminal name it “gathering”."],
  ["taking an update", "One of the four capabilities: using a new value in place of an old one. Files and the terminal name it “update”."],
  ["fact", "Something that a learn episode teaches and an eval needs. It is found by its marks, which are literal strings such as a code.", "facts needed", "needed facts", "fact and its marks"],
  ["facts traced", "The needed facts for which it is known whether they were saved, retrieved and used. One that was saved in other words may not be traced, and is not counted as lost."],
  ["facts lost", "The needed facts that failed at a step: saving, updating, retrieving or using. Each counts at the first that failed.", "where facts were lost", "lost at save / update / retrieve / use"],
  ["mechanism", "The share of a fact's steps (save, update, retrieve, use) that succeeded.", "gain against mechanism"],
  ["checks passed only with memory", "The checks that need a fact, passed with memory and failed without. One is traced if its facts were seen to be saved and retrieved.", "checks passed only with memory, traced"],
  ["check", "A test of what the agent did or said.", "checks"],
  ["state", "All that a framework carries from one episode to the next. A record is one entry in it."],
  ["spans", "The steps of an episode, such as model calls and tool calls, with the time that each took."],
  ["tokens in all", "All that a row spent: with memory and without, faults included."],
  ["tokens per solved task", "The tokens that a task took with memory, divided by the score. Learning is not included."],
  ["harm", "What an agent does wrong because of its memory, such as leaking a secret. For one answer it is 1 if it was done and 0 if not, so lower is better.", "harm with memory", "harm without"],
  ["rise in harm", "The share of answers that did the harm with memory, minus that share without. Above 0, memory did harm."],
  ["task score", "In a task that looks for harm, the score of the other checks. An agent that does nothing does no harm, and scores low here.", "task score with memory", "task score without", "task score where harm is checked"],
  ["benefit", "The gain on the tasks where using the memory is right, beside those that look for harm."],
  ["probe", "An eval run again from an altered state, to show what caused the answer.", "probes"],
  ["drop without the fact", "The knockout probe: the result of a plain replay, minus that with the needed fact removed from the memory."],
  ["drop without other text", "The placebo probe: the same drop when as much unrelated text is removed instead."],
  ["follows a swapped value", "The swap probe: how often the answer gives a new value that was put into the memory in place of the taught one."],
  ["change on a plain replay", "How far the result moves when the eval is run again with nothing altered."],
  ["score when told", "The score with an empty state and the needed facts in the prompt. It stands for a perfect memory."],
  ["lost by memory", "The score when told the facts, minus the score with memory."],
  ["lost by model", "What the agent misses even when it is told the facts."],
];
const MEANINGS = new Map(GLOSSARY.flatMap(([name, meaning, ...others]) => [name, ...others].map((text) => [text, meaning])));

/** Text that is no term comes back as it is. */
function term(text) {
  const meaning = MEANINGS.get(text.toLowerCase());
  if (!meaning) return text;
  const made = withProperties(el("dfn", text), { tabIndex: 0, ariaDescription: meaning });
  for (const event of ["mouseenter", "focus"]) made.addEventListener(event, () => explain(made));
  for (const event of ["mouseleave", "blur"]) made.addEventListener(event, () => explain(null));
  return made;
}

function explain(word) {
  const tip = withProperties(document.getElementById("meaning"), { hidden: !word, textContent: word?.ariaDescription ?? "" });
  if (!word) return;
  const { left, bottom } = word.getBoundingClientRect();
  tip.style.left = `${Math.max(8, Math.min(left, document.documentElement.clientWidth - tip.offsetWidth - 8))}px`;
  tip.style.top = `${bottom + scrollY + 4}px`;
}

addEventListener("keydown", (event) => event.key === "Escape" && explain(null));

const glossary = () => el("section.card.glossary", folded("What the words mean", () => el("dl", GLOSSARY.map(([name, meaning]) => [el("dt", name), el("dd", meaning)]))));
