// Gets a table from the clipboard or a file. The server reads it, just as `synthmill fill` does.

import { startFilling } from "./fill.js";
import { $, ask, guarded, plural, showError } from "./page.js";

const SAMPLE = `name,joined,greeting
Ada Lovelace,2024-03-05,
Alan Turing,2023-11-21,
Grace Brewster Hopper,2022-07-14,
Edsger Dijkstra,2024-01-30,
Hypatia,2021-09-02,
`;
const OPTIONS = { sheet: "Sheet", "header-row": "Header row", separator: "Separator", encoding: "Encoding", "no-quotes": "No quotes" };

let chosen = null;

const base64 = (file) =>
  new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result.slice(reader.result.lastIndexOf(",") + 1));
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(file);
  });

async function read(file) {
  if (!(chosen = file)) return;
  const { max_task: megabytes } = await ask("limits");
  if (file.size > megabytes * 2 ** 19) {
    throw new Error(`The page takes files of up to ${megabytes / 2} MB: use synthmill fill.`);
  }
  const upload = {
    file: await base64(file),
    name: file.name,
    sheet: $("sheet").value || null,
    header_row: $("header-row").valueAsNumber || null,
    separator: $("separator").value || null,
    encoding: $("encoding").value || null,
    no_quotes: $("no-quotes").checked,
  };
  const table = await ask("tables/read", upload).catch((error) => {
    if (chosen !== file) return null;
    // The server names the command's flags.
    const message = error.message.replace(/--([a-z-]+)/g, (flag, id) => (id in OPTIONS ? `“${OPTIONS[id]}”` : flag));
    $("options").open ||= message !== error.message;
    throw new Error(message);
  });
  if (chosen !== file) return; // Another was chosen meanwhile.
  showError(null);
  $("source").open = false;
  $("source-name").textContent = `${file.name}, ${plural(table.rows.length, "row")}. Use another table`;
  startFilling(upload, table);
}

const readPasted = (text) => read(new File([text], text.includes("\t") ? "pasted.tsv" : "pasted.csv"));

$("use-pasted").onclick = guarded(() => readPasted($("pasted").value));
$("use-sample").onclick = guarded(() => read(new File([SAMPLE], "sample.csv")));
$("file").onchange = guarded(() => read($("file").files[0]));
$("read-again").onclick = guarded(() => read(chosen));
