"""What `fill` and `apply` give for a data frame, and how a prompt or a notebook shows it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from html import escape
from typing import TYPE_CHECKING, Any

from synthmill.search.program.printing import visible
from synthmill.services.files.messages import chance, counted

if TYPE_CHECKING:
    from synthmill.domains.text.recipes import Recipe

_MOST_LISTED, _MOST_ALTERNATIVES, _FIRST_ROWS = 10, 3, 5


@dataclass(frozen=True, repr=False)
class Question:
    """A kind of row that needs a check. Rows are index labels in pandas, and else positions."""

    column: str
    row: Any  # The best one to answer.
    inputs: dict[str, str]  # That row's cells, as the program read them.
    output: Any  # What the row was given.
    reason: str
    alternatives: list[Any] = field(default_factory=list)
    similar: list[Any] = field(default_factory=list)  # The other rows of this kind.

    def __repr__(self) -> str:
        given = ", ".join(map(_shown, self.inputs.values()))
        text = f"{_shown(self.column)}, {self._rows}: {given} gives {_shown(self.output)}"
        return f"{text}: {visible(self.reason)}" + f". It may be {self._others}" * bool(
            self._others
        )

    @property
    def _rows(self) -> str:
        return f"row {self.row!r}" + f" and {len(self.similar):,} like it" * bool(self.similar)

    @property
    def _others(self) -> str:
        return ", ".join(map(_shown, self.alternatives[:_MOST_ALTERNATIVES]))


@dataclass(frozen=True, repr=False, eq=False)
class Filled:
    """It unpacks as `frame, questions, recipe`."""

    frame: Any
    questions: list[Question]
    recipe: "Recipe"
    # By column, the chance that all its rows are right. It is None where that is unknown.
    confidence: dict[str, float | None] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)

    def __iter__(self) -> Iterator[Any]:
        return iter((self.frame, self.questions, self.recipe))

    def __repr__(self) -> str:
        columns, rows = counted(len(self.recipe.steps), "column"), counted(len(self.frame), "row")
        lines = [f"Filled {columns} of {rows}:"]
        for name, program in self.recipe.programs.items():
            lines.append(f"  {name} = {program!r}")
            lines += [f"    {text}" for text in [_chance(self.confidence.get(name))] if text]
        lines += [*(f"Warning: {text}" for text in self.warnings), self._heading]
        return "\n".join(
            [*map(visible, lines), *(f"  {q!r}" for q in self.questions[:_MOST_LISTED])]
        )

    @property
    def _heading(self) -> str:
        if not (count := len(self.questions)):
            return "No row needs a check." if not self.warnings else "There are no questions."
        head = "1 kind of row needs" if count == 1 else f"{count:,} kinds of row need"
        return f"{head} a check" + f". The first {_MOST_LISTED} are" * (count > _MOST_LISTED) + ":"

    def _repr_html_(self) -> str:
        """Notebooks call this to show the result."""
        steps = [
            [
                name,
                step.language.in_words(step.body, [c.name for c in step.columns]),
                _chance(self.confidence.get(name)),
            ]
            for name, step in self.recipe.programs.items()
        ]
        parts = [_table(["Column", "Rule", ""], steps)]
        parts += [f"<p>{escape(text)}</p>" for text in (*self.warnings, self._heading)]
        asked = [
            [
                q.column,
                q._rows,
                ", ".join(map(_shown, q.inputs.values())),
                _shown(q.output),
                q._others,
                q.reason,
            ]
            for q in self.questions[:_MOST_LISTED]
        ]
        parts += [_table(["Column", "Rows", "Input", "Output", "Or else", "Why"], asked)] * bool(
            asked
        )
        head = self.frame.head(_FIRST_ROWS) if hasattr(self.frame, "_repr_html_") else None
        parts += [] if head is None else [head._repr_html_() or ""]
        # The classes keep MathJax from reading dollar signs as formulas.
        return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


class DataDrift(ValueError):
    """A frame's dates or numbers follow another convention than a recipe was made for."""

    def __init__(self, cause: str, questions: list[Question]) -> None:
        super().__init__(cause, questions)
        self.questions = questions

    def __str__(self) -> str:
        return (
            f"{self.args[0]}. Call `fill` for a recipe that suits this data, or pass lenient=True "
            "to fill the frame all the same"
        )


def _shown(value: Any) -> str:
    if value is None:
        return "nothing"
    return visible(
        repr(value[:60]) + "…" * (len(value) > 60) if isinstance(value, str) else str(value)
    )


def _chance(confidence: float | None) -> str:
    return "" if confidence is None else chance(confidence)


def _table(names: list[str], rows: list[list[str]]) -> str:
    def row(tag: str, cells: list[str]) -> str:
        own = (f'<{tag} style="text-align: left">{escape(cell)}</{tag}>' for cell in cells)
        return f"<tr>{''.join(own)}</tr>"

    return f"<table>{row('th', names)}{''.join(row('td', cells) for cells in rows)}</table>"
