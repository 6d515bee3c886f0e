import json
from random import Random

import pytest

import synthmill
from bench.sygus_problems import FAMILIES
from synthmill.domains.sygus.language import Sygus
from synthmill.models import grammar
from synthmill.search.core.work import WorkCounter
from synthmill.search.enumeration.enumerator import Enumerator
from synthmill.search.enumeration.pcfg.costs import with_pcfg_costs
from synthmill.search.enumeration.pcfg.counts import count_symbols
from tests.domains.custom.making import add, language, own_registry, subtract  # noqa: F401
from tests.domains.sygus import judge
from tests.domains.sygus.problems import WRITTEN, posed
from tests.helpers import as_lines, cli, from_lines, problem, task
from tests.search.languages import drawn


def after(mark):
    """Problems that differ in a constant."""
    heading = f"""(synth-fun f ((s String)) String ((S String (s " " "{mark}" (str.++ S S)
    (str.replace S S S) (str.at S I) (str.substr S I I) (int.to.str I)))
    (I Int (0 1 (+ I I) (- I I) (str.len S) (str.indexof S S I)))))"""
    rows = [
        f"{a}{mark}{b}" for a, b in [("ab c", "de"), ("f", "gh ij"), ("klm", "n"), ("o p", "qrs")]
    ]
    return {"source": posed(heading, lambda s: s.partition(mark)[2], rows), "timeout": 120}


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("grammar")
    tasks = [*map(after, ",;:/=@#%"), task(("a b", "b")), {"examples": []}]
    (folder / "results.jsonl").write_text(as_lines(map(synthmill.solve_task, tasks)))
    done = cli("train", "grammar", "results.jsonl", cwd=folder)
    assert "from 8 programs" in done.stderr
    return folder / "synthmill-models"


@pytest.fixture
def learned(trained, monkeypatch):
    monkeypatch.setenv("SYNTHMILL_MODELS", str(trained))


def test_what_was_learned_serves_a_problem_with_another_constant(trained):
    tasks = as_lines([after("|"), after("|") | {"policy": "none"}, task(("a b", "b"))])
    done = cli("solve", "-", "--policy", "grammar", "--models", trained, input=tasks)
    guided, unguided, text = from_lines(done.stdout)
    judge.check(after("|")["source"], guided["programs"][0]["text"])
    assert 2 * guided["stats"]["candidates"] < unguided["stats"]["candidates"]
    assert guided["settings"]["model"].startswith("grammar-")
    assert [each["settings"]["policy"] for each in (guided, text)] == ["grammar", "none"]


@pytest.mark.usefixtures("learned")
@pytest.mark.parametrize("name", WRITTEN)
def test_a_grammar_from_other_problems_loses_no_answer(name):
    result = synthmill.solve_task({"source": WRITTEN[name], "policy": "grammar", "timeout": 120})
    judge.check(WRITTEN[name], result["programs"][0]["text"])
    assert result["settings"]["policy"] == "grammar"


@pytest.mark.usefixtures("learned")
def test_proofs_stay_right():
    source = posed("(synth-fun f ((x Int)) Int ((S Int (x 1 (- S)))))", lambda x: 2 * x, [3])
    assert synthmill.solve_task({"source": source, "policy": "grammar"})["status"] == "unsolvable"
    source = WRITTEN["a conditional that can't hold another"]
    assert not synthmill.solve_task({"source": source, "policy": "grammar"})["optimal"]
    result = synthmill.solve_task({"source": source, "policy": "grammar", "stop": "optimal"})
    assert (result["optimal"], result["settings"]["policy"]) == (True, "none")


