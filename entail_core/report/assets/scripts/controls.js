// The tiles and the filters. They only show the state, and ask for a new one.

const tiles = [...document.querySelectorAll(".tile")];
const kinds = new Map(tiles.map((tile) => [tile.dataset.kind, tile.dataset]));
const controls = [...document.querySelectorAll("[data-filter]")];

// An old address may name a night or a status that this page lacks. No control could show that it was applied.
function withoutUnknownChoices(state) {
  const isKnown = ([name, value]) => {
    if (name === "kind") return kinds.has(value);
    const options = controls.find((control) => control.dataset.filter === name)?.options;
    return !options || [...options].some((option) => option.value === value);
  };
  return Object.fromEntries(Object.entries(state).filter(isKnown));
}

function showControls(state) {
  for (const control of controls) control.value = state[control.dataset.filter] ?? "";
  for (const tile of tiles) tile.ariaPressed = tile.dataset.kind === state.kind;
  byId("applied").textContent = describeControls(state);
}

// For paper, which has no controls.
function describeControls(state) {
  const applied = controls.filter((control) => control.value);
  const described = applied.map(
    (control) => `${control.previousElementSibling.textContent}: ${control.selectedOptions?.[0].text ?? control.value}`,
  );
  if (state.kind) described.unshift(`Status: ${kinds.get(state.kind).label}`);
  return described.join(". ");
}

// `held` are on the page, and `leftOut` are groups that are only counted. Both have passed every filter but the status.
function showTileCounts(held, leftOut) {
  const counts = countBy(held, (item) => item.kind);
  for (const tile of tiles) {
    const { kind } = tile.dataset;
    tile.querySelector("strong").textContent = formatted((counts.get(kind) ?? 0) + totalOf(ofKind(leftOut, kind)));
  }
}

const ofKind = (entries, kind) => (kind ? entries.filter((entry) => entry.kind === kind) : entries);
const totalOf = (groups) => groups.reduce((total, group) => total + group.count, 0);

function describeCount(found, noun, leftOut, table) {
  const count = counted(found.length, noun);
  return leftOut.length ? `${count}, and ${formatted(totalOf(leftOut))} more that only ${table} holds` : count;
}

function watchControls(change) {
  for (const control of controls) control.oninput = () => change({ [control.dataset.filter]: control.value });
  for (const tile of tiles) tile.onclick = () => change({ kind: tile.ariaPressed === "true" ? "" : tile.dataset.kind });
}
