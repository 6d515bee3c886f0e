// The controls above the table, as they must look for the work's state.

import { $, element, replace } from "../page.js";

const MAX_OFFERS = 5;

export function showControls(work, isRefused) {
  const { target, history } = work;
  $("grid").ariaBusy = String(work.isBusy);
  $("searching").classList.toggle("on", work.isBusy && !isRefused);
  $("download").disabled = isRefused;
  $("accept").hidden = !target.answer?.unconvincing || isRefused;
  $("accept").disabled = target.isBusy;
  $("retry").hidden = !target.answer?.mayRetry || isRefused;
  $("undo").disabled = !history.done.length;
  $("redo").disabled = !history.undone.length;
  $("reset").disabled = !target.isChanged;
  $("reset").textContent = target.isAdded ? "Remove" : "Reset";
  $("reset").title = target.isAdded ? "Remove this column" : "Make this column as the file has it";
  $("new-column").disabled = target.isAdded && !target.isChanged;
  $("new-name-label").hidden = !target.isAdded;
  if (document.activeElement !== $("new-name")) $("new-name").value = target.name;
  replace($("target"), ...work.shownColumns.map(({ index, name }) => element("option", { value: index }, name)));
  $("target").value = target.index;
  showStatus(target, isRefused);
  showInputs(work);
}

function showStatus({ answer, isStale }, isRefused) {
  const kept = isStale ? " The blue cells are from the last program that fitted." : "";
  const status = isRefused ? "Waiting for the token or a key." : (answer?.status ?? "Searching…") + kept;
  if ($("status").textContent !== status) $("status").textContent = status;
  $("progress").classList.toggle("failed", Boolean(answer?.hasFailed) && !isRefused);
}

function showInputs(work) {
  const [readable, inputs] = [work.readableBy(work.target), work.inputsOf(work.target)];
  const box = ({ index, name }) => element("label", {}, element("input", { type: "checkbox", value: index }), name);
  replace($("input-list"), ...readable.map(box));
  for (const [place, input] of $("input-list").querySelectorAll("input").entries()) input.checked = inputs.includes(readable[place]);
  const some = inputs.length === 1 ? inputs[0].name : `${inputs.length} of ${readable.length} columns`;
  $("input-names").textContent = inputs.length > 1 && inputs.length === readable.length ? "all columns" : some;
}

// Filling a column that has cells of its own, or replacing a NULL, is for the user to decide.
export function showOffers(work, { choose, open }) {
  const { target } = work;
  const hasBegun = work.columns.some((column) => column.isChanged) || work.partlyFilled.includes(target);
  const columns = (hasBegun ? [] : work.partlyFilled).map((column) => element("button", { onclick: () => choose(column) }, `Fill “${column.name}”`));
  const markers = target.markers.flatMap((marker) => {
    const rows = [...target.original.keys()].filter((row) => target.given(row) === marker);
    return rows.length ? [element("button", { onclick: () => open(rows) }, `Fill the cells that say ${marker}`)] : [];
  });
  $("offers").replaceChildren(...markers, ...columns.slice(0, MAX_OFFERS));
  $("offers").hidden = !$("offers").children.length;
}
