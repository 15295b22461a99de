// Exports. `columns` gives each column's name, and how to get its value from an entry.

// The byte-order mark tells Excel that the file is UTF-8.
const BYTE_ORDER_MARK = "\ufeff";
// A spreadsheet runs a cell that begins like a formula. Where semicolons part the cells, one may begin after any.
const BEFORE_A_FORMULA = /(^|;)(?=[ "]*[=+\-@])/g;

function csvCell(value) {
  if (typeof value === "number") return String(value);
  const text = (value ?? "").replace(/\s+/g, " ").replace(BEFORE_A_FORMULA, "$1'");
  return `"${text.replaceAll('"', '""')}"`;
}

function downloadCsv(fileName, columns, entries) {
  const rows = entries.map((entry) => Object.values(columns).map((valueOf) => csvCell(valueOf(entry))));
  const lines = [Object.keys(columns), ...rows].map((cells) => `${cells.join(",")}\r\n`);
  const file = new Blob([BYTE_ORDER_MARK, ...lines], { type: "text/csv" });
  element("a", { href: URL.createObjectURL(file), download: fileName }).click();
}
