// Gives the user the table as it is shown, and its programs.

import { $, download, guarded, plural, showError } from "../page.js";
import { ask } from "../server.js";
import { showExport } from "../tables/exports.js";
import { saveTable, setNote } from "../tables/saving.js";
import { isExample, TO_FILL } from "./column.js";
import { work } from "./fill.js";
import { taskRows } from "./search.js";

const PATIENCE_MILLISECONDS = 1500;

// A search that is about to end is waited for, so that the last keystroke counts. A long one isn't.
async function whenReady() {
  const deadline = Date.now() + PATIENCE_MILLISECONDS;
  while (work.isBusy && Date.now() < deadline) await new Promise((resolve) => setTimeout(resolve, 20));
  const names = work.shownColumns.map(({ name }) => name);
  const repeated = names.find((name, place) => names.indexOf(name) < place);
  if (repeated) throw new Error(`Two columns are named “${repeated}”: give the new one another name.`);
}

const listed = (columns) => columns.map(({ name }) => `“${name}”`).join(", ");

function staleNote(columns) {
  const stale = columns.filter((column) => column.fill && (column.isStale || column.isBusy));
  return stale.length ? `For ${listed(stale)} this has the last program that fitted, which doesn't take in your latest change. ` : "";
}

async function downloadTable(raw) {
  await whenReady();
  const own = work;
  const changes = (column) => column.original.map((text, row) => (column.text(row) === text ? null : column.text(row)));
  const changed = own.columns.filter((column) => column.isChanged);
  const columns = changed.map((column) => ({ name: column.name, values: changes(column) }));
  const [{ revision }, stale] = [own, staleNote(changed)];
  const written = await ask("tables/write", { ...own.upload, columns, raw, report: true });
  const isLines = own.upload.lines || /\.log\b[-.\d]*$/i.test(own.upload.name); // Those come back as CSV.
  const name = own.upload.name.replace(/(\.\w+)?$/, isLines ? "-filled.csv" : "-filled$&");
  const escapes = saveTable(name, written, () => downloadTable(true));
  own.downloadedRevision = revision;
  showError(null);
  setNote($("download-note"), stale, ...escapes);
}

// The server records how the program behaves on these rows, and saves none of them.
function exportColumn(column, to) {
  const { program, readings } = column.fill;
  const [inputs, stored] = [column.fill.inputs, column.fill.stored].map((indexes) => indexes.map((index) => work.columns[index]));
  const places = inputs.map((input) => Math.max(0, work.shownColumns.indexOf(input)));
  return ask("programs/export", { program: program.program, to, output: column.name, places, readings, ...taskRows(column, inputs, stored) });
}

// One column gives a plain program, and several give a recipe.
async function exported(columns, to, leftOut = []) {
  const parts = [];
  for (const column of columns) parts.push(await exportColumn(column, columns.length > 1 ? "json" : to));
  const recipe = () => ({ version: 1, domain: "text", steps: parts.map(({ text }) => JSON.parse(text)) });
  const { text } = columns.length > 1 ? await ask("programs/export", { program: recipe(), to }) : parts[0];
  const pinned = columns.flatMap(({ typed }) => [...typed.values()]).filter((given) => given !== TO_FILL && !isExample(given)).length;
  const notes = [
    staleNote(columns).trim(),
    leftOut.length && `It leaves out ${listed(leftOut)}, which no program fills.`,
    pinned && `It knows nothing of the ${plural(pinned, "cell")} that you pinned or cleared.`,
    ...parts.map(({ note }) => note),
  ];
  return { text, note: notes.filter(Boolean).join(" ") };
}

// What can be saved or exported: all the filled columns together, and then each by itself.
async function subjects() {
  await whenReady();
  const steps = work.steps.filter((column) => column.fill?.program);
  const leftOut = work.steps.filter((column) => !steps.includes(column));
  const alone = (steps.length ? steps : [work.target].filter((column) => column.fill?.program)).map((column) => ({
    label: column.name,
    name: "program",
    exported: (to) => exported([column], to, steps.length > 1 ? [] : leftOut),
  }));
  if (!alone.length) throw new Error("No column has a program yet.");
  return steps.length > 1 ? [{ label: `All ${steps.length} columns`, name: "recipe", exported: (to) => exported(steps, to, leftOut) }, ...alone] : alone;
}

// A large table takes seconds, so the button shows that it is at work, and ignores further clicks.
const once = (action) =>
  guarded(async ({ currentTarget: button }) => {
    if (button.ariaBusy) return;
    button.ariaBusy = "true";
    await action().finally(() => (button.ariaBusy = null));
  });

$("download").onclick = once(() => downloadTable(false));
$("show-export").onclick = once(async () => showExport(await subjects(), { hasExcel: true }));
$("save").onclick = once(async () => {
  const [whole] = await subjects();
  const { text, note } = await whole.exported("json");
  download(`${whole.name}.json`, text);
  showError(null);
  setNote($("download-note"), note);
});
