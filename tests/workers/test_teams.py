"""Enumerations and searches of skeletons on a real Redis, with helpers in other processes."""

import json
import multiprocessing
import os
import signal
from dataclasses import replace
from time import sleep

import pytest

import synthmill
from deploy.local.servers import eventually
from synthmill.search.core import budget
from synthmill.workers.runner import Defaults, prepare
from synthmill.workers.sharing import searches, teams
from synthmill.workers.sharing.searches import Sharing
from synthmill.workers.sharing.state import SearchKeys
from tests.domains.custom.making import add, language, own_registry, subtract  # noqa: F401
from tests.domains.tables.making import table
from tests.helpers import ROOT, task
from tests.search.test_enumeration import mixed, random_case

pytestmark = pytest.mark.filterwarnings("ignore:.*multi-threaded")
FORK = multiprocessing.get_context("fork")

LISTS = [3, 8, 5], [10, 1, 4, 7], [2, 9], [6, 6, 11, 0], [13, 12, 20]
SQUARES = [(xs, [a * a + 1 for a in xs if a % 2]) for xs in LISTS]
SALES = table("shop kind n | a x 1 | a y 2 | b x 4 | b x 8 | c y 16 | a x 32 | c x 64 | b y 128")
TOWNS = table("shop town | a Ayr | b Bath | c Ayr")
TOTALS = table("town x y | Ayr 97 18 | Bath 12 128")
LITERAL = """(synth-fun f ((x Int)) Int ((I Int (x (Constant Int) (+ I I)))))
(constraint (= (f 1) 4713)) (constraint (= (f 5) 4721)) (constraint (= (f 9) 4729)) (check-synth)"""
TASKS = {
    "functional": task(*SQUARES, domain="functional"),
    "sketch": task(*SQUARES, domain="functional", sketch="map(a -> ??, filter(a -> ??, x))"),
    "tables": {"examples": [{"inputs": [SALES, TOWNS], "output": TOTALS}]},
    "a literal that is deduced": {"source": LITERAL},
}


class Team:
    """The owner and its helpers wait for each other at their first check of the budget."""

    def __init__(self, redis, monkeypatch):
        self.redis, self.statuses, self.received = redis, [], []
        self.must_leave, self.has_met = FORK.Event(), FORK.Event()
        self.in_owner = self.in_helper = lambda: None
        eager = replace(searches._TEAMS, alone=0, lease=1, between_requests=0.05, ttl=60)
        monkeypatch.setattr(searches, "_TEAMS", eager)
        monkeypatch.setattr(budget, "_MEMORY_CHECK_SECONDS", 0.002)
        lead, follow, decode = teams.OwnerTeam.poll, teams.HelperTeam.poll, teams._Search.decode
        run = teams.OwnerTeam._run

        def meet_and_run(team, search, found):
            while not self.has_met.is_set():
                lead(team)
                if len(team._roster) == len(self.helpers):
                    self.has_met.set()
                sleep(0.005)
            return run(team, search, found)

        def watched_lead(team):
            lead(team)
            if team._roster:
                self.in_owner()

        def watched_follow(team):
            follow(team)
            while team._running and not self.has_met.wait(0.005):
                follow(team)
            self.in_helper()

        def noting(search, text):
            self.received.append(text)
            return decode(search, text)

        monkeypatch.setattr(teams.OwnerTeam, "_run", meet_and_run)
        monkeypatch.setattr(teams.OwnerTeam, "poll", watched_lead)
        monkeypatch.setattr(teams.HelperTeam, "poll", watched_follow)
        monkeypatch.setattr(teams._Search, "decode", noting)
        self.lead = lead

    def solve(self, asked, helpers=1):
        self.has_met.clear()
        self.invitations, self.is_invited = FORK.SimpleQueue(), False
        self.helpers = [FORK.Process(target=self.help) for _ in range(helpers)]
        for helper in self.helpers:
            helper.start()
        try:
            return prepare(json.dumps(asked), 1, Defaults(timeout=120)).run(self.sharing())
        finally:
            self.invite("none")
            for helper in self.helpers:
                helper.join(60)
                assert helper.exitcode in (0, -signal.SIGKILL)

    def let_the_helpers_finish(self, monkeypatch):
        """The owner does next to nothing before they have."""
        run = teams.OwnerTeam._run

        def run_last(team, search, found):
            own = run(team, search, found)
            eventually(lambda: (self.lead(team), not team._roster)[1])
            return own

        monkeypatch.setattr(teams.OwnerTeam, "_run", run_last)

    def sharing(self):
        return Sharing(self.redis.url, 1024, self.must_leave.is_set, self.on_status)

    def help(self):
        self.sharing().help(self.invitations.get(), lambda _: None)

    def invite(self, search):
        for _ in () if self.is_invited else self.helpers:
            self.invitations.put(search)
        self.is_invited = True

    def on_status(self, status):
        """As a worker's main process does."""
        self.statuses.append(status)
        if status.is_over:
            SearchKeys(self.redis.client, status.search).erase()
        else:
            self.invite(status.search)


