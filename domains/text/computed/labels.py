"""Decision lists that give labels: by the band that a number or a date is in, or by a keyword.

The general search for conditionals allows only one branch to write a word for a single example.
Here the order of the values, or the words that recur in the column, are further evidence.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import combinations, groupby, islice, pairwise, product
from operator import itemgetter

from synthmill.domains.text.computed import thresholds
from synthmill.domains.text.computed.sources import Sources
from synthmill.domains.text.computed.targets import tokens
from synthmill.domains.text.operators.casing import lower
from synthmill.domains.text.operators.choices.branching import conditional, nothing
from synthmill.domains.text.operators.choices.predicates import below, contains
from synthmill.domains.text.operators.concat import constant
from synthmill.domains.text.operators.patterns import LETTERS_OR_DIGITS, whole
from synthmill.search.program.expression import Const, Expr, Term

_MOST_BRANCHES, _MOST_UNREPEATED = 8, 4
_MOST_PROGRAMS, _MOST_KEYWORDS = 4, 3
_LONGEST_LABEL = 40


def by_bands(sources: Sources, outputs: Sequence[str]) -> list[Expr]:
    found = _bands(sources, outputs) if _are_labels(outputs, sources) else ()
    return sorted(found, key=sources.language.cost)[:_MOST_PROGRAMS]


def by_keywords(sources: Sources, outputs: Sequence[str]) -> list[Expr]:
    found = _keywords(sources, outputs) if _are_labels(outputs, sources) else ()
    return list(islice(found, _MOST_PROGRAMS))


def _are_labels(outputs: Sequence[str], sources: Sources) -> bool:
    """Any increasing function has bands, so texts with digits count only if they recur."""
    labels, rows = set(outputs), map(" ".join, sources.rows)
    if not 1 < len(labels) <= _MOST_BRANCHES or max(map(len, labels)) > _LONGEST_LABEL:
        return False
    are_copies = (tokens(output) & tokens(row) for output, row in zip(outputs, rows, strict=True))
    if all(are_copies):
        return False
    are_words = all("".join(tokens(label)).isalpha() for label in labels if len(label) > 1)
    are_words &= len(labels) == 2 or not any(map(str.isdecimal, labels))
    return len(labels) < len(outputs) or (are_words and len(labels) <= _MOST_UNREPEATED)


def _label(text: str) -> Expr:
    return constant.call(Const(text))


def _bands(sources: Sources, outputs: Sequence[str]) -> Iterator[Expr]:
    for a, b in thresholds.compared(sources):
        yield from _comparison(a, b, outputs)
    # A field of a date has so few values that it fits by chance, so each needs a repeated label.
    fields = sources.calendar[: len(outputs) - len(set(outputs))]
    for source in (*sources.quantities, *sources.whole_dates, *sources.days[:1], *fields):
        ordered = sorted(zip(source.values, outputs, strict=True))
        runs = [[*run] for _, run in groupby(ordered, itemgetter(1))]
        # The two open ends may share a label, if there are examples enough to show that.
        is_round = len(outputs) > len(runs) and runs[0][0][1] == runs[-1][0][1]
        if len(runs) <= len(set(outputs)) + is_round:
            cuts = [thresholds.between(a[-1][0], b[0][0]) for a, b in pairwise(runs)]
            if all(cuts):
                yield _chain(source.expr, [cut[0] for cut in cuts], [run[0][1] for run in runs])


def _chain(source: Expr, cuts: Sequence[thresholds.Threshold], labels: Sequence[str]) -> Expr:
    if not cuts:
        return _label(labels[0])
    branches = _label(labels[0]), _chain(source, cuts[1:], labels[1:])
    return conditional.call(cuts[0].test(source), *branches[:: -1 if cuts[0].is_inclusive else 1])


def _comparison(a: Term, b: Term, outputs: Sequence[str]) -> Iterator[Expr]:
    """Where no example has equal values, they may go with either side."""
    labels = defaultdict[int, set[str]](set)
    for x, y, output in zip(a.values, b.values, outputs, strict=True):
        labels[(x > y) - (x < y)].add(output)
    if max(map(len, labels.values())) > 1 or not labels[-1] or not labels[1]:
        return
    less, more = (_label(min(labels[side])) for side in (-1, 1))
    is_less, is_more = below.call(a.expr, b.expr), below.call(b.expr, a.expr)
    if labels[0] <= labels[-1]:
        yield conditional.call(is_more, more, less)
    if labels[0] <= labels[1]:
        yield conditional.call(is_less, less, more)
    elif not labels[0] <= labels[-1]:
        otherwise = conditional.call(is_more, more, _label(min(labels[0])))
        yield conditional.call(is_less, less, otherwise)


def _keywords(sources: Sources, outputs: Sequence[str]) -> Iterator[Expr]:
    """Of the words that tell the labels apart, it takes those that best divide the other rows."""
    for index, column in enumerate(sources.columns):
        own, cells = list(map(_words, column.values)), {row[index] for row in sources.sample}
        rows = list(map(_words, cells.union(column.values)))
        counts = Counter(word for words in rows for word in words)
        options = {label: _options(label, outputs, own, counts) for label in dict.fromkeys(outputs)}
        marked = {label: some for label, some in options.items() if some}
        default = options.keys() - marked.keys()
        if len(default) > 1 or sum(map(len, own)) < 2 * len(own):
            continue
        choices = islice(product(*marked.values()), _MOST_KEYWORDS**4)
        best = max(choices, key=partial(_merit, rows))
        pairs = [(word, label) for label, some in zip(marked, best, strict=True) for word in some]
        is_lower = all(cell == cell.lower() for cell in cells.union(column.values))
        text = column.expr if is_lower else lower.call(column.expr)
        program: Expr = _label(min(default)) if default else nothing.call()
        for word, label in reversed(pairs):
            test = contains.call(text, whole.call(Const(word)))
            program = conditional.call(test, _label(label), program)
        yield from [program] * (len(pairs) <= _MOST_BRANCHES)


def _merit(rows: Sequence[set[str]], keywords: Sequence[list[str]]) -> int:
    """A row counts for the keywords if it has those of one label, and against them if of more."""
    hits = (sum(not words.isdisjoint(some) for some in keywords) for words in rows)
    return sum(1 if hit == 1 else -hit for hit in hits)


def _words(cell: str) -> set[str]:
    return {word for word in LETTERS_OR_DIGITS.findall(cell.lower()) if word[0].isalpha()}


def _options(
    label: str, outputs: Sequence[str], own: Sequence[set[str]], counts: Counter[str]
) -> list[list[str]]:
    """The ways to cover a label's examples with recurring words that no other example has."""
    rows = [words for words, output in zip(own, outputs, strict=True) if output == label]
    barred = set[str]().union(*(words for words in own if words not in rows))
    usable = sorted(
        (word for word in set[str]().union(*rows) - barred if counts[word] > 1 and word[1:]),
        key=lambda word: (-sum(word in words for words in rows), -counts[word], word),
    )
    for size in 1, 2:
        covers = combinations(usable[: 2 * _MOST_KEYWORDS], size)
        if found := [[*some] for some in covers if not any(w.isdisjoint(some) for w in rows)]:
            return found[:_MOST_KEYWORDS]
    return []
