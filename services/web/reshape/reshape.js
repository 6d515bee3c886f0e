// Finds the steps that turn some tables into one like the rows that the user types.

import { $, element, guarded, load, plural, showError, store } from "../page.js";
import { access, ask } from "../server.js";
import { chance, sentence } from "../tables/messages.js";
import { base64, Picker } from "../tables/picker.js";
import { setNote } from "../tables/saving.js";
import { hasResult, preview, showResult, showStatus } from "./result.js";
import { addWanted, focusWanted, setWanted, wantedAsCsv, wantedCells } from "./wanted.js";

const SECONDS = 10;
const ROWS_SHOWN = 50;
const TITLE = "Your table. You then type a few rows of what it should become";
const SAMPLE = `shop,status,qty
Harbour,paid,2
Airport,paid,1
Harbour,refunded,3
Market,paid,6
Harbour,paid,5
Airport,paid,7
Station,paid,4
Market,refunded,9
Airport,refunded,2
Market,paid,3
Station,refunded,1
`;
const SAMPLE_WANTED = [["shop", "sold"], ["Harbour", "7"], ["Airport", "8"], ["Market", "9"]];

const { exact, ordered, constants } = $("wanted-form").elements;
const tables = new Map(); // By name, each as its `upload` and the `table` that the server read from that.
const uploads = () => [...tables].map(([name, { upload }]) => [name, upload]);
let picker = null;
let search = null;

async function start() {
  if (picker || $("reshape").hidden) return;
  picker = new Picker($("reshape-source"), { title: TITLE, route: "tables/typed", storedAs: "reshape-pasted", use, useSample });
  const saved = load("reshape-wanted") ?? {};
  setWanted(saved.cells ?? []);
  [exact.checked, ordered.checked, constants.value] = [saved.exact, saved.ordered, saved.constants ?? ""];
  for (const [name, upload] of load("reshape-tables") ?? []) tables.set(name, { upload, table: await ask("tables/typed", upload) });
  if (tables.size) showTables();
}

async function useSample() {
  if (!wantedCells().length) setWanted(SAMPLE_WANTED);
  storeWanted();
  await picker.open(new File([SAMPLE], "sales.csv"));
}

// A file that is read again takes its own place. Another sheet of it is another table.
function use(upload, table) {
  const [same] = uploads().find(([, other]) => other.file === upload.file && other.sheet === upload.sheet) ?? [];
  const stem = picker.hasSheets ? upload.sheet : upload.name.replace(/\.\w+$/, "");
  let name = same ?? stem;
  for (let count = 2; !same && tables.has(name); count++) name = `${stem}_${count}`;
  tables.set(name, { upload, table });
  picker.clearPasted();
  changeTables();
  if (wantedCells().length) $("find").focus();
  else focusWanted();
}

function changeTables() {
  const isStored = store("reshape-tables", uploads());
  setNote($("reshape-not-stored"), !isStored && "These tables are too large for the browser to keep. After a reload, choose them again.");
  showTables();
}

function showTables() {
  const card = ([name, { table }]) => {
    const remove = element("button", { ariaLabel: `Remove ${name}`, onclick: () => (tables.delete(name), changeTables()) }, "Remove");
    const heading = element("div", { className: "bar" }, element("h2", {}, name), element("span", { className: "faint" }, plural(table.rows.length, "row")), remove);
    const notes = table.notes.map((note) => element("p", { className: "notice" }, note));
    return element("section", { className: "card" }, heading, ...notes, preview(`The rows of ${name}`, table.columns, table.rows.slice(0, ROWS_SHOWN)));
  };
  $("reshape-tables").replaceChildren(...[...tables].map(card));
  $("reshaping").hidden = !tables.size;
  picker.setTitle(tables.size ? "Add another table, to join it" : TITLE, !tables.size);
  search?.abort();
  clear();
}

function clear() {
  showStatus("Type the rows that you want, and press “Find the steps”.");
  showResult();
}

function storeWanted() {
  store("reshape-wanted", { cells: wantedCells(), exact: exact.checked, ordered: ordered.checked, constants: constants.value });
}

// Where two pipelines fit, a doubt's row is in the result of just one, so the user can say that it belongs.
function withAnswers(doubt) {
  const then = (change) => () => (change(), storeWanted(), find());
  const belongs = ["It belongs in the result", then(() => addWanted(doubt.alternatives[0].rows[0]))];
  const isAll = ["My rows are all that I want", then(() => (exact.checked = true))];
  return { ...doubt, answers: doubt.reason.includes("its result") ? [belongs, isAll] : [] };
}

// The server speaks of a task's fields. Its notes after the first repeat what the page shows.
const inPagesWords = (message) =>
  message
    .replace(/^line 1: /, "")
    .replace("examples[0], output", "the wanted table")
    .replace(/^examples\[0\][:,] /, "")
    .replace("give the constants that it needs", "list the “Values that a step needs”")
    .replace("set `partial`", "untick “These are all its rows”")
    .split("; and ")[0];

async function find(accept = false) {
  const wanted = new Blob([wantedAsCsv()]);
  search?.abort();
  const { signal } = (search = new AbortController());
  showError(null);
  showStatus("Searching…", { isBusy: true });
  try {
    const { columns, rows } = await ask("tables/typed", { file: await base64(wanted), name: "wanted.csv", header_row: 1, separator: "," }, { signal });
    const inputs = [...tables.values()].map(({ table }) => ({ columns: table.columns, rows: table.rows }));
    const task = {
      domain: "tables",
      columns: [...tables.keys()],
      examples: [{ inputs, output: { columns, rows } }],
      constants: constants.value.split("\n").filter((text) => text.trim()),
      partial: !exact.checked,
      ordered: ordered.checked,
      timeout: SECONDS,
      accept,
    };
    await showAnswer(await ask("solve?keep=false", task, { signal }), rows.length, signal);
  } catch (error) {
    if (signal.aborted) return;
    showFailure(error.message);
  }
  $("reshaped").scrollIntoView({ block: "nearest" });
}

function showFailure(message) {
  if (!hasResult()) showResult();
  showStatus(sentence(inPagesWords(message)) + (hasResult() ? " The result below is from the last steps that fitted." : ""), { hasFailed: true });
}

async function showAnswer({ status, message, programs: [best], doubtful, confidence }, wanted, signal) {
  signal.throwIfAborted();
  const doubts = (doubtful ?? []).map(withAnswers);
  if (!best) return showFailure(message);
  if (status === "unconvincing") {
    showResult(best.text);
    return showStatus(`Not run: ${inPagesWords(message)}.`, { doubts, mayAccept: true, hasFailed: true });
  }
  const request = { program: best.program, tables: Object.fromEntries(uploads()) };
  const result = await ask("tables/reshape", request, { signal });
  signal.throwIfAborted();
  showResult(best.text, request, result);
  const size = result.height === wanted ? "This gives exactly your rows." : `This gives ${plural(result.height, "row")}, among them your ${wanted}.`;
  showStatus(confidence == null ? size : `${size} ${chance(confidence)}`, { doubts });
}

$("wanted-form").oninput = storeWanted;
$("wanted-form").onsubmit = guarded((event) => (event.preventDefault(), find()));
$("run-anyway").onclick = guarded(() => find(true));
access.addEventListener("refused", clear);
addEventListener("hashchange", guarded(start));
guarded(start)();
