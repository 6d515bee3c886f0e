from itertools import count
from threading import Event

import pytest

from synthmill.services.files.tables.parallel import in_parallel


def test_results_keep_their_order_and_few_items_are_taken_ahead():
    numbers = count()
    results = in_parallel(str, numbers)
    assert [next(results) for _ in range(100)] == list(map(str, range(100)))
    results.close()
    assert next(numbers) < 120


@pytest.mark.parametrize(("texts", "error"), [("1x", ValueError), ("12", EOFError)])
def test_the_earliest_error_is_raised_after_the_results_before_it(texts, error):
    def items():
        yield from texts
        raise EOFError

    results = in_parallel(int, items())
    assert next(results) == 1
    with pytest.raises(error):
        list(results)


def test_closing_stops_the_calls_that_still_run():
    stopped = Event()
    results = in_parallel(lambda n: n and stopped.wait(), range(5), stopped.set)
    assert next(results) == 0
    results.close()
    assert stopped.is_set()
