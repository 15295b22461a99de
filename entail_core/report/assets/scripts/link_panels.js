// What stands above a list of links: the decision, the paragraph or the one link that the reader asked for.

const MOST_SUGGESTED = 5;

function panelFor(state, query) {
  if (!data.isComplete) return [];
  if (state.link) return [singleLinkPanel(state.link)];
  if (state.citing) return [citingPanel(decisionOf(state.citing))];
  if (state.cited) return [citedPanel(decisionOf(state.cited), state.paragraph)];
  return query.decisions.slice(0, MOST_SUGGESTED).map(suggestion);
}

function panel(title, ...children) {
  return element("section", { className: "panel result" }, element("h2", {}, title), ...children);
}

const remark = (...children) => element("p", { className: "faint" }, ...children);
const linksFrom = (citation) => passing(data.items, SCOPES, { citing: citation });
const linksTo = (citation) => passing(data.items, SCOPES, { cited: citation });

function singleLinkPanel(id) {
  if (data.items.some((item) => item.id === id)) return panel("One link", remark(linkTo({}, "Show all the links")));
  return panel("This link is not on the page", remark("Its statement or its source may have changed since."));
}

function citingPanel(decision) {
  const held = linksFrom(decision.citation).length;
  const lacking = held < decision.links && ` This page holds ${formatted(held)} of all ${formatted(decision.links)}.`;
  return panel(titleOf(decision), remark("Its citations, in paragraph order.", lacking, webLink(decision)));
}

function citedPanel(decision, number) {
  const heatMap = data.heatMaps.get(decision.citation);
  const about = remark(decision.isMissing ? "Not in the corpus." : "The links that cite it.", webLink(decision));
  const whole = panel(titleOf(decision), about, heatMap && heatMapView(heatMap, number));
  if (!number) return whole;
  whole.classList.remove("result");
  whole.append(reliedParagraphView(decision, number, heatMap));
  return whole;
}

function reliedParagraphView(decision, number, heatMap) {
  const paragraph = heatMap?.relied.find((relied) => relied.number === number);
  if (!paragraph) return element("p", { className: "result" }, `This page does not hold paragraph ${number}.`);
  const links = passing(data.items, SCOPES, { cited: decision.citation, paragraph: number });
  const held = new Set(links.map((item) => item.citing)).size;
  const lacking = held < paragraph.decisions && ` This page holds links from ${formatted(held)} of them.`;
  const reliance = `${counted(paragraph.decisions, "decision")} relied on this paragraph of ${decision.citation}.`;
  return element("div", { className: "result" }, paragraphView(paragraph), remark(reliance, lacking));
}

function suggestion(decision) {
  const { citation } = decision;
  const [from, to] = [linksFrom(citation).length, linksTo(citation).length];
  return element(
    "p",
    { className: "panel suggestion screen-only" },
    element("b", {}, titleOf(decision)),
    from && linkTo({ citing: citation }, `Go through its ${counted(from, "citation")} in paragraph order`),
    to && linkTo({ cited: citation }, `Cited in ${counted(to, "link")}`),
  );
}
