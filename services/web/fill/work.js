// A table with all that was typed and filled into it. The grid shows `Column.text` and the download
// writes it, so the two can't differ.

// Besides texts, `Column.typed` can hold these two values.
export const CLEARED = null; // The cell stays empty, and is not an example.
export const TO_FILL = false; // The program fills the cell, whatever the file has there.

export class Column {
  typed = new Map(); // By row, as `outputs` is.
  outputs = new Map();
  reads = []; // The columns that the outputs were made from.
  answer = null; // The latest search's answer: see search.js.
  accepted = null; // The text of an unconvincing program that the user wants all the same.
  isBusy = false;

  // `markers` are its texts such as NULL. `covered` are the rows in which a merged cell hides it.
  // If its format hides digits, `stored` are its cells with all of those.
  constructor(name, original, { isAdded = false, markers = [], covered = [], stored = null }) {
    Object.assign(this, { name, original, isAdded, markers, stored, covered: new Set(covered) });
  }

  get isChanged() {
    return this.typed.size > 0 || this.outputs.size > 0;
  }

  // The cell's text if it is an example, and else CLEARED or TO_FILL.
  given(row) {
    if (this.covered.has(row) && !this.original[row]) return CLEARED;
    if (this.typed.has(row)) return this.typed.get(row);
    return this.original[row].trim() ? this.original[row] : TO_FILL;
  }

  set(row, given) {
    if (given === TO_FILL && !this.original[row].trim()) this.typed.delete(row);
    else this.typed.set(row, given);
  }

  text(row, withOutputs = true) {
    const given = this.given(row);
    if (given !== TO_FILL) return given ?? "";
    return (withOutputs && this.outputs.get(row)) || (this.typed.has(row) ? "" : this.original[row]);
  }

  unrounded(row) {
    const text = this.text(row);
    return this.stored && !this.typed.has(row) && text === this.original[row] ? this.stored[row] : text;
  }

  dependsOn(other) {
    return this.reads.some((column) => column === other || column.dependsOn(other));
  }

  undo() {
    Object.assign(this, { typed: new Map(), outputs: new Map(), reads: [], answer: null, accepted: null, isBusy: false });
  }
}

export class Work {
  revision = 0; // Counts the edits.
  downloadedRevision = null;

  // `saved` is what `toJSON` gave for the same table.
  constructor(upload, table, saved) {
    Object.assign(this, { upload, numbers: table.numbers, digest: table.digest });
    const [markers, covered, stored] = [table.markers, table.covered, table.stored].map((byName) => new Map(Object.entries(byName)));
    this.coveredIfAdded = covered.get("");
    this.columns = table.columns.map(
      (name, index) => new Column(name, table.rows.map((row) => row[index]), { markers: markers.get(name), covered: covered.get(name), stored: stored.get(name) }),
    );
    this.partlyFilled = this.columns.filter((column) => table.partly_filled.includes(column.name) || column.markers.length);
    if (saved) this.restore(saved);
    else this.target = this.emptyColumn();
  }

  get hasTyping() {
    return this.columns.some(({ typed }) => typed.size);
  }

  // An added column is part of the table while it is the target, or has something in it.
  get shownColumns() {
    return this.columns.filter((column) => !column.isAdded || column.isChanged || column === this.target);
  }

  // The target until the user chooses one. It has no examples, so nothing is filled unasked.
  emptyColumn() {
    const isEmpty = (column) => !column.isAdded && !column.isChanged && column.original.every((text) => !text.trim());
    return this.columns.findLast(isEmpty) ?? this.newColumn();
  }

  newColumn() {
    const unused = this.columns.find((column) => column.isAdded && !column.isChanged);
    if (unused) return unused;
    let name = "output";
    for (let count = 2; this.columns.some((column) => column.name === name); count++) name = `output ${count}`;
    return this.add(name);
  }

  add(name) {
    this.columns.push(new Column(name, this.numbers.map(() => ""), { isAdded: true, covered: this.coveredIfAdded }));
    return this.columns.at(-1);
  }

  // A column that was filled from `column` would only hand its own values back to it.
  inputsOf(column) {
    return this.shownColumns.filter((other) => other !== column && !other.dependsOn(column) && (!other.isAdded || other.isChanged));
  }

  toJSON() {
    const columns = this.columns.map((column) => ({
      name: column.name,
      typed: [...column.typed],
      outputs: column === this.target ? [] : [...column.outputs], // The target is filled again.
      reads: column.reads.map((other) => this.columns.indexOf(other)),
      accepted: column.accepted,
      isBusy: column.isBusy,
    }));
    const { file, ...settings } = this.upload;
    return { settings, digest: this.digest, hasTyping: this.hasTyping, columns, target: this.columns.indexOf(this.target) };
  }

  restore(saved) {
    for (const { name } of saved.columns.slice(this.columns.length)) this.add(name);
    for (const [index, { typed, outputs, reads, accepted, isBusy }] of saved.columns.entries()) {
      const restored = { typed: new Map(typed), outputs: new Map(outputs), reads: reads.map((other) => this.columns[other]), accepted, isBusy };
      Object.assign(this.columns[index], restored);
    }
    this.target = this.columns[saved.target];
  }
}
