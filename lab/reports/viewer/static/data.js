// Gets documents, from the server or from the file that holds the page. Each is asked for once, until a reload.

const held = document.getElementById("held");
const packed = held && new Map(JSON.parse(held.textContent).map(([where, text]) => [JSON.stringify(where), text]));
const asked = new Map();

function load(...where) {
  const key = JSON.stringify(where);
  if (!asked.has(key)) {
    asked.set(key, packed ? unpack(key) : request(key));
    asked.get(key).catch(() => asked.delete(key));
  }
  return asked.get(key);
}

async function request(key) {
  const response = await fetch(`data?${new URLSearchParams({ of: key })}`).catch(() => {
    throw new Error("The viewer did not answer. See the terminal that runs `lab view`.");
  });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

async function unpack(key) {
  if (!packed.has(key)) {
    const comparison = "This file has so many conditions that it compares each with the first alone. `lab view` compares any two.";
    throw new Error(JSON.parse(key)[1] === "compare" ? comparison : "This file has no episode of that condition, family and seed.");
  }
  const bytes = Uint8Array.from(atob(packed.get(key)), (letter) => letter.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

const loadCluster = (at) => load(at.run, "cluster", Number(at.condition), at.family, Number(at.seed));
const isPair = (step) => !["learn", "preload"].includes(step.role);
const clusterOf = ({ run, condition, family, seed }) => ({ run, condition, family, seed });

/** The attempt that has the result, or else the last one. */
function attempt(cluster, episode, arm) {
  const tries = cluster.episodes.filter((found) => found.episode === episode && found.arm === arm);
  return tries.find((found) => found.scored) ?? tries.at(-1);
}

/** Every condition of every run. `versus` is how the address of a page of `run` names it. */
const everyCondition = (runs, run) =>
  runs.flatMap((other) =>
    other.conditions.map((label, condition) => ({
      run: other.name,
      condition,
      versus: other === run ? String(condition) : `${condition}@${other.name}`,
      label: other === run ? label : `${other.label}: ${label}`,
      fullLabel: runs.length > 1 ? `${other.label}: ${label}` : label,
    })),
  );

function conditionNamed(versus, runs, run) {
  const found = everyCondition(runs, run).find((one) => [one.versus, `${one.condition}@${one.run}`].includes(String(versus)));
  if (!found) throw new Error("The viewer was not given the run or the condition to set beside this one.");
  return found;
}

const versusOf = (other, run) => (other.run === run ? other.condition : `${other.condition}@${other.run}`);
