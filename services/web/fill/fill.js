// Shows the table, and fills the chosen column again at each keystroke.

import { saveDraft, startDraft } from "./draft.js";
import { Grid } from "./grid.js";
import { $, element } from "../page.js";
import { Search } from "./search.js";
import { access, isRefused } from "../server.js";
import { TO_FILL } from "./work.js";

const MAX_OFFERS = 5;

export let work = null;
let grid, choices;
// Each column has its own search, so that leaving a column doesn't cut its last search short.
let searches = new Map();

export function startFilling(newWork) {
  for (const search of searches.values()) search.stop();
  [work, searches] = [newWork, new Map()];
  startDraft(work);
  $("work").hidden = false;
  choose(work.target);
  for (const column of work.columns) if (column.isBusy && column !== work.target) refill(column);
  focusOpenRow();
}

const focusOpenRow = () => grid.focus(Math.max(0, work.numbers.findIndex((_, row) => work.target.given(row) === TO_FILL)));

function choose(column) {
  work.target = column;
  grid = new Grid(work, typed);
  $("new-name-label").hidden = !column.isAdded;
  $("new-name").value = column.name;
  changed();
  show();
}

function typed() {
  work.revision += 1;
  changed();
}

function changed() {
  $("download-note").hidden = $("export-note").hidden = true;
  refill(work.target);
  showControls();
  showOffers();
  saveDraft();
}

function refill(column) {
  if (!searches.has(column)) searches.set(column, new Search(work, column, () => answered(column), showProgram));
  searches.get(column).restart();
}

function answered(column) {
  show();
  if (column === work.target) return;
  saveDraft();
  // The target's program may read the cells that have just come.
  if (work.inputsOf(work.target).includes(column)) refill(work.target);
  showControls();
}

function show() {
  const answer = isRefused ? { status: "Waiting for the token or a key." } : work.target.answer;
  grid.show(answer, !isRefused);
  $("status").textContent = answer?.status ?? "Searching…";
  showProgram();
  showControls();
}

function showProgram() {
  const answer = isRefused ? null : work.target.answer;
  $("code").textContent = answer?.program?.text ?? "None yet.";
  $("words").textContent = answer?.words ?? "";
}

function showControls() {
  const isBusy = work.columns.some((column) => column.isBusy);
  $("grid").ariaBusy = String(isBusy);
  $("download").disabled = isBusy || isRefused;
  const { program, isUnconvincing } = work.target.answer ?? {};
  for (const button of document.querySelectorAll("[data-export]")) button.disabled = $("download").disabled || !program || isUnconvincing;
  $("accept").hidden = !isUnconvincing || isRefused;
  $("accept").disabled = work.target.isBusy;
  $("undo").disabled = !work.target.isChanged;
  showChoices();
}

function showChoices() {
  choices = work.columns.filter((column) => !column.isAdded || column.isChanged);
  const names = [...choices.map(({ name }) => name), "A new column"];
  // Options that are replaced would close the list under the user's hand.
  if (JSON.stringify(names) !== JSON.stringify([...$("target").options].map((option) => option.textContent))) {
    $("target").replaceChildren(...names.map((name) => element("option", {}, name)));
  }
  $("target").selectedIndex = choices.includes(work.target) ? choices.indexOf(work.target) : choices.length;
}

// Filling a column that has cells of its own, or replacing a NULL, is for the user to decide.
function showOffers() {
  const { target } = work;
  const button = (label, action) => element("button", { onclick: () => (action(), focusOpenRow()) }, label);
  const hasBegun = work.columns.some((column) => column.isChanged) || work.partlyFilled.includes(target);
  const columns = (hasBegun ? [] : work.partlyFilled).map((column) => button(`Fill “${column.name}”`, () => choose(column)));
  const markers = target.markers.flatMap((marker) => {
    const rows = [...target.original.keys()].filter((row) => target.given(row) === marker);
    const open = () => (rows.forEach((row) => target.set(row, TO_FILL)), typed());
    return rows.length ? [button(`Fill the cells that say ${marker}`, open)] : [];
  });
  $("offers").replaceChildren(...markers, ...columns.slice(0, MAX_OFFERS));
  $("offers").hidden = !$("offers").children.length;
}

function undo(column) {
  searches.get(column).stop();
  column.undo();
}

// The arrow keys select each column that they pass, so a column that was only passed is undone again.
let isByKey = false;
let passing = null;
$("target").onkeydown = () => (isByKey = true);
$("target").onblur = $("target").onpointerdown = () => ([isByKey, passing] = [false, null]);
$("target").onchange = () => {
  const column = choices[$("target").selectedIndex] ?? work.newColumn();
  if (passing) undo(passing);
  passing = isByKey && !column.isChanged ? column : null;
  choose(column);
};

$("new-name").oninput = () => {
  work.target.name = $("new-name").value || "output";
  grid.showName();
  showChoices();
  saveDraft();
};

$("accept").onclick = () => {
  work.target.accepted = work.target.answer.program.text;
  typed();
  focusOpenRow();
};

$("undo").onclick = () => {
  const column = work.target;
  if (column.typed.size && !confirm(`Discard what you typed in “${column.name}”?`)) return;
  undo(column);
  // A partly filled column is left, or it would be filled again.
  choose(work.partlyFilled.includes(column) ? work.emptyColumn() : column);
};

for (const event of ["refused", "granted"]) access.addEventListener(event, () => work && show());
