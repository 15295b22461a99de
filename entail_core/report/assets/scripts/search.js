// Searching by words, quoted phrases and citations. Case, accents and punctuation do not count.

// Such as "2024 scc 7", "1999 3 scr 759" and "2010 ewca civ 5".
const CITATION = / (?:1[6-9]|20)\d\d(?: \d+)?(?: [a-z]+){1,2} \d+(?= )/g;
// A decision may be known by a plain word or number, which is no citation when it stands among others.
const LETTERS_AND_DIGITS = /\d.*\p{L}|\p{L}.*\d/u;
const QUOTED = /["“”]([^"“”]*)["“”]/g;
// What a pasted title may have that the decision's own does not: another spelling of the name, and a pinpoint.
const NAME_BEFORE_A_YEAR = /^.*? (?:v|vs|c|re) .*?(?= \d{4} )/;
const AFTER_A_CITATION = / (?:canlii|(?:at )?(?:paras?|paragraphs?|pp?)(?: \d+)+)(?= )/g;
// Anything but a single space, which is by far the commonest and needs no replacing.
const BETWEEN_WORDS = /[^\p{L}\p{N}]{2,}|[^\p{L}\p{N} ]/gu;

// The words of a text, with a space before and after each.
function searchable(text) {
  const letters = text.normalize("NFD").toLowerCase().replace(/[\p{M}.'‘’]/gu, "");
  return ` ${letters} `.replace(BETWEEN_WORDS, " ");
}

// A word matches the start of a word. A number or a citation matches only whole, so that 7 does not find 70.
function termsOf(query) {
  const phrases = [...query.matchAll(QUOTED)].map(([, phrase]) => searchable(phrase));
  const unquoted = searchable(query.replace(QUOTED, " "));
  const citations = (unquoted.match(CITATION) ?? []).map((citation) => `${citation} `);
  const words = unquoted.replace(CITATION, "").split(" ").filter(Boolean);
  return [...phrases, ...citations, ...words.map((word) => (/\d$/.test(word) ? ` ${word} ` : ` ${word}`))];
}

function cached(compute) {
  const results = new Map();
  return (key) => {
    if (!results.has(key)) results.set(key, compute(key));
    return results.get(key);
  };
}

const searchableText = cached((number) => searchable(data.texts[number]));
const searchableTitle = cached((decision) => searchable([decision.name ?? "", ...citationsOf(decision)].join(" ")));
const searchableCitations = cached((decision) => citationsOf(decision).map(searchable));

function searchableParagraphs(item) {
  const paragraphs = [...item.paragraphs, ...item.folded].filter((paragraph) => paragraph.passage);
  return paragraphs.map((paragraph) => searchableText(paragraph.passage.text));
}

function holdsAll(texts, terms) {
  return terms.every((term) => texts.some((text) => text.includes(term)));
}

// The decisions whose citation or whole name the query gives, and the terms that are left to look for.
function parseQuery(query = "") {
  const words = searchable(query);
  if (!words.trim()) return { decisions: [], terms: [] };
  const isCited = (citation) => citation === words || (LETTERS_AND_DIGITS.test(citation) && words.includes(citation));
  const isNamed = ({ name }) => name && searchable(name) === words;
  const decisions = [...data.decisions.values()].filter(
    (decision) => searchableCitations(decision).some(isCited) || isNamed(decision),
  );
  if (!decisions.length) return { decisions, terms: termsOf(query) };
  const rest = words.replace(NAME_BEFORE_A_YEAR, "").replace(CITATION, "").replace(AFTER_A_CITATION, "");
  return { decisions, terms: termsOf(rest) };
}
