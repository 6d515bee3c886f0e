// The table, a page of rows at a time. It puts what is typed into the target column, and calls `changed`.

import { $, element, plural } from "../page.js";
import { CLEARED, TO_FILL } from "./work.js";

const ROWS_PER_PAGE = 50;
const MAX_ALTERNATIVES = 3;

export class Grid {
  doubts = new Map(); // By row, with the row whose answer would help most first.
  settledBy = new Map(); // For each row that is like a doubtful one, that row.
  suspects = new Map();
  withOutputs = false;

  constructor(work, changed) {
    const others = work.shownColumns.filter((column) => column !== work.target);
    Object.assign(this, { target: work.target, others, numbers: work.numbers, changed });
    const heads = ["Row", ...[...others, work.target].map(({ name }) => name)].map((name) => element("th", { scope: "col" }, name));
    $("grid").tHead.replaceChildren(element("tr", {}, ...heads));
    $("earlier").onclick = () => this.focus(this.first - ROWS_PER_PAGE);
    $("later").onclick = () => this.focus(this.first + ROWS_PER_PAGE);
    $("next-doubt").onclick = () => this.nextToCheck();
    this.turnTo(0);
  }

  showName() {
    $("grid").tHead.rows[0].lastChild.textContent = this.target.name;
  }

  show(answer, withOutputs) {
    const { doubts = new Map(), suspects = new Map(), isUnconvincing } = answer ?? {};
    const settledBy = new Map([...doubts].flatMap(([row, { similar }]) => similar.map((other) => [other, row])));
    Object.assign(this, { withOutputs, doubts, settledBy, suspects, isUnconvincing, visits: 0 });
    $("next-doubt").disabled = !doubts.size && !suspects.size;
    this.lines.forEach((line, place) => this.update(line, this.first + place));
  }

  focus(row) {
    if (row < 0 || row >= this.numbers.length) return;
    if (!this.lines[row - this.first]) this.turnTo(row - (row % ROWS_PER_PAGE));
    const input = this.lines[row - this.first].querySelector("textarea");
    input.focus();
    input.select();
  }

  nextToCheck() {
    const rows = [...this.suspects.keys(), ...this.doubts.keys()];
    this.focus(rows[this.visits++ % rows.length]);
  }

  turnTo(first) {
    const numbers = this.numbers.slice(first, first + ROWS_PER_PAGE);
    this.first = first;
    this.lines = numbers.map((_, place) => this.line(first + place));
    $("grid").tBodies[0].replaceChildren(...this.lines);
    $("pager").hidden = this.numbers.length <= ROWS_PER_PAGE;
    $("earlier").disabled = !first;
    $("later").disabled = first + ROWS_PER_PAGE >= this.numbers.length;
    $("range").textContent = `${first + 1} to ${first + numbers.length} of ${plural(this.numbers.length, "row")}`;
  }

  line(row) {
    const note = element("div", { className: "note", id: `note-${row}` });
    const input = element("textarea", { rows: 1, ariaLabel: `Output for row ${this.numbers[row]}`, spellcheck: false, autocomplete: "off" });
    input.setAttribute("aria-describedby", note.id);
    const head = element("th", { scope: "row" }, this.numbers[row]);
    const line = element("tr", {}, head, ...this.others.map(() => element("td")), element("td", {}, input, note));
    let wasEmpty;
    input.oninput = () => {
      if (this.editing !== row) wasEmpty = this.target.given(row) === TO_FILL && !this.text(row);
      this.editing = row;
      const text = input.value.replace(/\n$/, ""); // A cell from a spreadsheet is pasted with one.
      this.target.set(row, text || (wasEmpty ? TO_FILL : CLEARED));
      this.changed();
    };
    input.onblur = () => {
      this.editing = null;
      input.value = this.text(row);
    };
    input.onkeydown = (event) => {
      const step = { ArrowDown: 1, ArrowUp: -1, Enter: event.shiftKey ? -1 : 1 }[event.key];
      if (!step || event.isComposing) return;
      event.preventDefault();
      this.focus(row + step);
    };
    this.update(line, row);
    return line;
  }

  text(row) {
    return this.target.text(row, this.withOutputs);
  }

  update(line, row) {
    for (const [place, column] of this.others.entries()) {
      const cell = line.cells[place + 1];
      const text = column.text(row, this.withOutputs);
      if (cell.textContent !== text) cell.textContent = text;
      cell.className = column.given(row) === TO_FILL ? "filled" : column.typed.has(row) ? "typed" : "";
    }
    const input = line.querySelector("textarea");
    if (this.editing !== row && input.value !== this.text(row)) {
      input.value = this.text(row);
      if (document.activeElement === input) input.select(); // So that typing replaces it.
    }
    const [doubt, implied] = [this.doubts.get(row), this.suspects.get(row)];
    const choice = (label, given) => element("button", { onclick: () => this.take(row, given) }, label);
    const offer = (text) => (text ? choice(`Use “${text}”`, text) : choice("Leave it empty", ""));
    const parts = [];
    const given = this.target.given(row);
    const isSimilar = given === TO_FILL && this.settledBy.has(row) && !this.isUnconvincing;
    input.readOnly = this.target.covered.has(row);
    if (input.readOnly) {
      parts.push(element("div", {}, "A merged cell covers this one, so it takes no text."));
    } else if (given === CLEARED) {
      parts.push(element("div", {}, "You cleared this cell, so it stays empty."), choice("Fill it", TO_FILL));
    } else if (this.suspects.has(row)) {
      parts.push(element("div", {}, "This example conflicts with the others."));
      if (implied != null) parts.push(offer(implied));
    } else if (doubt) {
      const others = doubt.similar.length ? ` Its answer also settles ${plural(doubt.similar.length, "other row")}.` : "";
      parts.push(element("div", {}, `${this.isUnconvincing ? "Type this output" : "Check this"}: ${doubt.reason}.${others}`));
      parts.push(...doubt.alternatives.slice(0, MAX_ALTERNATIVES).map(offer));
      if (!this.isUnconvincing) parts.push(choice("It is right", this.text(row)));
    } else if (isSimilar) {
      parts.push(element("div", {}, `Like row ${this.numbers[this.settledBy.get(row)]}.`));
    }
    const note = line.querySelector(".note");
    if (note.contains(document.activeElement)) input.focus();
    note.replaceChildren(...parts);
    line.className = this.suspects.has(row) ? "example suspect" : typeof given === "string" ? "example" : doubt ? "doubt" : isSimilar ? "similar" : "";
  }

  take(row, given) {
    this.target.set(row, given);
    this.lines[row - this.first].querySelector("textarea").value = this.text(row);
    this.focus(row);
    this.changed();
  }
}
