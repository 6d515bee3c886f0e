"""Teams whose processes each solve the whole task, and exchange news through Redis.

A helper starts from the task alone. It is told how each of the owner's earlier searches ended, and
so takes the same way through the counterexamples to the search that the owner is running.
"""

import logging
from abc import ABC, abstractmethod
from collections.abc import Callable, Generator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from hashlib import blake2b
from itertools import repeat
from math import inf
from operator import itemgetter, sub
from secrets import token_hex
from time import perf_counter, sleep
from typing import Any, TypeVar, cast

import msgspec
from redis import RedisError

from synthmill.search.core.budget import Budget, Spent
from synthmill.search.core.solver import Outcome
from synthmill.search.parallel.portions import WHOLE, Portion
from synthmill.search.parallel.team import Member, SharedSearch, Team
from synthmill.workers.pool.messages import SearchStatus
from synthmill.workers.sharing.frontier import SharingConfig
from synthmill.workers.sharing.team_state import Ending, News, TeamState
from synthmill.workers.telemetry.logs import cause_of

_log = logging.getLogger(__name__)

P = TypeVar("P")
R = TypeVar("R")

_MOST_HELPERS = 7  # Each works a little on the others' units, so more would gain next to nothing.
_MOST_OFFERS = 16  # Besides `top_k`.
_MOST_LEAD = 4  # A divided search counts as at most so many times its helpers' work.
_SECONDS_A_POLL = 0.01
# What a value raises that JSON can't hold, or a program that makes no sense in this process.
UNSENDABLE = TypeError, ValueError, OverflowError, RecursionError, msgspec.MsgspecError


class Dismissed(Exception):
    """Unwinds a helper's whole task."""


@dataclass
class _Search:
    """One search of the task, with what has been heard of it."""

    number: int
    about: SharedSearch
    member: Member[Any] = field(default_factory=Member)
    offers: dict[str, float] = field(default_factory=dict)  # Everyone's, as JSON, with the costs.
    encoded: int = 0  # How many of the member's own are among them.
    work: float = 0  # The owner's, at the last exchange.
    divided: float = 0  # The part of that which it did while helpers had portions.
    programs: list[Any] = field(default_factory=list)
    outcome: Outcome | None = None
    _digest: str = ""

    @property
    def digest(self) -> str:
        if not self._digest:
            key = msgspec.json.encode(self.about.key, enc_hook=repr, order="deterministic")
            self._digest = blake2b(key, digest_size=16).hexdigest()
        return self._digest

    def news(self, keep: int) -> News:
        for cost, program in self.member.offers[self.encoded :]:
            self.offers[msgspec.json.encode(program).decode()] = cost
        self.encoded = len(self.member.offers)
        offers = sorted(self.offers.items(), key=itemgetter(1))
        # A proof must not pass over a program that is left out.
        most = min(map(itemgetter(1), offers[keep:]), default=inf)
        proofs = [(portion, min(cost, most)) for portion, cost in self.member.proofs.items()]
        return News(self.number, self.digest, offers[:keep], proofs, self.member.work())

    def is_subject_of(self, news: News) -> bool:
        return (news.number, news.digest) == (self.number, self.digest)

    def ending(self) -> Ending:
        assert self.outcome
        programs = [msgspec.json.encode(program).decode() for program in self.programs]
        return Ending(
            self.number, self.digest, programs, self.outcome.reason, max(self.outcome.bound, -1)
        )

    def take(self, heard: list[News]) -> None:
        """Hands the solver the programs that are new. Their proofs count once it has them."""
        fresh = []
        for news in heard:
            with suppress(*UNSENDABLE):
                for text, cost in news.offers:
                    if text not in self.offers:
                        fresh.append((cost, self.decode(text)))
                        self.offers[text] = cost
                for portion, cost in news.proofs:
                    self.member.prove(portion, cost)
        self.member.receive(sorted(fresh, key=itemgetter(0)))

    def decode(self, text: str) -> Any:
        return self.about.adopt(msgspec.json.decode(text, type=self.about.type))


