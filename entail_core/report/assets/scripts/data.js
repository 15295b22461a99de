// The page's data, from the blocks that report/blocks.py writes.

const settings = JSON.parse(byId("settings").textContent);
const data = { items: [], texts: [], decisions: new Map(), heatMaps: new Map(), missing: [], isComplete: false };

// Reads the blocks that the browser has reached so far.
function readBlocks() {
  for (const block of document.querySelectorAll("script.block")) {
    const { texts, content } = JSON.parse(block.textContent);
    block.remove();
    for (const text of texts) data.texts.push(text);
    for (const item of content.items ?? []) data.items.push(item);
    for (const decision of content.decisions ?? []) data.decisions.set(decision.citation, decision);
    for (const heatMap of content.heatMaps ?? []) data.heatMaps.set(heatMap.cited, heatMap);
    for (const missing of content.missing ?? []) addMissing(missing);
  }
}

// All that is known of a missing decision is what its citations say.
function addMissing(missing) {
  data.missing.push(missing);
  for (const citation of missing.citations) {
    const parallels = missing.citations.filter((other) => other !== citation);
    const described = { citation, name: missing.name, parallels, isMissing: true };
    data.decisions.set(citation, { ...data.decisions.get(citation), ...described });
  }
}

const decisionOf = (citation) => data.decisions.get(citation) ?? { citation };
const citationsOf = (decision) => [decision.citation, ...(decision.parallels ?? [])];

function titleOf({ name, citation }) {
  if (!name) return citation;
  return name.includes(citation) ? name : `${name}, ${citation}`;
}
