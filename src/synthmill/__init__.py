"""Program synthesis: examples in, programs out."""

from synthmill.search import VERSION as __version__
from synthmill.search.program import Program
from synthmill.search.task import InvalidTask
from synthmill.services.library import NoProgram, load, solve, solve_task

__all__ = ["InvalidTask", "NoProgram", "Program", "__version__", "load", "solve", "solve_task"]