class _RedisTeam(Team, ABC):
    def __init__(self, budget: Budget, top_k: int, config: SharingConfig) -> None:
        self._budget, self._keep, self._config = budget, top_k + _MOST_OFFERS, config
        self._searches: list[_Search] = []
        self._running: _Search | None = None
        self._is_inside = False

    def run(
        self, search: SharedSearch, solve: Callable[[Member[P]], Generator[P, None, R]]
    ) -> Generator[P, None, R]:
        if self._is_inside:  # The processes may differ in which inner searches they start.
            return (yield from super().run(search, solve))
        self._searches.append(own := _Search(len(self._searches), search))
        self._running, self._is_inside = own, True
        try:
            return cast(R, (yield from self._run(own, solve(own.member))))
        finally:
            self._running, self._is_inside = None, False
            own.member.close()

    @abstractmethod
    def _run(self, search: _Search, found: Generator[P, None, Any]) -> Generator[P, None, Outcome]:
        """Draws the programs of one of the task's own searches."""


class OwnerTeam(_RedisTeam):
    """The process that has the task. It never waits for a helper, and it alone gives the result."""

    def __init__(
        self,
        budget: Budget,
        top_k: int,
        config: SharingConfig,
        open_state: Callable[[], TeamState | None],
        report: Callable[[SearchStatus], None],
    ) -> None:
        """`open_state` puts the task in Redis. It returns None if no helper could come now."""
        super().__init__(budget, top_k, config)
        self._open_state, self._report = open_state, report
        self._state: TeamState | None = None
        self._next_request = perf_counter() + config.alone
        self._last: dict[str, News] = {}  # Of every helper that there has been.
        self._present: dict[str, float] = {}  # When each of the present ones was last heard.
        self._roster: list[str] = []
        self._ended = 0  # How many searches' endings Redis has.
        self._taken_back = 0

    def _run(self, search: _Search, found: Generator[P, None, Any]) -> Generator[P, None, Outcome]:
        self._roster = []
        try:
            while True:
                search.programs.append(program := next(found))
                yield program
        except StopIteration as end:
            search.outcome = end.value
            return cast(Outcome, end.value)
        except Spent as spent:
            search.outcome = Outcome(spent.reason)
            raise

    def poll(self) -> None:
        start = perf_counter()
        if is_due := self._running and start > self._next_request:
            self._next_request = start + self._config.between_requests
            self._state = self._state or self._open_state()
        if not self._state:
            return
        heard, start = None, perf_counter()
        try:
            heard = self._exchange(self._state, self._searches[-1])
        except RedisError as error:
            _log.warning("a shared search lost Redis", extra={"cause": cause_of(error)})
        except UNSENDABLE:
            self._next_request = inf
        if heard is None:
            self.close(self._budget.extend(perf_counter() - start))
            return
        if is_due:
            wanted = max(0, _MOST_HELPERS - len(self._present))
            self._report(SearchStatus(self._state.search, wanted, taken_back=self._taken_back))
            self._taken_back = 0
        if search := self._running:
            self._divide(search)
            search.member.pending += [partial(search.take, heard)] * bool(heard)

    def close(self, extension: float = 0) -> None:
        """Goes on alone. The worker deletes the keys, and the helpers then leave."""
        if self._state:
            self._report(SearchStatus(self._state.search, is_over=True, extension=extension))
        if self._running:
            self._running.member.portion = WHOLE
        self._state, self._present, self._roster, self._ended = None, {}, [], 0

    def _exchange(self, state: TeamState, search: _Search) -> list[News] | None:
        """The helpers' news of the search, or None if Redis has lost the task."""
        endings = [each.ending() for each in self._searches[self._ended :] if each.outcome]
        own = search.news(self._keep)
        own.work, own.roster = own.work + search.member.others_work, self._roster
        if (helpers := state.lead(own, endings, self._config.ttl)) is None:
            return None
        self._ended += len(endings)
        now = perf_counter()
        for name, news in helpers.items():
            if name not in self._last or news.beat != self._last[name].beat:
                self._count(name, news)
                self._last[name], self._present[name] = news, now
        silent = [name for name, at in self._present.items() if now - at > self._config.lease]
        if gone := {*silent, *(name for name, news in helpers.items() if news.has_left)}:
            state.forget([*gone])
            self._present = {name: at for name, at in self._present.items() if name not in gone}
            self._taken_back += len(silent)
        return [news for news in helpers.values() if search.is_subject_of(news)]

    def _divide(self, search: _Search) -> None:
        own = {name: news for name, news in self._last.items() if search.is_subject_of(news)}
        member, others = search.member, sum(news.work for news in own.values())
        search.divided += (member.work() - search.work) * bool(self._roster and member.is_divided)
        search.work = member.work()
        # Work on the owner's own portion says little of the whole search if the helpers do none.
        member.others_work = min(others, _MOST_LEAD * others - search.divided)
        self._roster = [name for name in self._present if name in own and own[name].is_searching]
        member.portion = Portion.of(0, 1 + len(self._roster))
        self._budget.workers = max(self._budget.workers, 1 + len({name.split()[0] for name in own}))

    def _count(self, name: str, news: News) -> None:
        """Adds to the task's statistics what a helper has done since its last news."""
        before = self._last[name].counts if name in self._last else repeat(0)
        nodes, candidates, work, seconds = map(sub, news.counts, before)
        self._budget.nodes += int(nodes)
        self._budget.candidates += int(candidates)
        self._budget.work += work
        self._budget.cpu_seconds_elsewhere += seconds


