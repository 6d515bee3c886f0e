// The panel with the target's program, and the recipe's steps.

import { $, element, plural, replace } from "../page.js";
import { ask } from "../server.js";

const PAUSE_MILLISECONDS = 200;

const words = new WeakMap(); // By program.
let shown, timer;

export function showProgram(work, isHidden) {
  const { fill, answer, isStale } = work.target;
  const program = isHidden ? null : (answer?.unconvincing ?? fill?.program);
  $("program-title").textContent = program && answer?.unconvincing ? "The unconvincing program" : program && isStale ? "The last program that fitted" : "The program";
  $("code").textContent = program?.text ?? "None yet.";
  if (program !== shown && program?.text !== shown?.text) $("words").textContent = words.get(program) ?? "";
  if (program !== shown) describe(program);

  const steps = work.steps.some((column) => column !== work.target) ? work.steps : [];
  $("recipe").hidden = !steps.length;
  replace($("steps"), ...steps.map((column) => step(work, column, isHidden)));
  const count = work.steps.filter((column) => column.fill?.program).length;
  $("save").textContent = count > 1 ? "Save the recipe" : "Save the program";
  $("save").disabled = $("show-export").disabled = isHidden || !(count || fill?.program);
}

// The words wait for a pause, so that they don't slow the next search. A program that has none is no less usable.
function describe(program) {
  shown = program;
  clearTimeout(timer);
  if (!program || words.has(program)) return;
  timer = setTimeout(async () => {
    const { text } = await ask("programs/export", { program: program.program, to: "words" }).catch(() => ({ text: "" }));
    words.set(program, text);
    if (shown === program) $("words").textContent = text;
  }, PAUSE_MILLISECONDS);
}

function step(work, column, isHidden) {
  const link = element("button", { className: "link", ariaCurrent: column === work.target ? "true" : null }, column.name);
  link.dataset.index = column.index;
  const sources = column.reads.map((index) => work.columns[index].name).join(", ");
  const trouble = column.isStale ? "out of date" : !column.fill ? "no program" : "";
  const state = isHidden || (column.isBusy && !column.fill) ? "" : trouble || (column.questions.length ? plural(column.questions.length, "question") : "");
  const badge = element("span", { className: `badge ${trouble ? "trouble" : ""}`, hidden: !state }, state);
  return element("li", {}, link, element("span", { className: "faint" }, sources && !isHidden ? `from ${sources}` : ""), badge);
}
