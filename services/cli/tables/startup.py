"""Sets up the process so that a command on a table starts and exits quickly."""

import gc
import os
import sys

from synthmill.services.cli.flags import exit_quickly


class _NoPandas:
    def find_spec(self, name: str, path: object, target: object = None, /) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name=name)


def start_for_tables() -> None:
    """Must be called before Arrow and NumPy are imported."""
    # Rows form no reference cycles, and collecting garbage would take a fifth of the time.
    gc.set_threshold(1_000_000)
    if "pyarrow" in sys.modules:  # The command runs inside another program.
        return
    exit_quickly()
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Its idle threads keep the cores busy.
    # Arrow imports pandas for its first array, to see if the values are a Series. If that fails,
    # it doesn't try again until it is asked for a data frame.
    sys.meta_path.insert(0, finder := _NoPandas())
    try:
        import pyarrow as pa

        pa.array([0])
    finally:
        sys.meta_path.remove(finder)
