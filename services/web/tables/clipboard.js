// Reads what a spreadsheet puts on the clipboard.

// A spreadsheet puts quotes only around a cell with a line break or a tab in it. Other quotes are its text.
const CELL = /(?:"((?:[^"\n\t]|"")*[\n\t](?:[^"]|"")*)"|([^\n\t]*))(\t|\n|$)/gy;

export function pastedRows(event) {
  const text = event.clipboardData.getData("text/plain").replace(/\r\n?/g, "\n").replace(/\n$/, "");
  const rows = [[]];
  for (const [, quoted, plain, end] of text.matchAll(CELL)) {
    rows.at(-1).push(plain ?? quoted.replaceAll('""', '"'));
    if (!end) break;
    if (end === "\n") rows.push([]);
  }
  return rows;
}

// Whether only tabs part the cells. Rows from a spreadsheet have tabs, or are one column, whose commas are
// its text. They are taken for a CSV file if the first line has a separator with no space after it.
export function hasOnlyTabs(text) {
  const [first] = text.trimStart().split("\n", 1);
  return text.includes("\t") || (/[,;|]/.test(text) && !/[,;|](?! )/.test(first));
}
