// A cited decision's paragraphs, each coloured by how many decisions rely on it.

const HEAT_LEVELS = [1, 2, 3, 4];
const MOST_RELIED_LISTED = 5;

function heatMapView({ cited, numbers, relied }, currentNumber) {
  const counts = new Map(relied.map((paragraph) => [paragraph.number, paragraph.decisions]));
  // One decision alone never gets the strongest colour.
  const most = Math.max(2, ...counts.values());

  function cell(number) {
    const count = counts.get(number);
    if (!count) return element("span", {}, number);
    const link = linkTo({ cited, paragraph: number }, number);
    link.className = `heat-${Math.ceil((HEAT_LEVELS.length * count) / most)}`;
    link.title = link.ariaLabel = `Paragraph ${number}: relied on by ${counted(count, "decision")}`;
    if (number === currentNumber) link.ariaCurrent = "true";
    return link;
  }

  return [element("div", { className: "heat" }, numbers.map(cell)), heatLegend(relied, most)];
}

function heatLegend(relied, most) {
  if (!relied.length) return element("p", { className: "legend" }, "No paragraph is relied on.");
  const swatches = HEAT_LEVELS.map((level) => element("i", { className: `heat-${level}` }));
  const listed = relied
    .toSorted((first, second) => second.decisions - first.decisions)
    .slice(0, MOST_RELIED_LISTED)
    .map(({ number, decisions }) => `${number} (${formatted(decisions)})`)
    .join(", ");
  return element("p", { className: "legend" }, "Relied on by 1 ", swatches, ` ${most} decisions. Most: ${listed}.`);
}
