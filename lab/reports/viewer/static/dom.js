// Builds elements and writes numbers. Text only ever becomes a text node: nothing here parses markup.

/** `what` is a tag with its classes, as in "td.number". Children may be nested lists; null and false are left out. */
function el(what, ...children) {
  const [tag, ...classes] = what.split(".");
  const made = document.createElement(tag);
  made.className = classes.join(" ");
  made.append(...present(children));
  return made;
}

const present = (children) => children.flat(Infinity).filter((child) => child != null && child !== false);
const withProperties = (element, properties) => Object.assign(element, properties);

function address(view, parameters) {
  const given = Object.entries(parameters).filter(([, value]) => value != null && value !== "");
  return `#/${view}?${new URLSearchParams(given)}`;
}

const link = (view, parameters, ...children) => withProperties(el("a", children), { href: address(view, parameters) });
const go = (view, parameters) => (location.hash = address(view, parameters));

const UNKNOWN = "unknown";
// An odd number of eighths is an exact tie. The terminal rounds those to even, and toFixed away from zero.
const untied = (value) => (Math.abs(value * 8) % 2 === 1 ? Math.round(value * 50) / 50 : value);
const fixed = (value) => (value == null ? UNKNOWN : untied(value).toFixed(2).replace("-", "−"));
const signed = (value) => (value != null && value >= 0 ? "+" : "") + fixed(value);
const whole = (value) => (value == null ? UNKNOWN : Math.round(value).toLocaleString("en"));
const dollars = (value) => (value == null ? UNKNOWN : `$${value.toFixed(value > 0 && value < 0.1 ? (value < 0.001 ? 6 : 4) : 2)}`);
const counted = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;
const range = (interval, write) => (interval ? `${write(interval[0])} to ${write(interval[1])}` : "no interval");
const inWords = (value, interval, write) => (value == null ? UNKNOWN : `${write(value)} (${range(interval, write)})`);

function estimate(value, interval, write = fixed) {
  if (value == null) return el("span.unknown", UNKNOWN);
  return el("span.estimate", el("b", write(value)), " ", el("small", range(interval, write)));
}

const chip = (text, tone = "plain") => el(`span.chip.${tone}`, text);
const note = (...text) => el("p.note", text);
const card = (title, about, ...body) => el("section.card", el("h2", title), about && note(about), body);
const wide = (section) => (section.classList.add("wide"), section);

/** The first `named` columns hold words, and the rest numbers. */
function table(headings, rows, named = 1) {
  const cells = (tag, row) => el("tr", row.map((cell, at) => el(at < named ? tag : `${tag}.number`, cell)));
  return el("div.scroll", el("table", el("thead", cells("th", headings)), el("tbody", rows.map((row) => cells("td", row)))));
}

/** Its body is built when it is first opened. */
function folded(summary, build, open = false) {
  const made = el("details", el("summary", summary));
  const fill = () => made.open && made.childElementCount === 1 && made.append(el("div.unfolded", build()));
  made.open = open;
  made.addEventListener("toggle", fill);
  fill();
  return made;
}

/** `options` are pairs of a value and its label. */
function choice(label, options, chosen, onChange) {
  const known = options.some(([value]) => String(value) === String(chosen ?? ""));
  const all = known ? options : [...options, [chosen, chosen]];
  const select = el("select", all.map(([value, text]) => withProperties(el("option", text), { value })));
  select.value = chosen ?? "";
  select.setAttribute("aria-label", label);
  select.addEventListener("change", () => onChange(select.value));
  return el("label", el("span", label), select);
}

function marked(pieces) {
  return pieces.map(([text, fromState, isMark]) => {
    const inner = isMark ? el("span.fact", text) : text;
    return fromState ? el("mark", inner) : inner;
  });
}

const distinct = (values) => [...new Set(values.filter((value) => value != null))];
