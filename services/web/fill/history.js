// Undo and redo. An edit changes one column, whose whole state is kept from before it.

const MAX_EDITS = 200;

export class History {
  done = [];
  undone = [];

  // Call it before the change. Changes with the same `run` in a row, such as a cell's keystrokes, are one
  // edit. `cameFrom` is the column to show when the edit is undone.
  record(column, { row, run, cameFrom = column } = {}) {
    this.undone = [];
    if (run && this.done.at(-1)?.run === run) return;
    column.beginEdit();
    this.done = [...this.done.slice(1 - MAX_EDITS), { column, row, run, cameFrom, state: column.state }];
  }

  // These two return the edit, if there is one.
  undo() {
    return move(this.done, this.undone);
  }

  redo() {
    return move(this.undone, this.done);
  }
}

function move(from, to) {
  const edit = from.pop();
  if (!edit) return null;
  to.push({ ...edit, run: null, state: edit.column.state });
  edit.column.state = edit.state;
  return edit;
}
