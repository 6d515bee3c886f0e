// Shows the pipeline that was found, with its doubts and its rows, and gives them to the user.

import { $, download, element, guarded, plural, showError } from "../page.js";
import { ask } from "../server.js";
import { showExport } from "../tables/exports.js";
import { sentence } from "../tables/messages.js";
import { saveTable, setNote } from "../tables/saving.js";

let current = null; // The last pipeline that ran, as the route for reshaping takes it.

export const hasResult = () => current !== null;

export function preview(label, columns, rows) {
  const line = (name, cells) => element("tr", {}, ...cells.map((cell) => element(name, {}, String(cell ?? ""))));
  const table = element("table", {}, element("thead", {}, line("th", columns)), element("tbody", {}, ...rows.map((cells) => line("td", cells))));
  return element("div", { className: "preview", tabIndex: 0, role: "region", ariaLabel: label }, table);
}

// Each doubt has its `answers`, as labels with their actions.
export function showStatus(text, { doubts = [], hasFailed = false, isBusy = false, mayAccept = false } = {}) {
  $("reshape-status").textContent = text;
  $("reshape-status").className = hasFailed ? "failed" : "";
  $("finding").classList.toggle("on", isBusy);
  $("reshaped").ariaBusy = String(isBusy);
  $("reshape-offers").hidden = !mayAccept;
  $("reshape-questions").replaceChildren(...doubts.map(listed));
}

function listed({ reason, alternatives, answers }) {
  const cells = ({ columns, rows: [row] }) => columns.map((name, place) => `${name} = ${row[place] ?? "empty"}`).join(", ");
  const rows = alternatives.map((table) => element("p", { className: "values" }, element("b", {}, cells(table))));
  const buttons = answers.map(([label, action]) => element("button", { onclick: guarded(action) }, label));
  return element("li", {}, element("p", {}, `Check this: ${reason}.`), ...rows, element("p", { className: "bar" }, ...buttons));
}

// A pipeline that wasn't run has only its `text`. With no arguments, all leaves the screen.
export function showResult(text = "", request = null, { columns, rows, height, notes = [] } = {}) {
  current = request;
  setNote($("pipeline"), text);
  $("reshape-result").hidden = !request;
  const more = rows?.length < height ? element("p", { className: "faint" }, `These are the first ${rows.length} of ${plural(height, "row")}.`) : "";
  $("reshape-rows").replaceChildren(...(request ? [preview("The result's rows", columns, rows), more] : []));
  setNote($("reshape-note"), notes.map(sentence).join(" "));
}

async function downloadAs(to, raw = false) {
  const written = await ask("tables/reshape", { ...current, to, raw });
  setNote($("reshape-note"), ...saveTable(`reshaped.${to}`, written, () => downloadAs(to, true)));
  showError(null);
}

const exported = (to) => ask("programs/export", { program: current.program, to });

$("download-csv").onclick = guarded(() => downloadAs("csv"));
$("download-xlsx").onclick = guarded(() => downloadAs("xlsx"));
$("export-pipeline").onclick = () => showExport([{ label: "The steps", name: "pipeline", exported }], { hasExcel: false });
$("save-pipeline").onclick = guarded(async () => {
  const { text, note } = await exported("json");
  download("pipeline.json", text);
  setNote($("reshape-note"), note);
});