@pytest.mark.parametrize("family", FAMILIES)
def test_the_bank_has_every_term_in_the_order_of_a_bound_on_its_surprise(family):
    counts, language = {}, Sygus(FAMILIES[family].heading)
    for each in drawn("sygus", 60):
        count_symbols(counts, each.language.symbol, each.expr)
    assert any(", after " in context for context in counts)
    row = FAMILIES[family].row(Random(0))
    own = problem([row], [], disabled=frozenset(["equivalence"]))
    grammar = with_pcfg_costs(counts, language.symbol, language.grammar(own))
    bank, top = Enumerator(language, grammar, own, WorkCounter(own.budget)).bank, 7
    while bank.floor <= top:
        bank.grow()

    terms = {type: {} for type in bank.by_type}
    for type, term in grammar.leaves:
        terms[type][term.expr] = term
    for _ in range(top):
        for each in grammar.productions:
            choices = [[]]
            for type in each.args:
                choices = [
                    [*args, term]
                    for args in choices
                    for term in terms[type].values()
                    if each.cost + term.cost + sum(arg.cost for arg in args) <= top
                ]
            terms[each.type] |= {
                call.expr: call for call in map(each.call, choices) if call.cost <= top
            }
    for type, type_bank in bank.by_type.items():
        levels = [
            (cost, id)
            for cost, ids in type_bank.levels.items()
            for id in range(*ids)
            if cost <= top
        ]
        banked = {bank.term(type, id).expr: cost for cost, id in levels}
        assert banked == {expr: term.cost for expr, term in terms[type].items() if term.cost <= top}
    assert all(table.min() >= 0 for p in grammar.productions for table in p.context_costs.tables)
    assert sum(map(len, terms.values())) > len(grammar.leaves) + 20


@pytest.mark.parametrize("family", FAMILIES)
def test_a_level_adds_at_most_one_to_the_depth_that_ends_the_bank(family):
    language, random = Sygus(FAMILIES[family].heading), Random(0)
    own = problem([FAMILIES[family].row(random) for _ in range(3)], [])
    grammar = with_pcfg_costs({}, language.symbol, language.grammar(own))
    bank = Enumerator(language, grammar, own, WorkCounter(own.budget)).bank
    while bank.floor <= 8:
        bank.grow()
    assert 0 < max(max(each.depths.values(), default=0) for each in bank.by_type.values()) < 8


def test_a_users_language_learns_too(tmp_path, monkeypatch):

    own = language(add, subtract, constants=[1, 2, 5, 7, 9, 11])

    def times(count, offset, **fields):
        pairs = [(n, count * n + offset) for n in (3, 40, -7)]
        return synthmill.solve_task(task(*pairs, domain=own, timeout=120, **fields))

    lines = [json.dumps(times(count, offset)) for count in (2, 3, 4) for offset in (5, 7, 9)]
    grammar.save(*grammar.fit(enumerate(lines)), tmp_path)
    monkeypatch.setenv("SYNTHMILL_MODELS", str(tmp_path))
    guided, unguided = times(6, 11, policy="grammar"), times(6, 11)
    assert guided["programs"][0]["cost"] == unguided["programs"][0]["cost"]
    assert guided["stats"]["candidates"] < unguided["stats"]["candidates"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "it has no solved task"),
        ('\n{"examples": []}', "line 2 is no result"),
        ('{"status": "solved", "programs": [{"text": "", "cost": 1, "program": {}}]}', "line 1"),
    ],
)
def test_training_refuses_what_is_no_results(tmp_path, content, cause):
    done = cli("train", "grammar", "-", input=content, cwd=tmp_path)
    assert done.returncode == 2
    assert cause in done.stderr
    assert not list(tmp_path.iterdir())


def test_a_missing_or_damaged_grammar_is_named(tmp_path, monkeypatch):
    asked = after("|") | {"policy": "grammar"}
    monkeypatch.setenv("SYNTHMILL_MODELS", str(tmp_path))
    assert "no learned grammar for sygus" in synthmill.solve_task(asked)["message"]
    (tmp_path / "grammar").mkdir()
    (tmp_path / "grammar/sygus.json").write_text('{"format": 2}')
    assert "sygus.json can't be used" in synthmill.solve_task(asked)["message"]
