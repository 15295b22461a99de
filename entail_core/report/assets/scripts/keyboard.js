// Single keys for going through the cards. A page adds its own to `shortcuts`; each is given the card in focus.

const shortcuts = new Map([
  ["j", focusNext],
  ["k", (card) => focusOn(card?.previousElementSibling)],
  ["/", () => byId("search").focus()],
]);

function focusNext(card) {
  if (!card) return focusOn(list.body.firstElementChild);
  if (card.nextElementSibling) return focusOn(card.nextElementSibling);
  drawMore();
}

document.addEventListener("keydown", (event) => {
  const act = shortcuts.get(event.key);
  if (!act || event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input, select")) return;
  event.preventDefault();
  act([...list.body.children].find((card) => card.contains(event.target)));
});
