"""What `fill` and `apply` say on standard error, and what `--interactive` asks."""

import json
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from enum import Enum, auto
from itertools import islice
from typing import IO, Any

import pyarrow.compute as pc

from synthmill.domains.text.checks.drift import Kind
from synthmill.domains.text.references.tables import lookups_in
from synthmill.search.core.result import Doubt
from synthmill.search.program.printing import visible
from synthmill.services.cli.flags import notify
from synthmill.services.files.filling.doubts import rows_covered
from synthmill.services.files.filling.filler import Filler, Filling, NotFilled
from synthmill.services.files.filling.recipe import Step
from synthmill.services.files.messages import chance, counted
from synthmill.services.files.tables.references import contradiction
from synthmill.services.files.tables.replay import Finding, Replay
from synthmill.services.files.tables.table import BadTable, Table

_MAX_LISTED = 10
_MAX_SIMILAR = 5
_ALL = ", which --report FILE lists"
_HELP = "Type the right output, or: Enter to accept this one, :1 for choice 1, :empty, :skip, :quit"


class _Command(Enum):
    SKIP = auto()
    QUIT = auto()


def say(text: str = "") -> None:
    print(text, file=sys.stderr)


def _quoted(text: str | None) -> str:
    if text is None:
        return "nothing"
    return visible(json.dumps(text[:60], ensure_ascii=False)) + "…" * (len(text) > 60)


def _listed(texts: Iterable[str]) -> str:
    return ", ".join(map(_quoted, texts))


def _rows(count: int) -> str:
    return counted(count, "row")


def _describe(filler: Filler, filling: Filling, doubt: Doubt) -> str:
    inputs = _listed(column[doubt.row].as_py() for column in filling.inputs)
    output = _quoted(filling.outputs[doubt.row].as_py())
    row = _numbers(filler, [doubt.row])
    return f"{row}: {inputs} gives {output}: {visible(doubt.reason)}"


def _report_escaped(count: int) -> None:
    if count:
        cells = counted(count, "cell")
        say(f"{cells} got a leading apostrophe, so as not to run as a formula. --raw omits it.")


def _numbers(filler: Filler, rows: list[int]) -> str:
    more = f" and {len(rows) - _MAX_SIMILAR:,} more" * (len(rows) > _MAX_SIMILAR)
    return visible(filler.loaded.name_rows(rows[:_MAX_SIMILAR])) + more


def _place(table: Table, number: int) -> dict[str, Any]:
    """The fields that say where a row is, in a report."""
    file, row = table.place(number)
    return {"row": row} if file is None else {"file": file, "row": row}


def _show_program(filling: Filling) -> None:
    program = filling.program
    say(f"  {program.language.in_words(program.body, [c.name for c in program.columns])}")
    say(f"  {program!r}")


def _show_doubt(filler: Filler, filling: Filling, doubt: Doubt) -> None:
    others = f". It may be {_listed(doubt.alternatives[:3])}" * bool(doubt.alternatives)
    say(f"  {_describe(filler, filling, doubt)}{others}")
    if doubt.similar:
        say(f"    Its answer would also settle {_numbers(filler, doubt.similar)}.")


def _kinds(doubts: list[Doubt]) -> str:
    covered = f"covers {_rows(rows_covered(doubts[:1]))}"
    if doubts[1:]:
        return f"{len(doubts):,} kinds of row need a check. The first {covered}."
    return (
        f"1 kind of row needs a check. It {covered}."
        if doubts[0].similar
        else "1 row needs a check."
    )


def report_step(step: Step, is_written: bool, escaped: int) -> None:
    if causes := step.filler.loaded.causes(step.filler.left_out):
        notify(visible(f"not every column is read{causes}"))
    if not step.filling.is_solved:
        _report_unconvincing(step, is_written)
    elif is_written:
        _report_filling(step, escaped)
    else:
        say(f"{_quoted(step.name)} has a program, but nothing is written:")
        _show_program(step.filling)


def write_doubts(steps: Iterable[Step], report: IO[bytes]) -> None:
    for step in steps:
        filling, loaded = step.filling, step.filler.loaded
        for doubt in filling.doubts or ():
            own, *similar = (
                _place(loaded.table, n) for n in loaded.numbers[[doubt.row, *doubt.similar]]
            )
            fields = own | {
                "column": step.name,
                "inputs": [column[doubt.row].as_py() for column in filling.inputs],
                "output": filling.outputs[doubt.row].as_py(),
                "reason": doubt.reason,
                "alternatives": doubt.alternatives,
                "similar": similar if "file" in own else [each["row"] for each in similar],
            }
            report.write(f"{json.dumps(fields, ensure_ascii=False)}\n".encode())


