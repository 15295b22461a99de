// Which links a state selects.

// These also apply to the groups of links that the page only counts.
const COUNTED_FILTERS = {
  night: (item, night) => item.night === night,
  mark: (item, mark) => (markOf(item) ?? "open") === mark,
};
const DETAILED_FILTERS = {
  finding: (item, finding) => item.reasons.some((reason) => reason.finding === finding),
  citingCourt: (item, court) => decisionOf(item.citing).court === court,
  citedCourt: (item, court) => decisionOf(item.cited).court === court,
};
// What the page was led to by a link, and names in its panel.
const SCOPES = {
  link: (item, id) => item.id === id,
  citing: (item, citation) => item.citing === citation,
  cited: (item, citation) => citationsOf(decisionOf(citation)).includes(item.cited),
  paragraph: (item, number) => item.relies.includes(number),
};

function passing(entries, filters, state) {
  const applied = Object.entries(filters).filter(([name]) => state[name]);
  return entries.filter((entry) => applied.every(([name, passes]) => passes(entry, state[name])));
}

const usesAny = (filters, state) => Object.keys(filters).some((name) => state[name]);

const searchableLink = cached((item) => searchable([item.statement, item.name, item.id].join(" ")));

function searchedLinks(items, { decisions, terms }) {
  const named = new Set(decisions.map((decision) => decision.citation));
  const concerned = named.size ? items.filter((item) => named.has(item.citing) || named.has(item.cited)) : items;
  if (!terms.length) return concerned;
  return concerned.filter((item) => {
    const titles = [item.citing, item.cited].map((citation) => searchableTitle(decisionOf(citation)));
    const sentence = item.sentence ? searchableText(item.sentence.text) : "";
    return holdsAll([searchableLink(item), sentence, ...titles, ...searchableParagraphs(item)], terms);
  });
}

// `sought` is what the search and the scope give. `held` and `leftOut` have passed the filters too, but for the status.
function selectLinks(items, state, query) {
  const sought = searchedLinks(passing(items, SCOPES, state), query);
  const held = passing(sought, { ...COUNTED_FILTERS, ...DETAILED_FILTERS }, state);
  const isCountable = !state.search && !usesAny({ ...SCOPES, ...DETAILED_FILTERS }, state);
  return { sought, held, leftOut: isCountable ? passing(settings.leftOut, COUNTED_FILTERS, state) : [] };
}

function inParagraphOrder(items) {
  const paragraphOf = (item) => Number(item.place ?? 0);
  return items.toSorted((one, other) => paragraphOf(one) - paragraphOf(other) || one.position - other.position);
}
