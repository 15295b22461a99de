// One link: its status and reasons, the citing sentence, the cited paragraphs, and what an editor can do with it.

const FLAG_LABELS = new Map([
  ["doubtful", "Doubtful"],
  ["no_support", "No support"],
]);
const LLM_VERDICTS = new Map([
  ["supports", "supported"],
  ["contradicts", "contradicted"],
  ["does_not_address", "not addressed"],
  ["unanswered", "no answer"],
]);

// Under a paragraph that the page shows already, the card leaves out its cited side.
function linkCard(item, { withCitedSide = true } = {}) {
  const sides = withCitedSide ? [citingSide(item), citedSide(item)] : [citingSide(item)];
  const card = element(
    "article",
    { className: kinds.get(item.kind).tone },
    linkFacts(item, withCitedSide),
    item.reasons.length && element("ul", { className: "reasons" }, item.reasons.map(reasonView)),
    element("div", { className: withCitedSide ? "sides" : "" }, sides),
  );
  card.dataset.link = item.id;
  showMark(card, item);
  return card;
}

function linkFacts(item, isWhole) {
  const actions = isFlag(item) ? [...MARK_LABELS.keys()].map(markButton) : [];
  const address = isWhole ? copyLink(item) : linkTo({ link: item.id }, "Open");
  return element(
    "div",
    { className: "facts" },
    element("b", { className: "status" }, FLAG_LABELS.get(item.status) ?? kinds.get(item.kind).label),
    element("b", { className: "mark print-only" }),
    fact("Pinpoint", item.pinpoint || "none"),
    item.found && element("span", {}, fact("Found", item.found), fact(" with score", item.confidence?.toFixed(2))),
    fact("Signal", item.signal),
    item.llm && fact(item.llm.model ? `LLM (${item.llm.model})` : "LLM", LLM_VERDICTS.get(item.llm.verdict)),
    element("span", { className: "actions screen-only" }, address, actions),
  );
}

function markButton(mark) {
  return element("button", { type: "button", className: "marks", value: mark }, MARK_LABELS.get(mark));
}

function showMark(card, item) {
  const mark = markOf(item);
  card.classList.toggle("marked", Boolean(mark));
  card.querySelector(".mark").textContent = MARK_LABELS.get(mark) ?? "";
  for (const button of card.querySelectorAll(".marks")) button.ariaPressed = button.value === mark;
}

// Where the clipboard is closed to the page, the link is followed instead, which puts it in the address bar.
function copyLink(item) {
  const link = linkTo({ link: item.id }, "Copy link");
  link.onclick = async (event) => {
    event.preventDefault();
    try {
      await navigator.clipboard.writeText(link.href);
      announce("Copied the address of this link.");
    } catch {
      location.hash = link.hash;
    }
  };
  return link;
}

function reasonView({ label, message, written, source }) {
  const version = (name, passage) => [element("dt", {}, name), element("dd", {}, passageView(passage))];
  const difference = written && element("dl", {}, version("As written", written), version("In the source", source));
  return element("li", {}, label && element("b", {}, `${label}. `), message, difference);
}

function citingSide(item) {
  const decision = decisionOf(item.citing);
  const place = item.place && `, at paragraph ${item.place}`;
  const heading = element("h3", {}, linkTo({ citing: item.citing }, titleOf(decision)), place, webLink(decision));
  const context = item.context && folded("The paragraph around it", passageView(item.context));
  return element("div", { className: "citing" }, heading, sentenceView(item), context);
}

// The statement is shown apart only where it is not simply a part of the sentence.
function sentenceView({ sentence, statement }) {
  const holdsStatement = sentence?.spans.some(([, , style]) => style === "checked");
  if (holdsStatement) return passageView(sentence, "sentence partly-checked");
  const checked = statement && element("p", { className: "statement" }, element("b", {}, "Read as: "), statement);
  return [sentence && passageView(sentence, "sentence"), checked];
}

function citedSide(item) {
  const decision = decisionOf(item.cited);
  const name = decision.isMissing ? item.name || decision.name : decision.name || item.name;
  const heading = element("h3", {}, linkTo({ cited: item.cited }, titleOf({ ...decision, name })), webLink(decision));
  const views = (paragraphs) => paragraphs.map((paragraph) => paragraphView(paragraph));
  return element(
    "div",
    { className: "cited" },
    heading,
    views(item.paragraphs),
    item.folded.length && folded(counted(item.folded.length, "more named paragraph"), views(item.folded)),
    item.omitted && element("p", { className: "faint" }, `Also named, and not shown here: ${item.omitted}.`),
  );
}

function webLink({ url }) {
  const properties = { href: url, target: "_blank", rel: "noopener noreferrer", className: "web screen-only" };
  return url && element("a", properties, "Full text");
}
