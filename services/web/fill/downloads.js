// Gives the user the table as it is shown, and the program.

import { work } from "./fill.js";
import { $, download, element, guarded, plural, showError } from "../page.js";
import { ask } from "../server.js";

const EXTENSIONS = { json: "json", python: "py", pandas: "py", polars: "py", duckdb: "sql", postgres: "sql", spark: "sql", excel: "txt" };

function checkNames() {
  const names = work.shownColumns.map(({ name }) => name);
  const repeated = names.find((name, place) => names.indexOf(name) < place);
  if (repeated) throw new Error(`Two columns are named “${repeated}”: give the new one another name.`);
}

function note(id, ...parts) {
  $(id).replaceChildren(...parts);
  $(id).hidden = !parts.length;
}

function bytes(base64) {
  const text = atob(base64);
  return new Uint8Array(text.length).map((_, place) => text.charCodeAt(place));
}

async function downloadTable(raw) {
  checkNames();
  const own = work;
  const changes = (column) => column.original.map((text, row) => (column.text(row) === text ? null : column.text(row)));
  const changed = own.shownColumns.filter((column) => column.isAdded || column.isChanged);
  const columns = changed.map((column) => ({ name: column.name, values: changes(column) }));
  const { revision } = own;
  const { file, escaped } = await ask("tables/write", { ...own.upload, columns, raw, report: true });
  download(own.upload.name.replace(/(\.\w+)?$/, "-filled$&"), bytes(file));
  own.downloadedRevision = revision;
  showError(null);
  const without = element("button", { onclick: guarded(() => downloadTable(true)) }, "Leave the apostrophes out");
  const escapes = [`${plural(escaped, "cell")} got a leading apostrophe, so that no spreadsheet runs the text as a formula. `, without];
  note("download-note", ...(escaped ? escapes : []));
}

async function downloadProgram(to) {
  checkNames();
  const { program, task, readings } = work.target.answer;
  // The server records how the program behaves on these rows, and saves none of them.
  const places = work.inputsOf(work.target).map((column) => work.shownColumns.indexOf(column));
  const origin = { output: work.target.name, inputs: task.inputs, places, readings };
  const exported = await ask("programs/export", { program: program.program, to, examples: task.examples, ...origin });
  download(`program.${EXTENSIONS[to]}`, exported.text);
  showError(null);
  note("export-note", ...(exported.note ? [exported.note] : []));
}

$("download").onclick = guarded(() => downloadTable(false));
for (const button of document.querySelectorAll("[data-export]")) button.onclick = guarded(() => downloadProgram(button.dataset.export || $("export-target").value));
