// The table, a page of rows at a time. It writes what is typed into `typed`, and calls `changed`.

import { $, element, plural } from "./page.js";

const ROWS_A_PAGE = 50;
const MOST_ALTERNATIVES = 3;

export class Grid {
  outputs = new Map();
  doubts = new Map(); // The most useful first.
  suspects = new Map();

  constructor(columns, rows, numbers, typed, changed) {
    Object.assign(this, { rows, numbers, typed, changed });
    const heads = ["Row", ...columns, ""].map((name) => element("th", { scope: "col" }, name));
    $("grid").tHead.replaceChildren(element("tr", {}, ...heads));
    $("earlier").onclick = () => this.focus(this.first - ROWS_A_PAGE);
    $("later").onclick = () => this.focus(this.first + ROWS_A_PAGE);
    $("next-doubt").onclick = () => this.nextToCheck();
    this.turnTo(0);
  }

  name(text) {
    $("grid").tHead.rows[0].lastChild.textContent = text;
  }

  show(outputs, doubts, suspects) {
    Object.assign(this, { outputs, doubts, suspects, visits: 0 });
    $("next-doubt").disabled = !doubts.size && !suspects.size;
    this.lines.forEach((line, place) => this.update(line, this.first + place));
  }

  focus(row) {
    if (row < 0 || row >= this.rows.length) return;
    if (!this.lines[row - this.first]) this.turnTo(row - (row % ROWS_A_PAGE));
    const input = this.lines[row - this.first].querySelector("textarea");
    input.focus();
    input.select();
  }

  nextToCheck() {
    const rows = [...this.suspects.keys(), ...this.doubts.keys()];
    this.focus(rows[this.visits++ % rows.length]);
  }

  turnTo(first) {
    const rows = this.rows.slice(first, first + ROWS_A_PAGE);
    this.first = first;
    this.lines = rows.map((cells, place) => this.line(cells, first + place));
    $("grid").tBodies[0].replaceChildren(...this.lines);
    $("pager").hidden = this.rows.length <= ROWS_A_PAGE;
    $("earlier").disabled = !first;
    $("later").disabled = first + ROWS_A_PAGE >= this.rows.length;
    $("range").textContent = `${first + 1} to ${first + rows.length} of ${plural(this.rows.length, "row")}`;
  }

  line(cells, row) {
    const note = element("div", { className: "note", id: `note-${row}` });
    const input = element("textarea", { rows: 1, ariaLabel: `Output for row ${this.numbers[row]}`, spellcheck: false, autocomplete: "off" });
    input.setAttribute("aria-describedby", note.id);
    const head = element("th", { scope: "row" }, this.numbers[row]);
    const line = element("tr", {}, head, ...cells.map((cell) => element("td", {}, cell)), element("td", {}, input, note));
    input.oninput = () => {
      this.editing = row;
      const text = input.value.replace(/\n$/, ""); // A cell from a spreadsheet is pasted with one.
      text ? this.typed.set(row, text) : this.typed.delete(row);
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
    return this.typed.get(row) ?? this.outputs.get(row) ?? "";
  }

  update(line, row) {
    const input = line.querySelector("textarea");
    if (this.editing !== row && input.value !== this.text(row)) {
      input.value = this.text(row);
      if (document.activeElement === input) input.select(); // So that typing replaces it.
    }
    const [doubt, implied] = [this.doubts.get(row), this.suspects.get(row)];
    const choice = (label, text) => element("button", { onclick: () => this.take(row, text) }, label);
    const offer = (text) => (text ? choice(`Use “${text}”`, text) : choice("Leave it empty", ""));
    const parts = [];
    if (this.suspects.has(row)) {
      parts.push(element("div", {}, "The other examples speak against this one."));
      if (implied != null) parts.push(offer(implied));
    } else if (doubt) {
      parts.push(element("div", {}, `Check this: ${doubt.reason}.`));
      parts.push(...doubt.alternatives.slice(0, MOST_ALTERNATIVES).map(offer), choice("It is right", this.text(row)));
    }
    const note = line.querySelector(".note");
    if (note.contains(document.activeElement)) input.focus();
    note.replaceChildren(...parts);
    line.className = this.suspects.has(row) ? "example suspect" : this.typed.has(row) ? "example" : doubt ? "doubt" : "";
  }

  take(row, text) {
    this.typed.set(row, text);
    this.lines[row - this.first].querySelector("textarea").value = text;
    this.focus(row);
    this.changed();
  }
}
