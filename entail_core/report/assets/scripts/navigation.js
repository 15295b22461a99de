// Going from one state to the next. `viewOf(state)` gives what a page shows for a state:
// its `entries` and how to `draw` one, a `count` in words, and perhaps a `panel` above them and a table's `header`.

const currentState = () => withoutUnknownChoices(readState());

function startPage(viewOf) {
  function show(showEntries = showList) {
    const state = currentState();
    const view = viewOf(state);
    showControls(state);
    byId("panel").replaceChildren(...(view.panel ?? []).filter(Boolean));
    byId("count").textContent = data.isComplete ? view.count : "Reading the rest of the page…";
    byId("clear").href = addressOf({ view: state.view });
    byId("clear").hidden = Object.keys(state).every((name) => name === "view");
    showEntries(view);
  }

  function go(state, { replace = false } = {}) {
    rememberPlace();
    history[replace ? "replaceState" : "pushState"](null, "", addressOf(state));
    show();
  }

  function change(changes) {
    const state = currentState();
    if (!("search" in changes)) return go({ ...state, ...changes });
    // A search from the opening view looks through everything, and a whole search is one step for Back.
    const isOpening = addressOf(state) === addressOf({ ...settings.opening });
    go({ ...(isOpening ? {} : state), ...changes }, { replace: Boolean(state.search) });
  }

  function follow(event) {
    const link = event.target.closest('a[href^="#"]');
    if (!link || event.defaultPrevented || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    go(readState(link.hash));
    if (!showResult() && !link.checkVisibility()) focusOn(byId("count"));
  }

  history.scrollRestoration = "manual";
  watchControls(change);
  document.addEventListener("click", follow);
  addEventListener("scrollend", rememberPlace);
  addEventListener("popstate", () => {
    show();
    returnToPlace();
  });
  addEventListener("DOMContentLoaded", () => {
    readBlocks();
    data.isComplete = true;
    show(extendList);
    returnToPlace();
  });
  readBlocks();
  show();
}

// A panel marks what the reader asked for, such as a paragraph, so that the page can go there.
function showResult() {
  const result = byId("panel").querySelector(".result");
  focusOn(result);
  return Boolean(result);
}

function rememberPlace() {
  history.replaceState({ drawn: list.drawnOnScreen ?? list.drawn, scrolled: scrollY }, "");
}

function returnToPlace() {
  if (!history.state) return showResult();
  drawUpTo(Math.max(history.state.drawn, list.drawn));
  scrollTo(0, history.state.scrolled);
}
