// A cited decision's paragraphs, each coloured by how many decisions rely on it.

const HEAT_LEVELS = 4;

function heatMapView({ cited, numbers, relied }, currentNumber) {
  const counts = new Map(relied.map((paragraph) => [paragraph.number, paragraph.decisions]));
  const most = Math.max(0, ...counts.values());
  const countsPerLevel = Math.ceil(most / HEAT_LEVELS);

  function cell(number) {
    const count = counts.get(number);
    if (!count) return element("span", {}, number);
    const link = linkTo({ cited, paragraph: number }, number);
    link.className = `heat-${Math.ceil(count / countsPerLevel)}`;
    link.title = link.ariaLabel = `Paragraph ${number}: relied on by ${counted(count, "decision")}`;
    if (number === currentNumber) link.ariaCurrent = "true";
    return link;
  }

  return [element("div", { className: "heat" }, numbers.map(cell)), heatLegend(most, countsPerLevel)];
}

function heatLegend(most, countsPerLevel) {
  if (!most) return element("p", { className: "legend" }, "No paragraph is relied on.");
  const legend = element("p", { className: "legend" }, "Decisions that rely on a paragraph: ");
  for (let level = 1, first = 1; first <= most; level += 1, first += countsPerLevel) {
    const last = Math.min(level * countsPerLevel, most);
    legend.append(element("i", { className: `heat-${level}` }, first === last ? `${first}` : `${first}–${last}`));
  }
  return legend;
}
