// Makes each edit, and then fills that column again, and those that read it.

import { $, plural, showError } from "../page.js";
import { access, isRefused } from "../server.js";
import { setNote } from "../tables/saving.js";
import { isPinned, TO_FILL } from "./column.js";
import { showControls, showOffers } from "./controls.js";
import { saveDraftSoon, startDraft } from "./draft.js";
import { Grid } from "./grid.js";
import { showProgram } from "./program.js";
import { Questions } from "./questions.js";
import { Search } from "./search.js";

const BEFORE_READERS_MILLISECONDS = 250; // Columns that read the edited one wait for a pause in the typing.

export let work = null;
// Each column has its own search, so that leaving a column doesn't cut its last search short.
let searches = new Map();

const grid = new Grid({ give, paste, pin, choose: goTo, moved: () => questions.showRow() });
const questions = new Questions(grid, give);

export function startFilling(newWork) {
  for (const search of searches.values()) search.stop();
  [work, searches] = [newWork, new Map()];
  startDraft(work);
  $("work").hidden = false;
  const unfinished = work.columns.filter((column) => column.isBusy && column !== work.target);
  choose(work.target, work.target.isBusy);
  for (const column of unfinished) searchOf(column).restart();
  focusOpenRow();
}

const focusOpenRow = () => grid.focus(Math.max(0, work.numbers.findIndex((_, row) => work.target.given(row) === TO_FILL)));

function searchOf(column) {
  if (!searches.has(column)) searches.set(column, new Search(work, column, () => answered(column)));
  return searches.get(column);
}

// Looking at a column that is well filled must not change it, so it gets no new search unless it `isEdited`.
function choose(column, isEdited = false) {
  work.target = column;
  grid.start(work);
  if (isEdited || !column.fill || column.isStale) searchOf(column).restart();
  changed();
}

// Going to a column that has examples of its own fills it, so that counts as an edit. Returns whether it did.
function goTo(column) {
  const willFill = !column.isChanged && work.partlyFilled.includes(column) && column !== work.target;
  if (willFill) work.history.record(column, { cameFrom: work.target });
  choose(column);
  return willFill;
}

function edit(change, options) {
  work.history.record(work.target, options);
  change(work.target);
  // A column that was only looked at may have a program that reads one which has since been filled from it.
  if (work.dependsOn(work.target, work.target)) work.target.fill = null;
  work.revision += 1;
  searchOf(work.target).restart();
  changed();
}

function changed() {
  $("download-note").hidden = $("paste-note").hidden = true;
  const then = (action) => (argument) => (action(argument), focusOpenRow());
  showOffers(work, { choose: then(goTo), open: then((rows) => edit((column) => rows.forEach((row) => column.set(row, TO_FILL)))) });
  show();
}

function answered(column) {
  refillReaders(column);
  show();
}

function refillReaders(column) {
  for (const other of work.columns) {
    const isUnsettled = other.isBusy || (other === work.target && other.answer?.hasFailed);
    if (other.reads.includes(column.index) || (isUnsettled && !column.isBusy && work.inputsOf(other).includes(column))) {
      other.beginEdit();
      searchOf(other).restart(BEFORE_READERS_MILLISECONDS);
    }
  }
}

function show() {
  if (grid.target !== work.target) return; // The grid is about to start on another column.
  grid.show(!isRefused);
  questions.show();
  showProgram(work, isRefused);
  showControls(work, isRefused);
  saveDraftSoon();
}

// A `run` of keystrokes is one edit.
function give(row, given, run) {
  if (!run) grid.endTyping();
  edit((column) => column.set(row, given), { row, run });
}

function pin(row) {
  const { target } = work;
  give(row, isPinned(target.given(row)) ? TO_FILL : { pinned: target.text(row) });
}

function paste(first, rows) {
  if (rows.some((cells) => cells.slice(1).some(Boolean))) return showError(new Error("Those cells are from several columns. Paste one column at a time."));
  const texts = rows.slice(0, work.numbers.length - first).map(([text]) => text);
  grid.endTyping();
  edit((column) => texts.forEach((text, place) => column.set(first + place, text || TO_FILL)), { row: first });
  grid.focus(first + texts.length);
  if (texts.length < rows.length) setNote($("paste-note"), `The table ended before the last ${plural(rows.length - texts.length, "pasted cell")}.`);
}

