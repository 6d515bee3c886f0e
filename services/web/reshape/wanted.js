// The small grid for the wanted table. It always has an empty row and an empty column to type into.

import { $, element } from "../page.js";
import { pastedRows } from "../tables/clipboard.js";

const [LEAST_ROWS, LEAST_COLUMNS] = [4, 3]; // With the header.

const table = $("wanted");
const isFilled = (text) => text.trim() !== "";
const inputAt = (row, column) => table.rows[row]?.cells[column]?.firstChild;
const placeOf = (input) => [input.closest("tr").rowIndex, input.parentElement.cellIndex];

// The header and the rows, up to the last row and column that have something in them.
export function wantedCells() {
  const rows = [...table.rows].map((line) => [...line.cells].map((cell) => cell.firstChild.value));
  const width = Math.max(0, ...rows.map((cells) => cells.findLastIndex(isFilled) + 1));
  return rows.slice(0, rows.findLastIndex((cells) => cells.some(isFilled)) + 1).map((cells) => cells.slice(0, width));
}

export function setWanted(rows) {
  for (const part of [table.tHead, table.tBodies[0]]) part.replaceChildren();
  put(rows, 0, 0);
}

export const addWanted = (cells) => put([cells], wantedCells().length, 0);
export const focusWanted = () => inputAt(0, 0).focus();

// Throws an error that says what the grid lacks.
export function wantedAsCsv() {
  const [header = [], ...rows] = wantedCells();
  const unnamed = header.findIndex((name) => !isFilled(name));
  if (!header.length || unnamed >= 0) {
    inputAt(0, Math.max(unnamed, 0)).focus();
    throw new Error("Give each wanted column a name, in the top row.");
  }
  if (!rows.length) {
    inputAt(1, 0).focus();
    throw new Error("Type at least one row of the table that you want.");
  }
  return [header, ...rows].map((cells) => `${cells.map((text) => `"${text.replaceAll('"', '""')}"`)}\n`).join("");
}

function grow(height, width) {
  width = Math.max(width, LEAST_COLUMNS, table.rows[0]?.cells.length ?? 0);
  while (table.rows.length < Math.max(height, LEAST_ROWS)) (table.rows.length ? table.tBodies[0] : table.tHead).insertRow();
  for (const [row, line] of [...table.rows].entries()) {
    for (let column = line.cells.length + 1; column <= width; column++) {
      const words = row ? { ariaLabel: `Wanted row ${row}, column ${column}` } : { ariaLabel: `Name of wanted column ${column}`, placeholder: "Name" };
      line.append(element(row ? "td" : "th", {}, element("input", { ...words, size: 8, spellcheck: false, autocapitalize: "off" })));
    }
  }
}

function put(rows, top, left) {
  grow(top + rows.length + 1, left + Math.max(0, ...rows.map((cells) => cells.length)) + 1);
  rows.forEach((cells, row) => cells.forEach((text, column) => (inputAt(top + row, left + column).value = text ?? "")));
}

table.oninput = ({ target }) => grow(...placeOf(target).map((place) => place + 2));

// Enter goes to the start of the next row, and from an empty row it starts the search.
table.onkeydown = (event) => {
  const [row, column] = placeOf(event.target);
  const next = { ArrowDown: [row + 1, column], ArrowUp: [row - 1, column], Enter: [row + 1, 0] }[event.key];
  if (!next || event.isComposing) return;
  event.preventDefault();
  if (event.key === "Enter" && row >= wantedCells().length) event.target.form.requestSubmit();
  else inputAt(...next)?.focus();
};

table.onpaste = (event) => {
  const rows = pastedRows(event);
  if (rows.length === 1 && rows[0].length === 1) return;
  event.preventDefault();
  put(rows, ...placeOf(event.target));
  event.target.dispatchEvent(new Event("input", { bubbles: true }));
};
