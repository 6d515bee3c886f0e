// The list of a column's questions, and the strip with what can be done in the current row.

import { $, element, plural, replace } from "../page.js";
import { sentence } from "../tables/messages.js";
import { CLEARED, isExample, isPinned, TO_FILL } from "./column.js";

const MAX_ALTERNATIVES = 3;
const MAX_LISTED = 20;

const settles = ({ similar }) => `settles ${plural(1 + similar.length, "row")}`;

export class Questions {
  visits = 0;

  // `give(row, given)` edits the target column.
  constructor(grid, give) {
    Object.assign(this, { grid, give });
    $("next-doubt").onclick = () => this.next();
    // A button's data says what it does, so one that looks the same does the same.
    $("question-list").onclick = $("row-actions").onclick = ({ target }) => {
      const { row, given } = target.closest("button")?.dataset ?? {};
      if (given) give(+row, JSON.parse(given));
      if (row) this.visit(+row);
    };
  }

  next() {
    const rows = [...this.grid.questions.keys()];
    this.visit(rows[this.visits++ % rows.length]);
  }

  visit(row) {
    this.grid.focus(row);
    this.grid.revealInput();
  }

  show() {
    const questions = [...this.grid.questions.values()];
    if (this.answer !== this.grid.target.answer) [this.answer, this.visits] = [this.grid.target.answer, 0];
    $("next-doubt").disabled = $("questions").hidden = !questions.length;
    $("questions-title").textContent = plural(questions.length, "question");
    replace($("question-list"), ...questions.slice(0, MAX_LISTED).map((question) => this.listed(question)));
    this.showRow();
  }

  listed(question) {
    const { work, target } = this.grid;
    const { row } = question;
    const inputs = (target.fill?.reads.length ? target.fill.reads.map((index) => work.columns[index]) : work.inputsOf(target)).slice(0, 3);
    const count = question.isSuspect || target.answer.unconvincing ? "" : settles(question);
    const item = button("", row);
    item.append(
      element("span", { className: "heading" }, element("b", {}, `Row ${work.numbers[row]}`), " ", element("span", {}, count)),
      element("span", { className: "values" }, inputs.map((input) => input.text(row)).join(" · "), " → ", element("b", {}, target.text(row) || "nothing")),
      element("span", { className: "faint" }, question.isSuspect ? this.reason(question) : sentence(question.reason)),
    );
    return element("li", { className: question.isSuspect ? "suspect" : "" }, item);
  }

  reason(question) {
    if (question.isSuspect) return "This example conflicts with the others.";
    return `${this.grid.target.answer?.unconvincing ? "Type this output" : "Check this"}: ${question.reason}.`;
  }

  answers({ row, isSuspect, implied, alternatives }) {
    const { target } = this.grid;
    const offer = (text) => button(text ? `Use “${text}”` : "It should be empty", row, text);
    if (isSuspect) return [...(implied == null ? [] : [offer(implied)]), button("Pin it as an exception", row, { pinned: target.text(row) })];
    const own = target.text(row);
    const confirmation = target.answer?.unconvincing ? [] : [own ? button("It is right", row, own) : offer("")];
    return [...confirmation, ...alternatives.filter((text) => (text ?? "") !== own).slice(0, MAX_ALTERNATIVES).map((text) => offer(text ?? ""))];
  }

  showRow() {
    const { work, current } = this.grid;
    $("row-strip").hidden = !work.numbers.length;
    if (!work.numbers.length) return;
    const { kind = "", note, actions = [] } = this.about(current);
    $("row-strip").className = kind;
    $("row-note").replaceChildren(element("b", {}, `Row ${work.numbers[current]}. `), note);
    const focused = $("row-actions").querySelector(":focus");
    replace($("row-actions"), ...actions.filter((action, place) => actions.findIndex((other) => other.dataset.given === action.dataset.given) === place));
    if (!focused || focused.isConnected) return;
    const same = [...$("row-actions").children].find(({ textContent }) => textContent === focused.textContent);
    (same ?? this.grid).focus();
  }

  about(row) {
    const { work, target, questions, settledBy, withOutputs } = this.grid;
    const [given, text, question] = [target.given(row), target.text(row, withOutputs), questions.get(row)];
    const pin = button("Pin", row, { pinned: text }, "Keep this cell as you type it, and teach the program nothing (Ctrl+Enter)");
    const empty = button("It should be empty", row, "", "Teach the program that rows like this one get no output");
    const open = button("Fill it", row, TO_FILL, "Hand this cell back to the program");
    if (target.covered.has(row)) return { note: "A merged cell covers this one, so it takes no text." };
    if (given === CLEARED) return { note: "You cleared this cell. It stays empty, and teaches nothing.", actions: [open, empty] };
    if (isPinned(given)) return { note: "Pinned: it keeps what you type, and teaches nothing.", actions: [open, button("Make it an example", row, text)] };
    if (question?.isSuspect) return { kind: "suspect", note: this.reason(question), actions: [...this.answers(question), open] };
    if (isExample(given)) return { note: given ? "An example, which the program must fit." : "An example of an empty output.", actions: given ? [pin, empty, open] : [open] };
    if (question) {
      const count = target.answer?.unconvincing ? "" : ` Your answer ${settles(question)}.`;
      return { kind: "doubt", note: this.reason(question) + count, actions: [...this.answers(question), pin, empty] };
    }
    if (settledBy.has(row)) {
      const note = `Like row ${work.numbers[settledBy.get(row).row]}: ${settledBy.get(row).reason}.`;
      return { kind: "similar", note, actions: [...(text ? [button("It is right", row, text)] : []), pin, empty] };
    }
    return { note: text ? "Filled. Type over it to correct the program." : "Type its output, or paste several.", actions: [pin, empty] };
  }
}

function button(label, row, given, title = "") {
  const made = element("button", { title }, label);
  Object.assign(made.dataset, { row }, given !== undefined && { given: JSON.stringify(given) });
  return made;
}
