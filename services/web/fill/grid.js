// The table. Only the rows near the screen are in the document, each placed by its number, so that a table of
// any length scrolls alike. All rows are one line high but the current one, which shows its texts whole.

import { $, element, replace } from "../page.js";
import { pastedRows } from "../tables/clipboard.js";
import { CLEARED, isExample, isPinned, TO_FILL } from "./column.js";

const SPARE_ROWS = 12; // On each side of the screen.
const ROWS_TO_MEASURE = 200;
const SLACK = 1.08; // The text with the most characters need not be the widest.
const [PADDING, LEAST_FOR_TARGET, MOST_PIXELS] = [20, 180, 380];

const [scroller, table] = [$("scroller"), $("grid")];
const [body] = table.tBodies;
const ruler = element("canvas").getContext("2d");

export class Grid {
  lines = new Map(); // The rows that are in the document.
  current = 0;
  extra = 0; // The pixels by which the current row is higher than the others.
  typing = null; // The cell that is being typed in, and what was given there before.
  questions = new Map(); // By row.
  settledBy = new Map(); // For each row that is like a doubtful one, that row's doubt.
  withOutputs = true;

  // `actions` are `give(row, given, run)`, `paste(row, rows)`, `pin(row)`, `choose(column)` and `moved()`.
  constructor(actions) {
    this.actions = actions;
    this.sizes = new ResizeObserver(() => this.work && this.place());
    this.sizes.observe(scroller);
    scroller.addEventListener("scroll", () => this.place(), { passive: true });
    body.addEventListener("focusin", ({ target }) => this.moveTo(rowOf(target)));
    body.addEventListener("focusout", () => this.endTyping());
    body.oninput = ({ target }) => this.typed(rowOf(target), target.value);
    body.onkeydown = (event) => this.pressed(event);
    body.onpaste = (event) => this.pasted(event);
    body.onclick = ({ target }) => this.clicked(target.closest("td, th"));
  }

  // Shows the work's target column. Within one table, the place in it is kept.
  start(work) {
    if (work !== this.work) [this.current, scroller.scrollTop, scroller.scrollLeft] = [0, 0, 0];
    Object.assign(this, { work, target: work.target, columns: work.shownColumns, typing: null });
    this.widths = this.columns.map(() => 0);
    for (const line of this.lines.values()) this.sizes.unobserve(line);
    this.lines.clear();
    for (const part of [table.tHead, body]) part.replaceChildren();
    table.ariaRowCount = work.numbers.length + 1;
    this.showHeads();
    this.revealInput();
    this.place();
  }

  showHeads() {
    const inputs = this.work.inputsOf(this.target);
    const head = (column) => {
      const isRead = this.withOutputs && this.target.reads.includes(column.index);
      const className = column === this.target ? "target" : isRead ? "read" : inputs.includes(column) ? "" : "unread";
      const link = element("button", { className: "link", tabIndex: -1, onclick: () => this.actions.choose(column) }, column.name);
      return element("th", { scope: "col", className, title: column.name }, column.isChanged && column !== this.target ? link : column.name);
    };
    replace(table.tHead, element("tr", {}, element("th", { scope: "col" }, "Row"), ...this.columns.map(head)));
    this.fitWidths();
  }

  // Columns only grow, or they would jump about at each keystroke.
  fitWidths() {
    const { numbers } = this.work;
    const step = Math.ceil(numbers.length / ROWS_TO_MEASURE);
    const { fontSize, fontFamily } = getComputedStyle(table);
    const measured = (text, weight = "") => {
      ruler.font = `${weight} ${fontSize} ${fontFamily}`;
      return Math.ceil(ruler.measureText(text.slice(0, MOST_PIXELS)).width * SLACK) + PADDING;
    };
    for (const [place, column] of this.columns.entries()) {
      let longest = "";
      for (let row = 0; row < numbers.length; row += step) if (column.text(row).length > longest.length) longest = column.text(row);
      const least = column === this.target ? Math.max(LEAST_FOR_TARGET, measured(longest, "bold") + PADDING) : measured(longest, column.typed.size ? "bold" : "");
      this.widths[place] = Math.min(Math.max(least, measured(column.name, "bold"), this.widths[place]), MOST_PIXELS);
    }
    const [first, own] = [measured(String(numbers.at(-1) ?? "").padStart(3, "0"), "bold"), this.columns.indexOf(this.target)];
    const others = this.widths.filter((_, place) => place !== own);
    const properties = {
      first: `${first}px`,
      tracks: this.widths.map((width, place) => (place === own ? `minmax(${width}px, 1fr)` : `${width}px`)).join(" "),
      "other-tracks": `${others.map((width) => `${width}px`).join(" ")} 1fr`,
      "others-width": `${others.reduce((sum, width) => sum + width, first)}px`,
      "own-width": `${this.widths[own]}px`,
    };
    for (const [name, value] of Object.entries(properties)) table.style.setProperty(`--${name}`, value);
  }

