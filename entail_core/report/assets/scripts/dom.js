// Making elements and phrases.

const byId = (id) => document.getElementById(id);

// Strings go in through append(), which never parses them as markup. Absent children are skipped.
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.flat().filter(Boolean));
  return made;
}

function folded(summary, ...children) {
  return element("details", {}, element("summary", {}, summary), ...children);
}

function fact(label, value) {
  return value ? element("span", {}, `${label} `, element("b", {}, value)) : null;
}

const formatted = (number) => number.toLocaleString("en");
const counted = (number, noun) => `${formatted(number)} ${noun}${number === 1 ? "" : "s"}`;

function countBy(entries, keyOf) {
  const counts = new Map();
  for (const entry of entries) counts.set(keyOf(entry), (counts.get(keyOf(entry)) ?? 0) + 1);
  return counts;
}

const TOAST_MILLISECONDS = 4000;
let toastTimer;

function announce(message) {
  byId("toast").textContent = message;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => byId("toast").replaceChildren(), TOAST_MILLISECONDS);
}
