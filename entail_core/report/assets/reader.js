"use strict";
const PAGE = 50;
const byId = (id) => document.getElementById(id);
const { noun, items, texts, decisions } = JSON.parse(byId("data").textContent);
const tiles = [...document.querySelectorAll(".tile")];
const kinds = new Map(tiles.map((tile) => [tile.dataset.kind, tile.dataset]));
const known = new Map(Object.entries(decisions));
const selects = new Map([
  [byId("citing-court"), (item) => known.get(item.citing)?.court],
  [byId("cited-court"), (item) => known.get(item.cited)?.court],
  [byId("night"), (item) => item.night],
]);
const state = { kinds: new Set(), view: "statements", paragraph: null, waiting: [] };

// Strings go in through append(), which never parses them as markup.
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children.filter((child) => child !== null && child !== undefined));
  return made;
}

function decisionName(citation) {
  const { name, url } = known.get(citation) ?? {};
  const label = name && name !== citation ? `${name}, ${citation}` : citation;
  if (!url) return label;
  return Object.assign(element("a", "", label), { href: url, target: "_blank", rel: "noopener noreferrer" });
}

function paragraphView({ number, tags, text, mark }) {
  const heading = element("h4", "", `Paragraph ${number}`, ...tags.map((tag) => element("span", "tag", tag)));
  if (text === undefined) return [heading, element("p", "faint", "The run did not keep this paragraph's text.")];
  const whole = texts[text];
  const marked = mark[1] > mark[0] ? element("mark", "", whole.slice(...mark)) : null;
  return [heading, element("p", "text", whole.slice(0, mark[0]), marked, whole.slice(mark[1]))];
}

function statementView(item) {
  const kind = kinds.get(item.kind);
  const facts = [...item.facts];
  if (typeof item.confidence === "number") facts.push(["Confidence", item.confidence.toFixed(2)]);
  if (typeof item.score === "number") facts.push(["Best score", item.score.toFixed(2)]);
  const head = facts.map(([label, value]) => element("span", "", `${label} `, element("b", "", value)));
  const citing = item.citing ? [decisionName(item.citing), item.place ? `, at paragraph ${item.place}` : ""] : ["Fragment"];
  const left = element("div", "", element("h3", "", ...citing), element("p", "text", item.statement));
  const right = element("div", "", element("h3", "", item.cited ? decisionName(item.cited) : "Cited decision"));
  if (item.note) right.append(element("p", "faint", item.note));
  right.append(...item.paragraphs.flatMap(paragraphView));
  const status = element("b", "status", kind.label);
  return element("article", kind.tone, element("div", "facts", status, ...head), element("div", "sides", left, right));
}

function decisionView(citation) {
  const { paragraphs, reliance } = known.get(citation);
  const relied = paragraphs.filter((number) => reliance[number]).sort((a, b) => reliance[b] - reliance[a]);
  const most = reliance[relied[0]];
  const cells = paragraphs.map((number) => {
    const count = reliance[number];
    if (!count) return element("span", "", number);
    const cell = element("button", `h${Math.ceil((4 * count) / Math.max(most, 2))}`, number);
    cell.title = cell.ariaLabel = `Paragraph ${number}: relied on by ${count} decision${count === 1 ? "" : "s"}`;
    cell.onclick = () => update({ view: "statements", paragraph: [citation, number] });
    return cell;
  });
  const best = relied.slice(0, 5).map((number) => `${number} (${reliance[number]})`);
  const summary = best.length
    ? `Most relied on, with the number of decisions: ${best.join(", ")}. Darker is more.`
    : "No paragraph is relied on.";
  const heading = element("h3", "", decisionName(citation));
  return element("article", "", heading, element("div", "heat", ...cells), element("small", "", summary));
}

const folded = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").replace(/[‘’]/g, "'").replace(/[“”]/g, '"').toLowerCase();
const foldedTexts = [];
function holds(item, word) {
  const names = [item.citing, item.cited].map((citation) => `${citation ?? ""} ${known.get(citation)?.name ?? ""}`);
  item.searched ??= folded([item.statement, ...names, ...item.facts.map((fact) => fact[1])].join(" "));
  const inText = ({ text }) => text !== undefined && (foldedTexts[text] ??= folded(texts[text])).includes(word);
  return item.searched.includes(word) || item.paragraphs.some(inText);
}

function matching() {
  const words = folded(byId("search").value).split(/\s+/).filter(Boolean);
  const chosen = [...selects].filter(([select]) => select.value).map(([select, valueOf]) => [select.value, valueOf]);
  const [citation, number] = state.paragraph ?? [];
  return items.filter(
    (item) =>
      (!state.kinds.size || state.kinds.has(item.kind)) &&
      (!citation || (item.cited === citation && item.relies.includes(number))) &&
      chosen.every(([value, valueOf]) => valueOf(item) === value) &&
      words.every((word) => holds(item, word)),
  );
}

function citedMostFirst(found) {
  const counts = new Map();
  for (const { cited } of found) if (known.get(cited)?.paragraphs) counts.set(cited, (counts.get(cited) ?? 0) + 1);
  return [...counts.keys()].sort((a, b) => counts.get(b) - counts.get(a));
}

function showMore() {
  byId("list").append(...state.waiting.splice(0, PAGE).map(state.view === "statements" ? statementView : decisionView));
  byId("more").hidden = !state.waiting.length;
  byId("more").textContent = `Show more (${state.waiting.length.toLocaleString("en")} left)`;
}

function update(changes = {}) {
  Object.assign(state, changes);
  const found = matching();
  state.waiting = state.view === "statements" ? [...found] : citedMostFirst(found);
  let count = `${found.length.toLocaleString("en")} of ${items.length.toLocaleString("en")} ${noun}`;
  if (state.paragraph) count += ` rely on paragraph ${state.paragraph[1]} of ${state.paragraph[0]}`;
  byId("count").textContent = count;
  byId("clear").hidden = found.length === items.length && !state.paragraph;
  for (const tile of tiles) tile.ariaPressed = state.kinds.has(tile.dataset.kind);
  for (const button of byId("views").children) button.ariaPressed = button.dataset.view === state.view;
  byId("list").replaceChildren();
  showMore();
}

for (const [select, valueOf] of selects) {
  const values = [...new Set(items.map(valueOf))].filter(Boolean).sort();
  for (const value of select.id === "night" ? values.reverse() : values) select.add(new Option(value, value));
  select.parentElement.hidden = !values.length;
  select.onchange = () => update();
}
for (const tile of tiles) {
  tile.onclick = () => {
    if (!state.kinds.delete(tile.dataset.kind)) state.kinds.add(tile.dataset.kind);
    update();
  };
}
for (const button of byId("views").children) button.onclick = () => update({ view: button.dataset.view, paragraph: null });
byId("views").hidden = !known.size;
byId("search").oninput = () => update();
byId("more").onclick = showMore;
byId("clear").onclick = () => {
  for (const control of [byId("search"), ...selects.keys()]) control.value = "";
  update({ kinds: new Set(), paragraph: null });
};
update();