def _report_filling(step: Step, escaped: int) -> None:
    filler, filling, cells = step
    shown, name = len(filler.examples), _quoted(step.name)
    source = f"from the examples in {_rows(shown)}" if shown else "with your program"
    if filler.is_rerun:
        changed = cells.is_valid().to_numpy(False).nonzero()[0].tolist()
        which = f" ({_numbers(filler, changed)})" if changed else ""
        say(f"Filled {name} anew, {source}. That changed {_rows(len(changed))}{which}:")
    else:
        say(f"Filled {_rows(pc.not_equal(cells, '').true_count)} of {name}, {source}:")
    _show_program(filling)
    _report_escaped(escaped)
    read = {columns.table for _, columns in lookups_in(filling.program.body)}
    if unread := [name for name in filler.references if name not in read]:
        say(f"The program doesn't use the reference {_listed(unread)}.")
    if cause := contradiction(filling.program):
        say(f"Warning: {visible(cause)}.")
    if filling.message:
        say(f"Warning: {visible(filling.message)}")
    if filler.exceptions:
        rows = _numbers(filler, sorted(filler.exceptions))
        say(f"Warning: the program doesn't give what you typed for {rows}, so others may be wrong.")
    elif filling.confidence is not None:
        say(chance(filling.confidence))
    if filling.doubts is None:
        say("Time ran out before the rows were checked: allow a longer --timeout.")
    elif not filling.doubts:
        say("The program fits every row." if filler.sketch else "No row is in doubt.")
    else:
        say(f"{_kinds(filling.doubts)} Type in the right output, or use --interactive:")
        for doubt in filling.doubts[:_MAX_LISTED]:
            _show_doubt(filler, filling, doubt)
        if rest := filling.doubts[_MAX_LISTED:]:
            say(f"  and {counted(len(rest), 'more kind')}, in {_rows(rows_covered(rest))}{_ALL}")


def _report_unconvincing(step: Step, is_written: bool) -> None:
    filler, filling = step.filler, step.filling
    say(f"{_quoted(step.name)} is not filled: {_why(filling)}")
    say("The best program is:")
    _show_program(filling)
    if doubts := [doubt for doubt in filling.doubts or () if doubt.row not in filler.exceptions]:
        say("An example in this row would help most:")
        _show_doubt(filler, filling, doubts[0])
    if is_written:
        say("The table is written with only what you typed added.")
    say("Add examples, or add --accept to fill the column with this program all the same.")


def _why(filling: Filling) -> str:
    return visible(filling.message or "the program may fit the examples by coincidence")


class Questions:
    """Asks about each column in turn, if the user wants that."""

    def __init__(self, is_wanted: bool) -> None:
        self._is_wanted, self.has_answers = is_wanted, False

    def ask(self, filler: Filler, filling: Filling) -> Filling:
        if not self._is_wanted:
            return filling
        given = filler.answers
        filling, self._is_wanted = _ask_until_sure(filler, filling)
        self.has_answers |= filler.answers != given
        return filling


def _ask_until_sure(filler: Filler, filling: Filling) -> tuple[Filling, bool]:
    """Asks the user about one row of each kind in doubt, until none is left or the user quits.

    Each answer becomes an example. If no program fits it with the others, it is kept for its own
    row alone, and the user may correct it. The second result is False if the user quit.
    """
    skipped, warned = set[int](), None
    if filling.doubts:
        say(f"Questions on {_quoted(filler.loaded.labels[filler.target])}.")
        say(_HELP)
    while doubt := next((d for d in filling.doubts or () if d.row not in skipped), None):
        if not filling.is_solved and filling.message != warned:
            say(f"Warning: {_why(filling)}")
        warned = filling.message
        answer = _ask(filler, filling, doubt)
        if answer is _Command.QUIT:
            return filling, False
        if answer is _Command.SKIP or answer == filler.exceptions.get(doubt.row):
            skipped.update([doubt.row], doubt.similar)
            continue
        filler.examples[doubt.row] = answer
        try:
            filling = filler.fill()
            filler.exceptions.pop(doubt.row, None)
        except NotFilled as error:
            filler.exceptions[doubt.row] = filler.examples.pop(doubt.row)
            say(f"No program was found with that answer: {visible(str(error))}")
        except BadTable as error:
            del filler.examples[doubt.row]
            say(f"That answer can't be used: {visible(str(error))}")
    return filling, True


