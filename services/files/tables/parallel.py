"""Works on several blocks of a table at once. NumPy, Arrow and Polars release the GIL."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from synthmill.workers.pool.capacity import default_concurrency

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")

_MEGABYTES_A_THREAD = 128
_REUSED_BYTES = 30 << 20
_MOST_THREADS = 16  # One thread reads and writes the file, and it can't keep more of them busy.


def in_parallel(
    function: Callable[[_Item], _Result],
    items: Iterable[_Item],
    stop: Callable[[], object] = lambda: None,
) -> Generator[_Result, None, None]:
    """Like `map`, with results and errors in the same order, but on all cores.

    It takes only a few items ahead, which keeps memory flat. `stop` is called at the end, and may
    interrupt the calls that still run, so that an error or a signal needn't wait for them.
    """
    # Once glibc has freed an allocation of this size, it reuses memory up to that much. Before, it
    # returns each block's arrays to the kernel, which clears them again for the next block.
    bytes(_REUSED_BYTES)
    threads = min(default_concurrency(_MEGABYTES_A_THREAD), _MOST_THREADS)
    pool, coming = ThreadPoolExecutor(threads), deque[Future[_Result]]()

    def submitted() -> Iterator[Future[_Result]]:
        try:
            yield from (pool.submit(function, item) for item in items)
        except Exception as error:  # It waits its turn, since an earlier item may fail too.
            failure = Future[_Result]()
            failure.set_exception(error)
            yield failure

    try:
        for future in submitted():
            coming.append(future)
            if len(coming) > threads:
                yield coming.popleft().result()
        while coming:
            yield coming.popleft().result()
    finally:
        stop()
        pool.shutdown(cancel_futures=True)
