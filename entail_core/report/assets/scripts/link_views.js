// The four views of the page of links. Besides what navigation.js asks for, each has the `columns` of its export.

const LINK_COLUMNS = {
  link_id: (item) => item.id,
  mark: (item) => markOf(item) ?? (isNewlyMarked(item) ? REOPENED : ""),
  status: (item) => item.status,
  findings: (item) => item.reasons.flatMap((reason) => reason.finding ?? []).join(", "),
  reasons: (item) => item.reasons.map((reason) => reason.message).join(" "),
  citing: (item) => item.citing,
  citing_paragraph: (item) => item.place,
  sentence: (item) => (item.sentence ? data.texts[item.sentence.text] : item.statement),
  cited: (item) => item.cited,
  name: (item) => item.name,
  pinpoint: (item) => item.pinpoint,
  supporting: (item) => item.found,
  llm_verdict: (item) => item.llm?.verdict,
  llm_quote: (item) => item.llm?.quote,
  night: (item) => item.night,
};

function linksView(state) {
  const query = parseQuery(state.search);
  const { sought, held, leftOut } = selectLinks(data.items, state, query);
  const found = ofKind(held, state.kind);
  showTileCounts(held, leftOut);
  return {
    entries: state.citing ? inParagraphOrder(found) : found,
    draw: (item) => linkCard(item, { withCitedSide: !state.paragraph }),
    count: describeCount(found, "link", ofKind(leftOut, state.kind), "links/"),
    panel: panelFor(state, query),
    hints: [hiddenByFilters(state, sought.length - found.length, found), earlierFlags(state)],
    columns: LINK_COLUMNS,
  };
}

// A search must not seem to find nothing because of a filter that was left on.
function hiddenByFilters(state, hidden, found) {
  if (!hidden || (found.length && !state.search)) return null;
  const { search, link, citing, cited, paragraph } = state;
  const unfiltered = linkTo({ search, link, citing, cited, paragraph }, "Show them");
  return element("p", { className: "screen-only" }, `The filters hide ${counted(hidden, "link")}. `, unfiltered);
}

function earlierFlags({ night }) {
  if (!night) return null;
  const open = data.items.filter((item) => isFlag(item) && item.night !== night && !markOf(item)).length;
  const all = linkTo({ kind: "flag", mark: "open" }, "Show the open flags of all nights");
  return open && element("p", { className: "screen-only" }, `Other nights have ${counted(open, "open flag")}. `, all);
}

function decisionFinder(search) {
  const { decisions, terms } = parseQuery(search);
  return (citation) => {
    const decision = decisionOf(citation);
    return decisions.length ? decisions.includes(decision) : holdsAll([searchableTitle(decision)], terms);
  };
}

function tableRow(heading, ...numbers) {
  const cells = numbers.map((number) => element("td", {}, formatted(number)));
  return element("tr", {}, element("th", { scope: "row" }, heading), cells);
}

function citingView({ search }) {
  const isFound = decisionFinder(search);
  const flags = data.items.filter(isFlag);
  const flagCounts = countBy(flags, (item) => item.citing);
  const openCounts = countBy(flags.filter((item) => !markOf(item)), (item) => item.citing);
  const entries = [...new Set(data.items.map((item) => item.citing))].filter(isFound).map((citation) => ({
    ...decisionOf(citation),
    flags: flagCounts.get(citation) ?? 0,
    open: openCounts.get(citation) ?? 0,
  }));
  return {
    entries: entries.sort((first, second) => second.open - first.open),
    header: ["Name", "Open flags", "Flags", "Links"],
    draw: (entry) => tableRow(linkTo({ citing: entry.citation }, titleOf(entry)), entry.open, entry.flags, entry.links),
    count: `${counted(entries.length, "citing text")}, by open flags`,
    columns: {
      citing: (entry) => entry.citation,
      name: (entry) => entry.name,
      open_flags: (entry) => entry.open,
      flags: (entry) => entry.flags,
      links: (entry) => entry.links,
    },
  };
}

function citedView({ search }) {
  const isFound = decisionFinder(search);
  const entries = [...data.heatMaps.values()].filter((heatMap) => isFound(heatMap.cited));
  const heading = ({ cited }) => element("h3", {}, linkTo({ cited }, titleOf(decisionOf(cited))));
  return {
    entries,
    draw: (heatMap) => element("article", {}, heading(heatMap), heatMapView(heatMap)),
    count: `${counted(entries.length, "cited decision")}, the most cited first`,
  };
}

function missingView({ search }) {
  const isFound = decisionFinder(search);
  const entries = data.missing.filter((missing) => missing.citations.some(isFound));
  const title = ({ name, citations }) => titleOf({ name, citation: citations.join(", ") });
  const heading = (missing) => linkTo({ cited: missing.citations[0] }, title(missing));
  return {
    entries,
    header: ["Not in the corpus", "Cited by", "Links"],
    draw: (missing) => tableRow(heading(missing), missing.decisions, missing.links),
    count: `${counted(entries.length, "missing decision")}, the most cited first`,
    columns: {
      name: (missing) => missing.name,
      citations: (missing) => missing.citations.join(", "),
      cited_by: (missing) => missing.decisions,
      links: (missing) => missing.links,
    },
  };
}

const VIEWS = new Map([
  ["links", linksView],
  ["citing", citingView],
  ["cited", citedView],
  ["missing", missingView],
]);
