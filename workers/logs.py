"""The service's logs: a JSON object a line, on standard error, with no users' data in it."""

import json
import logging
import sys
import threading
import traceback
from datetime import UTC, datetime
from typing import Any

_STANDARD_FIELDS = {
    *vars(logging.makeLogRecord({})),
    "message",
    "color_message",
    "_ray_timestamp_ns",
}


class _Formatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "event": record.getMessage().strip(),
            **{name: value for name, value in vars(record).items() if name not in _STANDARD_FIELDS},
        }
        if record.exc_info and record.exc_info[0]:
            # An exception's message may quote a task, so only its type and its place are kept.
            entry["error"] = record.exc_info[0].__name__
            entry["traceback"] = "".join(traceback.format_tb(record.exc_info[2]))
        return json.dumps(entry, default=str)


def start_logging(level: str) -> None:
    """The level is for Synthmill's own events. Libraries, which log queries, only warn."""
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter())
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.getLogger("synthmill").setLevel(level.upper())
    logging.captureWarnings(True)
    sys.excepthook = _log_uncaught
    threading.excepthook = lambda about: _log_uncaught(
        about.exc_type, about.exc_value, about.exc_traceback
    )


def _log_uncaught(*error: Any) -> None:
    logging.getLogger(__name__).error("an error was not caught", exc_info=error)
