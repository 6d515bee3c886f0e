"""Estimates whether a call of a network is quicker in the process or on the policy server."""

from collections import defaultdict
from math import inf

from synthmill.search.core.networks import Model, Request

# The place that isn't in use is probed again once calls have taken this many times as long as its
# last probe did. So probes add about 2% to the time that networks take.
_CALLS_TO_PROBES = 50
# What the first probe is taken to cost, which is about the quickest round trip, and a failed one.
_FIRST_PROBE_SECONDS, _FAILED_PROBE_SECONDS = 0.002, 0.1
_WEIGHT_OF_A_CALL = 0.25  # In the moving average.


class Route:
    """The seconds that one model's requests of about one size take, in both places."""

    def __init__(self) -> None:
        self._seconds = {False: 0.0, True: inf}  # By whether the place is the server.
        self._until_probe = _CALLS_TO_PROBES * _FIRST_PROBE_SECONDS

    @property
    def is_server_quicker(self) -> bool:
        return self._seconds[True] < self._seconds[False]

    def note_call(self, on_server: bool, seconds: float) -> None:
        if self._seconds[on_server] < inf:
            self._seconds[on_server] += _WEIGHT_OF_A_CALL * (seconds - self._seconds[on_server])
        self._until_probe -= seconds

    def take_probe(self) -> bool:
        """Whether a probe is due. No other is, until the caller has noted this one."""
        if is_due := self._until_probe <= 0:
            self._until_probe = inf
        return is_due

    def note_probe(self, on_server: bool, seconds: float | None) -> None:
        """None is for a failure. A probe replaces the estimate, which is old by now."""
        self._seconds[on_server] = inf if seconds is None else seconds
        self._until_probe = _CALLS_TO_PROBES * (seconds or _FAILED_PROBE_SECONDS)


_ROUTES: defaultdict[tuple[Model, int], Route] = defaultdict(Route)


def route_of(model: Model, request: Request) -> Route:
    """Requests share a route if their sizes are between the same powers of two."""
    return _ROUTES[model, sum(array.nbytes for array in request.values()).bit_length()]
