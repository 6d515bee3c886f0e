// One column, with all that was typed and filled into it. The grid shows `text` and the download writes it,
// so the two can't differ.

// What is given for a cell is an example's text, `{ pinned: text }`, or one of these two values.
export const CLEARED = null; // The cell stays empty, and is not an example.
export const TO_FILL = false; // The program fills the cell, whatever the file has there.

export const isExample = (given) => typeof given === "string";
export const isPinned = (given) => given?.pinned !== undefined;

export class Column {
  typed = new Map(); // What the user gave, by row.
  from = {}; // By a column's index, whether this one may read it, where the user has said.
  accepted = null; // The text of an unconvincing program that the user wants all the same.
  fill = null; // The last program that fitted, with its outputs: see search.js.
  fillBeforeEdit = null;
  answer = null; // What the latest search said: see search.js.
  isBusy = false;

  // `markers` are its texts such as NULL. `covered` are the rows in which a merged cell hides it.
  // If its format hides digits, `stored` are its cells with all of those.
  constructor(index, name, original, { isAdded = false, markers = [], covered = [], stored = null }) {
    Object.assign(this, { index, name, original, isAdded, markers, stored, covered: new Set(covered) });
    this.wasEmpty = original.every((text) => !text.trim());
  }

  get isChanged() {
    return this.typed.size > 0 || this.fill?.count > 0;
  }

  // The indexes of the columns that its cells were made from. One that was only looked at depends on none.
  get reads() {
    return (this.isChanged && this.fill?.reads) || [];
  }

  // Whether the fill is from before the latest search, which found nothing.
  get isStale() {
    return Boolean(this.fill && this.answer?.hasFailed);
  }

  get questions() {
    return [...(this.answer?.suspects ?? []), ...(this.answer?.doubts ?? [])];
  }

  given(row) {
    if (this.covered.has(row) && !this.original[row]) return CLEARED;
    if (this.typed.has(row)) return this.typed.get(row);
    return this.original[row].trim() ? this.original[row] : TO_FILL;
  }

  set(row, given) {
    if (given === TO_FILL && !this.original[row].trim()) this.typed.delete(row);
    else if (!this.covered.has(row)) this.typed.set(row, given);
  }

  text(row, withOutputs = true) {
    const given = this.given(row);
    if (given !== TO_FILL) return given?.pinned ?? given ?? "";
    return (withOutputs && this.fill?.outputs[row]) || (this.typed.has(row) ? "" : this.original[row]);
  }

  unrounded(row) {
    const text = this.text(row);
    return this.stored && !this.typed.has(row) && text === this.original[row] ? this.stored[row] : text;
  }

  // A half-typed example may fit some program by chance. If the whole one fits none, the fill to go back
  // to is the one from before its first letter.
  beginEdit() {
    if (!this.isBusy) this.fillBeforeEdit = this.fill;
  }

  // Plain data, for undoing and for the draft. A fill or an answer is replaced, and never changed.
  get state() {
    const { name, accepted, fill, answer } = this;
    return { name, typed: [...this.typed], from: { ...this.from }, accepted, fill, answer };
  }

  set state({ name = this.name, typed = [], from = {}, accepted = null, fill = null, answer = null }) {
    Object.assign(this, { name, typed: new Map(typed), from: { ...from }, accepted, fill, fillBeforeEdit: fill, answer });
  }
}