// Shows a column whose state was put back. One that has cells of its own is left if it is as the file
// had it, or it would be filled again.
function restored(column, shown) {
  work.revision += 1;
  searchOf(column).stop();
  // An input of the program that is back may have been filled from this column meanwhile.
  for (const other of work.columns.filter((other) => other.reads.includes(column.index) && work.dependsOn(column, other))) {
    other.fill = other.fillBeforeEdit = null;
    searchOf(other).restart(BEFORE_READERS_MILLISECONDS);
  }
  if (shown !== column) refillReaders(column);
  choose(shown, shown === column);
}

function travel(direction) {
  const edit = work.history[direction]();
  if (!edit) return;
  const { column, cameFrom, shownAfter = column, row } = edit;
  restored(column, direction === "undo" ? cameFrom : shownAfter);
  grid.focus(row);
}

$("undo").onclick = () => travel("undo");
$("redo").onclick = () => travel("redo");
addEventListener("keydown", (event) => {
  const isOurs = work && !$("fill").hidden && (event.target === document.body || $("work").contains(event.target));
  const direction = { z: event.shiftKey ? "redo" : "undo", y: "redo" }[event.key?.toLowerCase()];
  if (!isOurs || !direction || !(event.ctrlKey || event.metaKey) || event.altKey) return;
  event.preventDefault();
  travel(direction);
});

$("reset").onclick = () => {
  const column = work.target;
  work.history.record(column);
  column.state = {};
  const shownAfter = column.isAdded ? (work.steps.at(-1) ?? column) : work.partlyFilled.includes(column) ? work.emptyColumn() : column;
  work.history.done.at(-1).shownAfter = shownAfter;
  restored(column, shownAfter);
  grid.focus();
};

// The arrow keys select each column that they pass, so a column that was only passed is put back.
let isByKey = false;
let passed = null;
$("target").onkeydown = () => (isByKey = true);
$("target").onblur = $("target").onpointerdown = () => ([isByKey, passed] = [false, null]);
$("target").onchange = () => {
  const column = work.columns[$("target").value];
  if (passed) {
    searchOf(passed).stop();
    passed.state = work.history.done.pop().state;
  }
  passed = goTo(column) && isByKey ? column : null;
};

$("new-column").onclick = () => {
  choose(work.newColumn());
  grid.focus(0);
  $("new-name").select();
  $("new-name").focus();
};

let naming = null;
$("new-name").onfocus = () => (naming = {});
$("new-name").onblur = () => ($("new-name").value = work.target.name);
$("new-name").onkeydown = (event) => {
  if (event.key !== "Enter" || event.isComposing) return;
  event.preventDefault();
  focusOpenRow();
};
$("new-name").oninput = () => {
  work.history.record(work.target, { run: naming });
  work.target.name = $("new-name").value || "output";
  work.revision += 1;
  refillReaders(work.target);
  show();
};

const setInputs = (indexes, isRead) => edit((column) => indexes.forEach((index) => (column.from[index] = isRead)));
$("input-list").onchange = ({ target }) => setInputs([target.value], target.checked);
$("all-inputs").onclick = () => setInputs(work.readableBy(work.target).map(({ index }) => index), true);
$("no-inputs").onclick = () => setInputs(work.readableBy(work.target).map(({ index }) => index), false);
$("inputs").onkeydown = ({ key }) => {
  if (key !== "Escape") return;
  $("inputs").open = false;
  $("inputs").firstElementChild.focus();
};
for (const event of ["pointerdown", "focusin"]) addEventListener(event, ({ target }) => $("inputs").contains(target) || ($("inputs").open = false));

$("steps").onclick = ({ target }) => {
  if (!target.dataset.index) return;
  choose(work.columns[target.dataset.index]);
  grid.focus(work.target.questions[0]?.row);
};

$("accept").onclick = () => {
  edit((column) => (column.accepted = column.answer.unconvincing.text));
  focusOpenRow();
};

$("retry").onclick = () => {
  for (const column of work.columns) if (column.answer?.mayRetry) searchOf(column).restart();
  show();
  grid.focus();
};

for (const event of ["refused", "granted"]) access.addEventListener(event, () => work && show());
