// Gets a table from the clipboard or a file. The server reads it, just as `synthmill fill` does.

import { draft, draftFile } from "./draft.js";
import { startFilling, work } from "./fill.js";
import { $, guarded, load, plural, showError, store } from "../page.js";
import { ask } from "../server.js";
import { Work } from "./work.js";

const SAMPLE = `name,joined,greeting
Ada Lovelace,2024-03-05,
Alan Turing,2023-11-21,
Grace Brewster Hopper,2022-07-14,
Edsger Dijkstra,2024-01-30,
Hypatia,2021-09-02,
`;

const fields = $("settings").elements;

let chosen = null; // The file that the settings are for, with its name.
let latest = null; // The last file that was chosen or sent. An earlier one's answer is dropped.

const base64 = (file) =>
  new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result.slice(reader.result.lastIndexOf(",") + 1));
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(file);
  });

const settings = () => ({
  sheet: fields.sheet.value || null,
  header_row: fields.header_row.valueAsNumber || null,
  separator: fields.separator.value || null,
  encoding: fields.encoding.value || null,
  empty: fields.empty.value.split("\n").filter((text) => text.trim()),
  no_quotes: fields.no_quotes.checked,
  backslash: fields.backslash.checked,
});

// Each setting that the upload lacks goes back to its default.
function select(upload) {
  chosen = { file: upload.file, name: upload.name };
  for (const name of Object.keys(settings())) {
    if (fields[name].type === "checkbox") fields[name].checked = upload[name] ?? false;
    else fields[name].value = [upload[name] ?? ""].flat().join("\n");
  }
  $("options").hidden = false;
}

// The server names the command's flags, and the page has a field for each.
function withLabels(message) {
  return message.replace(/--([a-z-]+)/g, (flag, name) => {
    const label = fields.namedItem(name.replaceAll("-", "_"))?.labels[0].textContent.trim();
    return label ? `“${label}”` : flag;
  });
}

async function read() {
  const upload = (latest = { ...chosen, ...settings() });
  const table = await ask("tables/read", upload).catch((error) => {
    if (latest !== upload) return null;
    const message = withLabels(error.message);
    $("options").open ||= message !== error.message;
    throw new Error(message);
  });
  if (latest !== upload) return; // Another was chosen meanwhile.
  showError(null);
  const saved = draft();
  const isSame = saved?.digest === table.digest;
  if (!isSame && saved?.hasTyping && !confirm(`Discard what you typed in ${saved.settings.name}?`)) {
    return work && select(work.upload);
  }
  if (chosen.name.startsWith("pasted.") && !isSame) store("pasted", null); // It is stored as the file now.
  $("source").open = false;
  $("source-name").textContent = `${upload.name}, ${plural(table.rows.length, "row")}. Use another table`;
  startFilling(new Work(upload, table, isSame ? saved : null));
}

async function open(file) {
  latest = file;
  const { max_task: megabytes } = await ask("limits");
  if (file.size > megabytes * 2 ** 19) {
    throw new Error(`The page takes files of up to ${megabytes / 2} MB: use synthmill fill.`);
  }
  const content = await base64(file);
  if (latest !== file) return;
  // A file that is chosen again after a reload must be read as it was before.
  const awaited = work ? null : draft()?.settings;
  select({ ...(awaited?.name === file.name && awaited), file: content, name: file.name });
  await read();
}

export async function restoreWork() {
  $("pasted").value = load("pasted") ?? "";
  const [saved, file] = [draft(), draftFile()];
  if (!saved) return;
  const { name } = saved.settings;
  const condition = file === null ? `Choose or paste ${name} again, and` : `Once the server has read ${name} again,`;
  $("not-stored").textContent = `${condition} what you typed comes back.`;
  $("not-stored").hidden = !saved.hasTyping;
  if (file === null) return;
  select({ ...saved.settings, file });
  await read();
}

const openPasted = (text) => open(new File([text], text.includes("\t") ? "pasted.tsv" : "pasted.csv"));

$("pasted").oninput = () => store("pasted", $("pasted").value);
$("use-pasted").onclick = guarded(() => openPasted($("pasted").value));
$("use-sample").onclick = guarded(() => open(new File([SAMPLE], "sample.csv")));
$("file").onchange = guarded(async () => {
  const [file] = $("file").files;
  $("file").value = ""; // So that choosing the same file again is a change too.
  if (file) await open(file);
});
$("settings").onsubmit = guarded(async (event) => {
  event.preventDefault();
  await read();
});
