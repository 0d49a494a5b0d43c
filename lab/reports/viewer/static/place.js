// Where the reader was on each page of the history: the scroll, the rows loaded, the open folds and the last link taken.

const newPlace = () => ({ y: 0, rows: PAGE_ROWS, folds: {}, link: null });
const places = new Map();
let place = newPlace();
let entryShown = null;
history.scrollRestoration = "manual";

/** The history's own state cannot be written once its entry is left, so it holds only a name. */
function entry() {
  if (!history.state) history.replaceState(String(Math.random()), "");
  return history.state;
}

/** The session's storage carries a place over a reload, where the browser allows it. */
function stored(use) {
  try {
    return use(sessionStorage);
  } catch {
    return null;
  }
}

/** A fold is known by its summary and those around it. `visit` may open it, and so bring more. */
function eachFold(within, visit, path = "") {
  const seen = new Map();
  const own = [...within.querySelectorAll("details")].filter((fold) => fold.parentElement.closest("details") === within.closest("details"));
  for (const fold of own) {
    const text = fold.firstChild.textContent;
    seen.set(text, (seen.get(text) ?? 0) + 1);
    const key = `${path}/${text}#${seen.get(text)}`;
    visit(fold, key);
    eachFold(fold, visit, key);
  }
}

function leavePlace(page) {
  if (!entryShown) return;
  const folds = {};
  eachFold(page, (fold, key) => (folds[key] = fold.open));
  places.set(entryShown, { ...place, y: scrollY, folds, link: [...page.querySelectorAll("a")].indexOf(document.activeElement) });
  stored((storage) => storage.setItem(entryShown, JSON.stringify(places.get(entryShown))));
  entryShown = null;
}

const placeOf = (name) => places.get(name) ?? stored((storage) => JSON.parse(storage.getItem(name)));

function returnToPlace(page) {
  eachFold(page, (fold, key) => {
    fold.open = place.folds[key] ?? fold.open;
    fold.fill();
  });
  page.querySelectorAll("a")[place.link]?.focus({ preventScroll: true });
  scrollTo(0, place.y);
  entryShown = entry();
}
