// What differs between an episode and the one beside it.

const plainText = (pieces) => pieces.map(([text]) => text).join("");
const turnKey = (found) => JSON.stringify([found.role, plainText(found.text).trim(), found.calls.map((call) => [call.name, plainText(call.arguments)])]);
const recordKey = (record) => JSON.stringify([record.store, plainText(record.text)]);
const stagesKey = (evidence) => JSON.stringify(STAGES.map((stage) => evidence[stage]));

/** Tests of whether a part of `episode` differs in `other`. With no other, nothing does. */
function differencesFrom(other) {
  if (!other) return { check: () => false, fact: () => false, turn: () => false, record: () => false, lines: null };
  const [turns, records] = [new Set(other.turns.map(turnKey)), new Set(other.state.map(recordKey))];
  return {
    check: (check, at) => other.checks.length > 0 && check.passed !== other.checks[at]?.passed,
    fact: (evidence) => other.evidence.some((theirs) => theirs.fact === evidence.fact && stagesKey(theirs) !== stagesKey(evidence)),
    turn: (found) => !turns.has(turnKey(found)),
    record: (record) => !records.has(recordKey(record)),
    lines: new Set(other.turns.flatMap((found) => plainText(found.text).split("\n").map((line) => line.trim()))),
  };
}

/** Cuts the pieces again, and flags those in a line that the other episode lacks. */
function withNewLines(pieces, lines) {
  const runs = [];
  for (const line of plainText(pieces).split(/(?<=\n)/)) {
    const isNew = line.trim() ? !lines.has(line.trim()) : (runs.at(-1)?.isNew ?? false);
    if (runs.at(-1)?.isNew === isNew) runs.at(-1).left += line.length;
    else runs.push({ isNew, left: line.length });
  }
  let at = 0;
  return pieces.flatMap(([text, fromState, isMark]) => {
    const cut = [];
    for (let rest = text; rest; ) {
      const taken = rest.slice(0, runs[at].left);
      cut.push([taken, fromState, isMark, runs[at].isNew]);
      rest = rest.slice(taken.length);
      if ((runs[at].left -= taken.length) === 0) at++;
    }
    return cut;
  });
}

const flagged = (element, differs) => (differs && (element.classList.add("differs"), element.prepend(chip("differs", "differs"))), element);

function differenceNote(left, right) {
  const [ours, theirs] = [differencesFrom(right), differencesFrom(left)];
  const most = (part, test) => Math.max(left[part].filter(ours[test]).length, right[part].filter(theirs[test]).length);
  const parts = [["checks", "check", "check"], ["evidence", "fact", "needed fact"], ["state", "record", "starting record"], ["turns", "turn", "message"]];
  const found = present(parts.map(([part, test, noun]) => most(part, test) > 0 && counted(most(part, test), noun)));
  return found.length ? [`The two differ in ${inOneSentence(found)}. `, el("span.only", "Lines that the other lacks"), " are shaded. "] : "The two have the same results, starting records and messages. ";
}
