// The page of links: its tabs, its marks and its exports.

function pageView(state) {
  const name = VIEWS.has(state.view) ? state.view : "links";
  if (data.isComplete) forgetStoredMarks();
  const view = VIEWS.get(name)(state);
  document.body.dataset.view = name;
  for (const tab of byId("tabs").children) tab.ariaCurrent = tab.dataset.view === name ? "page" : null;
  byId("hints").replaceChildren(...(view.hints ?? []).filter(Boolean));
  byId("export-list").hidden = !view.columns || !data.isComplete;
  byId("export-list").onclick = () => downloadCsv(`${name}.csv`, view.columns, view.entries);
  showProgress(state);
  return view;
}

// Of the flags that the list would have if none were marked.
function showProgress(state) {
  const { held } = selectLinks(data.items.filter(isFlag), { ...state, mark: "" }, parseQuery(state.search));
  const flags = ofKind(held, state.kind);
  const marked = flags.filter(markOf).length;
  byId("progress").textContent = marked ? `${formatted(marked)} of ${counted(flags.length, "flag")} marked` : "";
  const unstored = data.items.filter(isNewlyMarked).length;
  byId("export-marks").hidden = !unstored || !data.isComplete;
  byId("export-marks").textContent = `Export ${counted(unstored, "mark")}`;
}

// A marked card stays in its place until the list changes, so that a slip is easy to take back.
function showMarks() {
  for (const [index, card] of [...list.body.children].entries()) {
    if (card.dataset.link) showMark(card, list.entries[index]);
  }
  showProgress(currentState());
}

function markCard(card, mark) {
  toggleMark(list.entries[[...list.body.children].indexOf(card)], mark);
  showMarks();
}

function markAndGoOn(card, mark) {
  if (!card?.querySelector(".marks")) return;
  markCard(card, mark);
  if (card.classList.contains("marked")) focusNext(card);
}

function exportMarks() {
  downloadCsv("marks.csv", LINK_COLUMNS, data.items.filter(isNewlyMarked));
}

shortcuts.set("d", (card) => markAndGoOn(card, "dealt_with"));
shortcuts.set("f", (card) => markAndGoOn(card, "false_alarm"));
shortcuts.set("o", (card) => card?.querySelector(".citing details")?.toggleAttribute("open"));
byId("export-marks").onclick = exportMarks;
byId("list").addEventListener("click", ({ target }) => {
  if (target.matches(".marks")) markCard(target.closest("article"), target.value);
});
// The page may be open in another tab too.
addEventListener("storage", () => {
  readBrowserMarks();
  showMarks();
});
readBrowserMarks();
startPage(pageView);