class HelperTeam(_RedisTeam):
    """It raises Dismissed when the owner is gone, or when the process is needed elsewhere."""

    def __init__(
        self,
        budget: Budget,
        top_k: int,
        config: SharingConfig,
        state: TeamState,
        process: str,
        must_leave: Callable[[], bool],
    ) -> None:
        super().__init__(budget, top_k, config)
        self._state, self._must_leave = state, must_leave
        self._name = f"{process} {token_hex(8)}"  # It starts afresh if it leaves and comes back.
        self._exchanges = 0

    def _run(self, search: _Search, found: Generator[P, None, Any]) -> Generator[P, None, Outcome]:
        """Its own programs reach the owner as offers. It goes on from what the owner found."""
        self.poll()
        with suppress(_Passed, Spent):
            for _ in () if _pass in search.member.pending else found:
                pass
        self._running = None
        # What follows the owner's last search is the owner's business.
        while self._exchange().number <= search.number:
            sleep(_SECONDS_A_POLL)
        if not (ending := self._state.ending(search.number)) or ending.digest != search.digest:
            raise Dismissed
        yield from map(search.decode, ending.programs)
        return Outcome(ending.reason, ending.bound)

    def poll(self) -> None:
        owners = self._exchange()
        if not (search := self._running):
            return
        if owners.number > search.number:
            search.member.pending.append(_pass)
            return
        if not search.is_subject_of(owners):
            raise Dismissed
        roster = owners.roster + [self._name] * (self._name not in owners.roster)
        search.member.portion = Portion.of(1 + roster.index(self._name), 1 + len(roster))
        search.member.others_work = max(0, owners.work - search.member.work())
        search.member.pending.append(partial(search.take, [owners]))

    def close(self) -> None:
        with suppress(RedisError, *UNSENDABLE):
            self._state.follow(self._name, self._news(has_left=True), self._config.ttl)

    def _exchange(self) -> News:
        if self._must_leave() or self._budget.seconds_left <= 0:
            raise Dismissed
        if not (owners := self._state.follow(self._name, self._news(), self._config.ttl)):
            raise Dismissed
        return owners

    def _news(self, has_left: bool = False) -> News:
        self._exchanges += 1
        news = News(-1, "", [], [])
        if self._searches:
            news = self._searches[-1].news(self._keep)
        budget, news.beat = self._budget, self._exchanges
        news.counts = budget.nodes, budget.candidates, budget.work, budget.cpu_seconds
        news.is_searching, news.has_left = bool(self._running), has_left
        return news


class _Passed(Exception):
    """Unwinds a helper's search, once the owner has gone on to a later one."""


def _pass() -> None:
    raise _Passed
