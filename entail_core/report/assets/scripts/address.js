// The state of the page is the part of its address after "#", so a reload, Back and a sent link all show the same.

function readState(hash = location.hash) {
  if (hash.length <= 1) return { ...settings.opening };
  return withoutBlanks(Object.fromEntries(new URLSearchParams(hash.slice(1))));
}

function addressOf(state) {
  return `#${new URLSearchParams(withoutBlanks(state)).toString() || "all"}`;
}

function withoutBlanks(state) {
  return Object.fromEntries(Object.entries(state).filter(([, value]) => value));
}

function linkTo(state, ...children) {
  return element("a", { href: addressOf(state) }, ...children);
}