  // Scrolls sideways to the first column that the program reads, since an output is checked against that.
  revealInput() {
    const [rowHead, input, output] = [":first-child", ".read", ".target"].map((part) => table.tHead.querySelector(`th${part}`));
    if (!input) return;
    const isAfter = input.cellIndex > output.cellIndex;
    const most = input.offsetLeft - rowHead.offsetWidth - (isAfter ? output.offsetWidth : 0);
    const least = input.offsetLeft + input.offsetWidth + (isAfter ? 0 : output.offsetWidth) - scroller.clientWidth;
    if (scroller.scrollLeft < least || scroller.scrollLeft > most) scroller.scrollLeft = most;
  }

  show(withOutputs) {
    const questions = withOutputs ? this.target.questions : [];
    this.withOutputs = withOutputs;
    this.questions = new Map(questions.map((question) => [question.row, question]));
    const doubts = this.target.answer?.unconvincing ? [] : questions;
    this.settledBy = new Map(doubts.flatMap((doubt) => (doubt.similar ?? []).map((row) => [row, doubt])));
    this.showHeads();
    for (const [row, line] of this.lines) this.update(line, row);
  }

  get rowHeight() {
    return parseFloat(getComputedStyle(table).getPropertyValue("--row-pixels"));
  }

  // Brings the rows near the screen into the document, and takes the others out. The current row stays, since
  // it may have the focus.
  place() {
    const [height, count] = [this.rowHeight, this.work.numbers.length];
    const top = (row) => row * height + (row > this.current ? this.extra : 0);
    this.extra = Math.max(0, (this.lines.get(this.current)?.offsetHeight ?? 0) - height);
    body.style.height = `${top(count)}px`;
    const first = Math.max(0, Math.floor((scroller.scrollTop - this.extra) / height) - SPARE_ROWS);
    const last = Math.min(count, Math.ceil((scroller.scrollTop + innerHeight) / height) + SPARE_ROWS);
    const wanted = new Set(Array.from({ length: Math.max(0, last - first) }, (_, place) => first + place));
    if (count) wanted.add(this.current);
    for (const [row, line] of this.lines) {
      if (!wanted.has(row) && this.lines.delete(row)) line.remove();
    }
    let next = null;
    for (const row of [...wanted].sort((a, b) => b - a)) {
      if (!this.lines.has(row)) this.lines.set(row, body.insertBefore(this.line(row), next));
      next = this.lines.get(row);
      next.style.top = `${top(row)}px`;
    }
  }

  line(row) {
    const number = this.work.numbers[row];
    const input = element("textarea", { rows: 1, ariaLabel: `Output for row ${number}`, spellcheck: false, autocomplete: "off", autocapitalize: "off" });
    input.readOnly = this.target.covered.has(row);
    const cells = this.columns.map((column) => (column === this.target ? element("td", { className: "target" }, input) : element("td")));
    const line = element("tr", { ariaRowIndex: row + 2 }, element("th", { scope: "row" }, number), ...cells);
    this.update(line, row);
    if (row === this.current) this.sizes.observe(line);
    return line;
  }

