// Solves again at each keystroke, with the typed cells as the examples.

import { Grid } from "./grid.js";
import { $, ask, call, download, element, guarded, plural, showError } from "./page.js";

const WHILE_TYPING = 1; // Seconds for a search. One that needs more gets them when the typing stops.
const AFTER_TYPING = 10;
const PAUSE_MILLISECONDS = 700;
const EXTENSIONS = { json: "json", python: "py", duckdb: "sql" };

let upload, table, target, grid, typed, typedByTarget;
let current = null; // The task and the result for what is typed now.
let version = 0;
let isSolving = false;
let longSearch = Promise.resolve();

const targetName = () => table.columns[target] ?? ($("new-name").value || "output");
const others = (row) => row.filter((_, column) => column !== target);

export function startFilling(newUpload, newTable) {
  [upload, table, typedByTarget] = [newUpload, newTable, []];
  const names = [...table.columns, "A new column"];
  $("target").replaceChildren(...names.map((name) => element("option", {}, name)));
  const empty = table.columns.findLastIndex((_, column) => table.rows.every((row) => !row[column].trim()));
  const guess = table.partly_filled.length === 1 ? table.columns.indexOf(table.partly_filled[0]) : empty;
  $("target").selectedIndex = guess < 0 ? table.columns.length : guess;
  $("work").hidden = false;
  chooseTarget();
  grid.focus(Math.max(0, table.rows.findIndex((_, row) => !typed.has(row))));
}

function chooseTarget() {
  target = $("target").selectedIndex;
  typed = typedByTarget[target] ??= new Map(table.rows.map((row, place) => [place, row[target] ?? ""]).filter(([, text]) => text.trim()));
  $("new-name-label").hidden = target < table.columns.length;
  grid = new Grid(others(table.columns), table.rows.map(others), table.numbers, typed, changed);
  grid.name(targetName());
  changed();
}

async function changed() {
  version += 1;
  current = null;
  $("grid").ariaBusy = "true";
  enableButtons();
  if (isSolving) return;
  isSolving = true;
  for (let solved = 0; solved !== version; ) {
    solved = version;
    await attempt(solved, WHILE_TYPING);
  }
  isSolving = false;
}

async function attempt(solved, timeout) {
  try {
    if (solved === version) await solve(solved, timeout);
  } catch (error) {
    if (solved !== version) return;
    if (!current) show(null, "Not filled.");
    showError(error);
  }
}

async function solve(solved, timeout) {
  const shown = [...typed.keys()].sort((a, b) => a - b);
  if (!table.rows.length) return show(null, "The table has no rows below its header.");
  if (!shown.length) return show(null, "Type the output that you want for one row.");
  const open = [...table.rows.keys()].filter((row) => !typed.has(row));
  const columns = others(table.columns);
  const task = {
    domain: "text",
    columns,
    timeout,
    examples: shown.map((row) => ({ inputs: others(table.rows[row]), output: typed.get(row) })),
    // With a blank row, the program learns to leave those of any later table empty.
    inputs: [...open.map((row) => others(table.rows[row])), columns.map(() => "")],
  };
  const response = await call("solve", task);
  const result = await response.json();
  // The server would keep a copy of the table for each keystroke.
  call(response.headers.get("Content-Location").match(/jobs\/\w+/)[0], undefined, "DELETE").catch(() => {});
  if (solved !== version) return;
  if (result.status === "timeout" && timeout === WHILE_TYPING) {
    // One at a time, and only if nothing has been typed by its turn.
    setTimeout(() => (longSearch = longSearch.then(() => attempt(solved, AFTER_TYPING))), PAUSE_MILLISECONDS);
    return show(null, "Still searching…");
  }
  showError(null);
  show({ task, result, shown, open });
  if (result.status === "solved") {
    const { text } = await ask("programs/export", { program: result.programs[0].program, to: "words" });
    if (solved === version) $("words").textContent = text;
  }
}

function show(found, status) {
  const { result, shown = [], open = [] } = found ?? {};
  const doubts = (result?.doubtful ?? []).filter(({ row }) => row < open.length);
  const outputs = new Map(open.map((row, place) => [row, result.outputs?.[place]]));
  const suspects = (result?.suspects ?? []).map((index, place) => [shown[index], result.implied?.[place]]);
  grid.show(outputs, new Map(doubts.map((doubt) => [open[doubt.row], doubt])), new Map(suspects));
  current = result?.status === "solved" ? { ...found, outputs } : null;
  if (current) {
    const filled = [...outputs.values()].filter(Boolean).length;
    const check = doubts.length ? `Check ${plural(doubts.length, "row")}.` : "No row is in doubt.";
    status = `Filled ${plural(filled, "row")} from ${plural(shown.length, "example")}. `;
    status += result.doubtful ? check : "Time ran out before the rows were checked.";
  }
  const rows = (_, indexes) => `row ${indexes.split(",").map((index) => table.numbers[shown[+index]]).join(" and ")}`;
  $("status").textContent = status ?? result.message.replace(/^line 1: /, "").replace(/examples\[([\d, ]+)\]/g, rows);
  $("code").textContent = current ? result.programs[0].text : "None yet.";
  $("words").textContent = "";
  $("grid").ariaBusy = "false";
  enableButtons();
}

function enableButtons() {
  for (const button of document.querySelectorAll("#download, [data-export]")) button.disabled = !current;
}

$("target").onchange = chooseTarget;
$("new-name").oninput = () => grid.name(targetName());

function checkedName() {
  if (target >= table.columns.length && table.columns.includes(targetName())) {
    throw new Error("The table has a column of that name: give the new one another.");
  }
  return targetName();
}

$("download").onclick = guarded(async () => {
  const values = table.rows.map((row, place) => {
    const value = typed.get(place) ?? current.outputs.get(place) ?? "";
    return value === (row[target] ?? "") ? null : value;
  });
  const response = await call("tables/write", { ...upload, column: checkedName(), values });
  download(upload.name.replace(/(\.\w+)?$/, "-filled$1"), await response.blob());
});

for (const button of document.querySelectorAll("[data-export]")) {
  button.onclick = guarded(async () => {
    const to = button.dataset.export;
    const { examples, inputs } = current.task;
    const origin = to === "json" && { output: checkedName(), examples, inputs };
    const { text } = await ask("programs/export", { program: current.result.programs[0].program, to, ...origin });
    download(`program.${EXTENSIONS[to]}`, text);
  });
}