@pytest.fixture
def team(redis, monkeypatch):
    return Team(redis, monkeypatch)


def best_cost(asked):
    return synthmill.solve_task(asked | {"timeout": 120})["programs"][0]["cost"]


@pytest.mark.parametrize("name", TASKS)
def test_the_owner_takes_a_program_that_its_helper_finds(team, name, monkeypatch):
    team.let_the_helpers_finish(monkeypatch)
    result = team.solve(TASKS[name] | {"stop": "first"})
    assert (result.status, result.stats.workers) == ("solved", 2)
    assert team.received
    assert team.statuses[-1].is_over


@pytest.mark.parametrize("name", TASKS)
@pytest.mark.parametrize("helpers", [1, 3])
def test_a_team_finds_as_cheap_a_program_as_one_process(team, name, helpers):
    expected = best_cost(TASKS[name])
    result = team.solve(TASKS[name], helpers)
    assert (result.programs[0].cost, result.stats.workers) == (expected, 1 + helpers)


@pytest.mark.parametrize("helpers", [1, 3])
def test_a_teams_proof_agrees_with_brute_force(team, helpers):
    for options, cases in map(random_case, range(4)):
        own = mixed(*options)
        pairs, cost = cases[-1]
        result = team.solve(task(*pairs, domain=own.name, stop="optimal"), helpers)
        assert (result.programs[0].cost, result.optimal) == (cost, True)


def pair(a: int, b: int) -> int:
    return (1000 * a + b * b) % 1_000_003


def test_helpers_prove_a_level_that_no_bank_holds_by_testing_its_slices(team, monkeypatch):
    team.let_the_helpers_finish(monkeypatch)
    rows = [(2, 3), (7, 5), (11, 4)]
    pairs = [((a, b), pair(pair(pair(a, b), pair(b, b)), pair(pair(b, a), a))) for a, b in rows]
    result = team.solve(task(*pairs, domain=language(pair).name, stop="optimal"), helpers=2)
    assert (result.programs[0].cost, result.optimal) == (13, True)
    assert team.received


def test_a_helper_follows_the_owner_through_its_counterexamples(team, monkeypatch):
    run, met = teams.OwnerTeam._run, []

    def meet_in_each_search(owner, search, found):
        own = run(owner, search, found)
        eventually(lambda: (team.lead(owner), *map(search.is_subject_of, owner._last.values()))[1])
        met.append(search.number)
        return own

    monkeypatch.setattr(teams.OwnerTeam, "_run", meet_in_each_search)
    result = team.solve({"source": (ROOT / "examples/max3.sl").read_text()})
    assert (result.status, result.proved) == ("solved", True)
    assert len(met) > 2


def test_a_helper_that_leaves_and_comes_back_counts_as_one_process(team, monkeypatch):
    run = teams.OwnerTeam._run

    def leave():
        team.in_helper = lambda: None
        raise teams.Dismissed

    def help_twice():
        sharing, search = team.sharing(), team.invitations.get()
        for _ in range(2):
            sharing.help(search, lambda _: None)

    def wait_for_its_return(owner, search, found):
        own = run(owner, search, found)
        eventually(lambda: (team.lead(owner), len(owner._last) == 2)[1])
        return own

    monkeypatch.setattr(teams.OwnerTeam, "_run", wait_for_its_return)
    team.help, team.in_helper = help_twice, leave
    assert team.solve(TASKS["functional"]).stats.workers == 2


def test_a_team_ends_unsolvable_only_where_one_process_does(team):
    def clock(a: int, b: int) -> int:
        return (a + b) % 6

    name = language(clock, constants=[2]).name
    assert team.solve(task((2, 0), (4, 3), domain=name)).status == "unsolvable"
    source = """(synth-fun f ((x Int)) Int ((S Int ((+ L L))) (L Int (x 1 2 3 4 5 6 7))))
    (constraint (= (f 10) {})) (check-synth)"""
    for output, status in (13, "solved"), (21, "unsolvable"):
        asked = {"source": source.format(output), "sketch": "(+ ?? ??)"}
        alone = synthmill.solve_task(asked)["status"]
        assert team.solve(asked).status == alone == status


@pytest.mark.parametrize("name", ["tables", "sketch"])
@pytest.mark.parametrize("fault", ["killed", "called away", "flush", "Redis dies"])
def test_a_fault_loses_only_time(team, name, fault):
    expected = best_cost(TASKS[name])
    team.in_helper = lambda: sleep(0.2)  # It holds a portion, and does next to none of it.
    faults = {
        "killed": lambda: os.kill(team.helpers[0].pid, signal.SIGKILL),
        "called away": team.must_leave.set,
        "flush": team.redis.client.flushall,
        "Redis dies": team.redis.kill,
    }
    once = [faults[fault]]
    team.in_owner = lambda: once and once.pop()()
    assert team.solve(TASKS[name]).programs[0].cost == expected
    assert not once


def test_a_search_that_must_repeat_is_not_shared(team):
    assert team.solve(TASKS["functional"] | {"max_work": 10**7}).status == "solved"
    assert team.statuses == []
