// The page of scored cases.

const SMALLEST_FIXED_SCORE = 0.001;

function scoreText(score) {
  return score && Math.abs(score) < SMALLEST_FIXED_SCORE ? score.toExponential(1) : score.toFixed(3);
}

function scoredParagraphView(paragraph) {
  const score = paragraph.score === null ? null : fact("score", scoreText(paragraph.score));
  const figures = element("span", { className: "figures" }, fact("rank", String(paragraph.rank)), " ", score);
  return paragraphView(paragraph, figures);
}

function caseCard(item) {
  const kind = kinds.get(item.kind);
  const columns = (paragraphs) => element("div", { className: "columns" }, paragraphs.map(scoredParagraphView));
  const facts = element(
    "div",
    { className: "facts" },
    element("b", { className: "status" }, kind.label),
    fact("Case", item.id),
    fact("Selected", item.selected.join(", ") || "none"),
    item.labelled && fact("Labelled", item.labelled.join(", ") || "none"),
    fact("Citing decision", item.citing),
    fact("Cited decision", item.cited),
  );
  return element(
    "article",
    { className: kind.tone },
    facts,
    element("p", { className: "text fragment" }, item.statement),
    columns(item.paragraphs),
    item.folded.length && folded(`${counted(item.folded.length, "more paragraph")}, by rank`, columns(item.folded)),
  );
}

const searchableCase = cached((item) => searchable([item.id, item.statement, item.citing, item.cited].join(" ")));

function casesView({ search, kind }) {
  const terms = termsOf(search ?? "");
  const isFound = (item) => holdsAll([searchableCase(item), ...searchableParagraphs(item)], terms);
  const held = terms.length ? data.items.filter(isFound) : data.items;
  const leftOut = terms.length ? [] : settings.leftOut;
  const entries = ofKind(held, kind);
  showTileCounts(held, leftOut);
  return { entries, draw: caseCard, count: describeCount(entries, "case", ofKind(leftOut, kind), "cases/") };
}

startPage(casesView);
