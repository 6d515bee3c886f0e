"""The steps that choose, group, join and append the rows of a pandas frame."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Self

from synthmill.domains.tables.export.pandas.terms import TYPES, PandasTerms, groupby, sorting
from synthmill.domains.tables.export.plan import (
    Plan,
    Stage,
    join_keys,
)
from synthmill.domains.tables.export.scripts import (
    dictionary,
    keywords,
    listed,
    one_or_list,
    texts,
)
from synthmill.domains.tables.export.terms import COUNTS, Measure, Term, typed
from synthmill.domains.tables.operators import steps as s
from synthmill.domains.tables.operators.evaluate import paired
from synthmill.domains.tables.operators.frame import common_type, unused
from synthmill.search.core.domain import CannotExport


class PandasRows(PandasTerms):
    # Whether the rows' labels are sure to increase, and whether a step has left gaps in them.
    _is_increasing = _has_gaps = False

    def run(self, plan: Plan) -> Self:
        self.call("convert_dtypes")
        return super().run(plan)

    def result(self) -> str:
        if self._has_gaps:
            self.call("reset_index", "drop=True")
        return self.value

    def renumbered(self) -> None:
        self._is_increasing, self._has_gaps = True, False

    def label_rows(self) -> None:
        """Lets the rows be put back in order by their labels."""
        if not self._is_increasing:
            self.call("reset_index", "drop=True")
            self.renumbered()

    def keep(self, mask: str) -> None:
        self.index(mask)
        self._has_gaps = True

    def assign(self, codes: Mapping[str, str]) -> None:
        if "self" in codes:
            raise CannotExport("`assign` can't make a column called 'self'")
        if codes:
            self.call("assign", keywords(codes))

    def compute(self, terms: Mapping[str, Term]) -> None:
        self.assign({name: f"{self.code(term):column}" for name, term in terms.items()})

    def select(self, names: Iterable[str], labels: Sequence[str]) -> None:
        self.index(listed(own := list(names)))
        changed = {a: b for a, b in zip(own, labels, strict=True) if a != b}
        if len(set(own)) < len(own):
            self.call("set_axis", listed(labels), 'axis="columns"')
        elif changed:
            self.call("rename", f"columns={texts(changed)}")

    def top(self, top: s.Top) -> None:
        if top.order:
            self.label_rows()
        if top.ties:
            return self.keep(f"{self.rank('rank', top.per, top.order)} <= {top.count}")
        if top.order:
            self.call("sort_values", sorting(top.order))
        self.restart(self.value + (groupby(one_or_list(top.per)) if top.per else ""))
        self.call("head", str(top.count))
        self._has_gaps |= bool(top.per or top.order)
        return self.call("sort_index") if top.order else None

    def group(self, per: Sequence[str], measures: Mapping[str, Measure]) -> None:
        if any(each.by for each in measures.values()):
            self.label_rows()
        if not measures:
            self.index(listed(per))
            self.call("drop_duplicates", "ignore_index=True")
        elif not per:
            cells = {}
            for name, each in measures.items():
                own = f"{self.code(each.value):atom}" if each.value else self.variable
                series = f"pd.Series([{self.reduced(each, own, False)}], dtype={TYPES[each.type]})"
                cells[name] = series + filling(each)
            self.restart(f"pd.DataFrame({dictionary(cells)})")
        else:
            groups = self.variable + groupby(one_or_list(per))
            is_used = (not m.value or m.value.function == "column" for m in measures.values())
            groups = self.script.let("groups", groups) if any(is_used) else groups
            cells = {}
            for name, each in measures.items():
                own = self.grouped(each.value, per, groups) if each.value else groups
                cells[name] = self.reduced(each, own, True) + filling(each)
            self.restart(f"pd.DataFrame({dictionary(cells)})")
            self.call("reset_index")
        self.renumbered()

    def join(self, join: s.Join, stage: Stage) -> None:
        right, pairs = self.other(stage.right), join_keys(join, stage.before, stage.right.result)
        own, other, spare = [a.value for a, _ in pairs], [b.value for _, b in pairs], []
        is_plain = all(t.function == "column" and t.type != "number" for p in pairs for t in p)
        is_cross = not pairs and join.how == "inner"
        if not is_cross and not (pairs and is_plain and len({*own}) == len({*other}) == len(pairs)):
            pairs = pairs or [(zero := typed(s.Lit(0), {}), zero)]
            taken = {*stage.after, *right.schema}
            own = other = spare = [unused(f"key_{n + 1}", taken) for n in range(len(pairs))]
            for side, chain in enumerate((self, right)):
                types = (common_type(term.type for term in pair) for pair in pairs)
                codes = (
                    chain.roomy(pair[side], type) for pair, type in zip(pairs, types, strict=True)
                )
                chain.assign(dict(zip(own, codes, strict=True)))
        if other:  # pandas would match one missing key with another.
            right.call("dropna", f"subset={one_or_list(other)}")
        if join.how in ("semi", "anti"):
            keys = "pd.MultiIndex.from_frame({}[{}])" if own[1:] else "{}[{}]"
            known = keys.format(right.variable, one_or_list(other))
            is_known = f"{keys.format(self.variable, one_or_list(own))}.isin({known})"
            self.keep("~" * (join.how == "anti") + is_known)
        else:
            # A key that nothing reads gets the name of its partner, and the two become one.
            names = dict(zip(other, own, strict=True)) | stage.added
            if changed := {old: new for old, new in names.items() if old != new}:
                right.call("rename", f"columns={texts(changed)}")
            keys = f"on={one_or_list(own)}" * bool(own)
            if (other := [names[name] for name in other]) != own:
                keys = f"left_on={one_or_list(own)}, right_on={one_or_list(other)}"
            how = f'how="{"cross" if is_cross else join.how}"'
            if unread := [name for name in right.schema if name not in names]:
                right.call("drop", f"columns={one_or_list(unread)}")
            self.call("merge", right.variable, how * (how != 'how="inner"'), keys)
            self.renumbered()
        if spare:
            self.call("drop", f"columns={one_or_list(spare)}")

    def union(self, stage: Stage) -> None:
        right, pairs = self.other(stage.right), paired(stage.before, stage.right.result)
        self.as_texts(wanted := [name for name, type in stage.after.items() if type == "text"])
        right.as_texts(pairs[name] for name in wanted)
        if pairs.keys() != right.schema.keys():
            right.call("set_axis", listed(pairs), 'axis="columns"')
        self.restart(f"pd.concat([{self.value}, {right.value}], ignore_index=True)")
        self.renumbered()


def filling(own: Measure) -> str:
    """A count is made nullable, since a later step may leave gaps in it."""
    if own.function in COUNTS:
        return '.astype("Int64")' + ".replace(0, pd.NA)" * own.hides_zero
    return ".fillna(0)" * (own.fills_zero and own.function != "sum")
