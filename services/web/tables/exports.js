// The dialog that shows a program as code, to copy or to download.

import { $, download, element } from "../page.js";
import { access } from "../server.js";
import { sentence } from "./messages.js";

const EXTENSIONS = { python: "py", pandas: "py", polars: "py", duckdb: "sql", postgres: "sql", spark: "sql", excel: "txt" };

let subjects = [];
let latest = null;

// Each subject has a `label`, the `name` for its file, and `exported(to)`, which gives a `text` and a `note`.
export function showExport(newSubjects, { hasExcel }) {
  subjects = newSubjects;
  $("export-subject").replaceChildren(...subjects.map(({ label }) => element("option", {}, label)));
  $("export-subject").parentElement.hidden = subjects.length < 2;
  const excel = $("export-target").querySelector("[value=excel]");
  excel.hidden = excel.disabled = !hasExcel;
  if (excel.disabled && excel.selected) $("export-target").selectedIndex = 0;
  $("export").showModal();
  refresh();
}

function show({ text = "", note = "", error = "" }) {
  $("export-text").value = text;
  $("export-text").placeholder = error ? "" : "Writing and checking the export…";
  $("export-text").wrap = text.trim().includes("\n") ? "off" : "soft";
  $("copy").disabled = $("download-export").disabled = !text;
  $("copied").textContent = "";
  Object.assign($("export-note"), { textContent: error || note, hidden: !error && !note });
  $("export-note").classList.toggle("trouble", Boolean(error));
}

const subject = () => subjects[$("export-subject").selectedIndex];

async function refresh() {
  show({});
  const own = (latest = subject().exported($("export-target").value));
  const exported = await own.catch((error) => ({ error: sentence(error.message) }));
  if (latest === own) show(exported);
}

$("export-target").onchange = $("export-subject").onchange = refresh;
$("close-export").onclick = () => $("export").close();
$("download-export").onclick = () => download(`${subject().name}.${EXTENSIONS[$("export-target").value]}`, $("export-text").value);
$("copy").onclick = async () => {
  try {
    await navigator.clipboard.writeText($("export-text").value);
    $("copied").textContent = "Copied.";
  } catch {
    // A page that is served over plain HTTP has no `navigator.clipboard`.
    $("export-text").select();
    $("copied").textContent = document.execCommand("copy") ? "Copied." : "The browser refused. The text is selected, so copy it yourself.";
  }
};
access.addEventListener("refused", () => {
  latest = null;
  show({});
  $("export").close();
});