def _ask(filler: Filler, filling: Filling, doubt: Doubt) -> str | _Command:
    others = f" (and {_rows(len(doubt.similar))} like it)" * bool(doubt.similar)
    if (shown := filler.exceptions.get(doubt.row)) is None:
        shown = filling.outputs[doubt.row].as_py() or ""
        say(f"{_describe(filler, filling, doubt)}{others}")
    else:
        row = _numbers(filler, [doubt.row])
        say(f"{row} alone keeps {_quoted(shown)}. Press Enter to go on, or correct it")
    offers = {f":{number}": text for number, text in enumerate(doubt.alternatives[:5], 1)}
    for key, text in offers.items():
        say(f"  {key}  {_quoted(text)}")
    choices: dict[str, str | _Command] = {**offers, "": shown, ":empty": "", ":skip": _Command.SKIP}
    choices |= dict.fromkeys([":quit", ":q"], _Command.QUIT)
    while True:
        print("> ", end="", file=sys.stderr, flush=True)
        answer = (sys.stdin.readline() or ":quit").rstrip("\r\n")
        if answer in choices or not re.fullmatch(r":\w+", answer):
            return choices.get(answer, answer)
        say(_HELP)


class DriftReport:
    """Keeps the first few findings of each kind, and writes all to the report file, if any."""

    def __init__(self, table: Table, report: IO[bytes] | None) -> None:
        self._listed_rows = defaultdict[tuple[str, Kind], list[Finding]](list)
        self._table, self._report = table, report

    def note(self, findings: Iterator[Finding]) -> None:
        for finding in findings if self._report else islice(findings, _MAX_LISTED):
            listed = self._listed_rows[finding.column, finding.kind]
            listed += [finding] * (len(listed) < _MAX_LISTED)
            if self._report:
                row, column, (trouble, reason), inputs, cause = finding
                reason = reason or cause
                fields = _place(self._table, row) | {
                    "column": column,
                    "trouble": trouble.name.lower(),
                }
                fields |= {"inputs": inputs} | ({"reason": reason} if reason else {})
                self._report.write(f"{json.dumps(fields, ensure_ascii=False)}\n".encode())

    def print_summary(
        self, replay: Replay, names: Iterable[str], is_written: bool, escaped: Counter[str]
    ) -> bool:
        """Returns True if the table needs a check, which makes the exit status 1."""
        needs_a_check = bool(self._listed_rows)
        for name in names:
            filled, kept = (replay.counts[name, what] for what in ("filled", "kept"))
            if is_written:
                others = f", and kept {kept:,} that had a value" * bool(kept)
                say(f"Filled {filled:,} of {_rows(replay.rows)} of {_quoted(name)}{others}.")
                _report_escaped(escaped[name.strip()])
            else:
                say(f"In {_rows(replay.rows)} for {_quoted(name)}:")
            if advice := replay.advice_on_markers(name):
                say(f"  The column {advice}.")
            elif is_written and not filled:
                say("  Nothing was filled. If that is expected, --lenient exits with 0.")
            needs_a_check |= bool(advice) or not filled
            kinds = [kind for column, kind in self._listed_rows if column == name]
            for kind in sorted(kinds, key=lambda k: (-k.trouble, -replay.counts[name, k])):
                count = replay.counts[name, kind]
                say(f"  {_rows(count)} {visible(kind.meaning)}:")
                for finding in self._listed_rows[name, kind]:
                    cause = f": {visible(finding.cause)}" if finding.cause else ""
                    row = visible(self._table.name_row(finding.row))
                    say(f"    {row}: {_listed(finding.inputs)}{cause}")
                if count > _MAX_LISTED:
                    say(f"    and {count - _MAX_LISTED:,} more{_ALL}")
        if not is_written:
            say(
                "No table is written, since its dates or numbers may be misread. Run `fill` on "
                "it for a program that suits it, or add --lenient to write it all the same."
            )
        return needs_a_check
