// The list, which is drawn a part at a time on a screen, and whole on paper.

const ENTRIES_AT_A_TIME = 50;
const MOST_PRINTED = 2000;
const list = { entries: [], draw: null, body: byId("list"), drawn: 0, drawnOnScreen: null };

// With `header`, the entries are the rows of a table.
function showList({ entries, draw, header }) {
  Object.assign(list, { entries, draw, drawn: 0, body: element(header ? "tbody" : "div", {}) });
  byId("list").replaceChildren(header && entries.length ? tableOf(header, list.body) : list.body);
  drawUpTo(ENTRIES_AT_A_TIME);
}

// Leaves what is drawn alone if the new list begins with it, as the reader may be at work there.
function extendList(view) {
  const drawn = list.entries.slice(0, list.drawn);
  if (!drawn.length || drawn.some((entry, index) => entry !== view.entries[index])) return showList(view);
  list.entries = view.entries;
  drawUpTo(Math.max(list.drawn, ENTRIES_AT_A_TIME));
}

function tableOf(header, body) {
  const cells = header.map((name) => element("th", { scope: "col" }, name));
  return element("table", { className: "decisions" }, element("thead", {}, element("tr", {}, cells)), body);
}

function drawUpTo(count) {
  while (list.body.children.length > count) list.body.lastChild.remove();
  list.body.append(...list.entries.slice(list.drawn, count).map((entry) => list.draw(entry)));
  list.drawn = list.body.children.length;
  const left = list.entries.length - list.drawn;
  byId("more").hidden = !left;
  byId("more").textContent = `Show more (${formatted(left)} left)`;
}

function drawMore() {
  const first = list.drawn;
  drawUpTo(first + ENTRIES_AT_A_TIME);
  focusOn(list.body.children[first]);
}

function focusOn(target) {
  if (!target) return;
  target.tabIndex = -1;
  target.focus({ preventScroll: true });
  target.scrollIntoView();
}

function drawForPaper() {
  list.drawnOnScreen ??= list.drawn;
  drawUpTo(Math.max(list.drawn, MOST_PRINTED));
  byId("unprinted").hidden = list.drawn === list.entries.length;
  byId("unprinted").textContent = `Only the first ${formatted(list.drawn)} are printed. Filter the list, or export it.`;
}

function drawForScreen() {
  drawUpTo(list.drawnOnScreen ?? list.drawn);
  list.drawnOnScreen = null;
}

byId("more").onclick = drawMore;
byId("print").onclick = () => print();
addEventListener("beforeprint", drawForPaper);
addEventListener("afterprint", drawForScreen);