  update(line, row) {
    for (const [place, column] of this.columns.entries()) {
      if (column === this.target) continue;
      const [cell, given] = [line.cells[place + 1], column.given(row)];
      const text = column.text(row, this.withOutputs).replace(/\r?\n/g, "↵");
      if (cell.textContent !== text) cell.textContent = text;
      cell.className = given === TO_FILL ? "filled" : isPinned(given) ? "pinned" : column.typed.has(row) ? "typed" : "";
    }
    const [input, given, text] = [line.querySelector("textarea"), this.target.given(row), this.target.text(row, this.withOutputs)];
    if (this.typing?.row !== row && input.value !== text) {
      input.value = text;
      if (document.activeElement === input) input.select(); // So that typing replaces it.
    }
    input.placeholder = given === "" ? "empty" : "";
    input.tabIndex = row === this.current ? 0 : -1;
    if (row === this.current) input.setAttribute("aria-describedby", "row-note");
    const question = this.questions.get(row);
    const marks = {
      current: row === this.current,
      example: isExample(given),
      pinned: isPinned(given) || (given === CLEARED && !input.readOnly),
      suspect: question?.isSuspect,
      doubt: question && given === TO_FILL,
      similar: this.settledBy.has(row) && given === TO_FILL,
      "has-lines": text.includes("\n"),
    };
    line.className = Object.keys(marks).filter((name) => marks[name]).join(" ");
  }

  moveTo(row) {
    const former = this.current;
    if (row === former) return;
    this.current = row;
    if (this.lines.has(former)) this.sizes.unobserve(this.lines.get(former));
    if (this.lines.has(row)) this.sizes.observe(this.lines.get(row));
    for (const each of [former, row]) if (this.lines.has(each)) this.update(this.lines.get(each), each);
    this.place();
    this.actions.moved();
  }

  focus(row = this.current) {
    if (!this.work.numbers.length) return;
    const isFar = Math.abs(row - this.current) > 1;
    this.moveTo(Math.min(Math.max(row, 0), this.work.numbers.length - 1));
    const line = this.lines.get(this.current);
    const input = line.querySelector("textarea");
    input.focus({ preventScroll: true });
    input.select();
    const [least, most] = [line.offsetTop + line.offsetHeight + table.tHead.offsetHeight - scroller.clientHeight, line.offsetTop];
    const isInView = least <= scroller.scrollTop && scroller.scrollTop <= most;
    scroller.scrollTop = isFar && !isInView ? (least + most) / 2 : Math.min(Math.max(scroller.scrollTop, least), most);
    this.place();
    $("sheet").scrollIntoView({ block: "nearest" });
  }

  typed(row, text) {
    if (this.typing?.row !== row) this.typing = { row, before: this.target.given(row), wasEmpty: !this.target.text(row) };
    const { before, wasEmpty } = this.typing;
    const ifEmpty = before === TO_FILL && wasEmpty ? TO_FILL : CLEARED;
    this.actions.give(row, isPinned(before) ? { pinned: text } : text || ifEmpty, this.typing);
  }

  // While a cell is typed in, it shows what was typed, and never the program's output.
  endTyping() {
    const row = this.typing?.row;
    this.typing = null;
    if (this.lines.has(row)) this.update(this.lines.get(row), row);
  }

  pressed(event) {
    if (event.isComposing) return;
    const page = Math.max(1, Math.floor(scroller.clientHeight / this.rowHeight) - 2);
    const withControl = event.ctrlKey || event.metaKey;
    const far = withControl ? this.work.numbers.length : 1;
    const step = { ArrowDown: far, ArrowUp: -far, PageDown: page, PageUp: -page, Enter: event.shiftKey ? -1 : 1 }[event.key];
    if (!step) return;
    event.preventDefault();
    const input = event.target;
    if (event.key === "Enter" && withControl) {
      this.actions.pin(this.current);
    } else if (event.key === "Enter" && event.altKey && !input.readOnly) {
      input.setRangeText("\n", input.selectionStart, input.selectionEnd, "end");
      this.typed(this.current, input.value);
    } else {
      this.focus(this.current + step);
    }
  }

  pasted(event) {
    const [input, rows] = [event.target, pastedRows(event)];
    event.preventDefault();
    if (rows.length > 1 || rows[0].length > 1) return this.actions.paste(this.current, rows);
    if (input.readOnly || !event.clipboardData.types.includes("text/plain")) return;
    input.setRangeText(rows[0][0], input.selectionStart, input.selectionEnd, "end");
    this.typed(this.current, input.value);
  }

  // A click goes to the row's output, or to the cell itself if its column was filled. Text that is being
  // selected is left alone, so that it can be copied.
  clicked(cell) {
    if (!cell || cell.contains(document.activeElement) || !getSelection().isCollapsed) return;
    const [row, column] = [rowOf(cell), this.columns[cell.cellIndex - 1]];
    if (column?.isChanged && column !== this.target) this.actions.choose(column);
    this.focus(row);
  }
}

const rowOf = (part) => part.closest("tr").ariaRowIndex - 2;
