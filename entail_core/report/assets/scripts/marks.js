// The editor's marks. The browser keeps each under its link's id, with no text, until `link --marks` has stored it.

const MARK_LABELS = new Map([
  ["dealt_with", "Dealt with"],
  ["false_alarm", "False alarm"],
]);
// Takes back a mark that the run has stored.
const REOPENED = "reopened";
const KEY_PREFIX = "entail-mark:";
const browserMarks = new Map();

const isFlag = (item) => item.kind === "flag" || item.kind === "unverified";

function markOf(item) {
  if (!isFlag(item)) return null;
  const mark = browserMarks.get(item.id) ?? item.mark;
  return MARK_LABELS.has(mark) ? mark : null;
}

const isNewlyMarked = (item) => isFlag(item) && markOf(item) !== item.mark;

// Gives the flag this mark, or takes it away if the flag has it already.
function toggleMark(item, mark) {
  const wanted = markOf(item) === mark ? null : mark;
  keepMark(item.id, wanted === item.mark ? null : (wanted ?? REOPENED));
}

function keepMark(id, mark) {
  if (mark) browserMarks.set(id, mark);
  else browserMarks.delete(id);
  try {
    if (mark) localStorage.setItem(KEY_PREFIX + id, mark);
    else localStorage.removeItem(KEY_PREFIX + id);
  } catch {
    announce("This browser cannot keep marks. Export them before you close the page.");
  }
}

function readBrowserMarks() {
  browserMarks.clear();
  try {
    for (const [key, mark] of Object.entries(localStorage)) {
      if (key.startsWith(KEY_PREFIX)) browserMarks.set(key.slice(KEY_PREFIX.length), mark);
    }
  } catch {
    // The storage is blocked. The editor is told at the first mark.
  }
}

// A mark that the run has stored is the run's from then on, so that a colleague's later change shows here.
function forgetStoredMarks() {
  for (const item of data.items) {
    if (isFlag(item) && browserMarks.has(item.id) && !isNewlyMarked(item)) keepMark(item.id, null);
  }
}
