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
const ratioChange = (ratio) => `${ratio < 1 ? "−" : "+"}${whole(100 * Math.abs(ratio - 1))}%`;
const counted = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;
const range = (interval, write) => (interval ? `${write(interval[0])} to ${write(interval[1])}` : "no interval");
const inWords = (value, interval, write) => (value == null ? UNKNOWN : `${write(value)} (${range(interval, write)})`);

function estimate(value, interval, write = fixed) {
  if (value == null) return el("span.unknown", UNKNOWN);
  return el("span.estimate", el("b", write(value)), " ", el("small", range(interval, write)));
}

const chip = (text, tone = "plain") => el(`span.chip.${tone}`, text);
const note = (...text) => el("p.note", text);
const card = (title, about, ...body) => el("section.card", el("h2", typeof title === "string" ? term(title) : title), about && note(about), body);
const wide = (section) => (section.classList.add("wide"), section);

/** The first `named` columns hold words, and the rest numbers. On a narrow screen each cell shows its own heading. */
function table(headings, rows, named = 1) {
  const head = headings.map((text, at) => el(at < named ? "th" : "th.number", term(text)));
  const cell = (content, at) => {
    const made = el(at < named ? "td" : "td.number", content);
    if (at >= named) made.dataset.heading = headings[at];
    return made;
  };
  return el("div.scroll", el("table", el("thead", el("tr", head)), el("tbody", rows.map((row) => el("tr", row.map(cell))))));
}

/** Its body is built when it is first opened. */
function folded(summary, build, open = false) {
  const made = el("details", el("summary", summary));
  made.fill = () => made.open && made.childElementCount === 1 && made.append(el("div.unfolded", build()));
  made.open = open;
  made.addEventListener("toggle", made.fill);
  made.fill();
  return made;
}

const PAGE_ROWS = 200;

/** `draw` gets the first items, and more on a click. A page has one such list, whose length is part of its place. */
function paged(items, draw) {
  const list = el("div");
  const more = el("button");
  const show = () => {
    list.replaceChildren(draw(items.slice(0, place.rows)));
    more.textContent = `Show more (${whole(items.length - place.rows)} left)`;
    more.hidden = items.length <= place.rows;
  };
  more.addEventListener("click", () => {
    const [had, y] = [place.rows, scrollY];
    place.rows *= 3;
    show();
    list.querySelectorAll("tbody tr")[had].querySelector("a").focus({ preventScroll: true });
    scrollTo(0, y);
  });
  show();
  return [list, more];
}

const figure = (name, value) => el("div.figure", el("span", term(name)), value);
const figures = (...all) => el("div.figures", all);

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
  return pieces.map(([text, fromState, isMark, differs]) => {
    const plain = differs ? el("span.only", text) : text;
    const inner = isMark ? el("span.fact", plain) : plain;
    return fromState ? el("mark", inner) : inner;
  });
}

const distinct = (values) => [...new Set(values.filter((value) => value != null))];
const sum = (values) => (values.includes(null) ? null : values.reduce((total, value) => total + value, 0));
const inOneSentence = (parts) => new Intl.ListFormat("en").format(present(parts));
