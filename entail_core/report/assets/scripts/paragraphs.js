// Passages and paragraphs, with the parts that matter picked out.

function passageView({ text, spans }, className = "") {
  const whole = data.texts[text];
  const view = element("p", { className: `text ${className}`.trim() });
  let done = 0;
  for (const [start, end, style] of spans) {
    view.append(whole.slice(done, start), element("mark", { className: style }, whole.slice(start, end)));
    done = end;
  }
  view.append(whole.slice(done));
  return view;
}

function tagView(tag) {
  return element("span", { className: tag.startsWith("dissent") ? "tag warns" : "tag" }, tag);
}

function paragraphView({ number, tags, opinion, passage }, ...facts) {
  const labels = [...tags, opinion].filter(Boolean).map(tagView);
  const text = passage ? passageView(passage) : element("p", { className: "faint" }, "The run did not keep this text.");
  return element("div", { className: "paragraph" }, element("h4", {}, `Paragraph ${number}`, labels, facts), text);
}
