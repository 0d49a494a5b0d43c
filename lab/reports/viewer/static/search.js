// The list's search: what it looks in, and what it found there.

const EXCERPT = 45;

/** Each word is looked for alone, apart from words in quotes, and from a query that is part of a label. */
function wanted(query, labels) {
  const text = query.toLowerCase().trim().replace(/\s+/g, " ");
  if (!text) return [];
  if (labels.some((label) => label.toLowerCase().includes(text))) return [text];
  return [...text.matchAll(/"([^"]+)"|[^\s"]+/g)].map(([word, quoted]) => quoted ?? word);
}

/** The first place of each wanted text, or null if one is nowhere. A place is a name, its text, and that in lower case. */
function matches(fields, words) {
  const found = words.map((word) => [word, fields.find(([, , lower]) => lower.includes(word))]);
  return found.every(([, field]) => field) ? found : null;
}

function searchFields(row, name, labels) {
  const fields = [["name", name], ...labels.map((text) => ["label", text]), ...row.failed.map((text) => ["failed check", text]), ...row.replies.map((text) => ["reply", text])];
  return fields.map(([where, text]) => [where, text.replace(/\s+/g, " ")]).map(([where, text]) => [where, text, text.toLowerCase()]);
}

function matchNote([word, [where, original, lower]]) {
  // A few letters grow in lower case, which would shift the excerpt.
  const text = original.length === lower.length ? original : lower;
  const start = lower.indexOf(word);
  const end = start + word.length;
  const [before, after] = [text.slice(Math.max(0, start - EXCERPT), start), text.slice(end, end + EXCERPT)];
  return el("div.match.text", `found in its ${where}: `, start > EXCERPT && "…", before, el("mark", text.slice(start, end)), after, end + EXCERPT < text.length && "…");
}
