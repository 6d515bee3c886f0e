"""Assembles the FastAPI app, and maps each kind of error to an HTTP response."""

import logging
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from synthmill.search import VERSION
from synthmill.services.api import monitoring, openapi
from synthmill.services.api.context import Context
from synthmill.services.api.routes import jobs, libraries, page, workbench
from synthmill.store.database import DiskFull, Unavailable
from synthmill.store.intake import KeyReused, Overloaded
from synthmill.store.jobs import NoSuchJob
from synthmill.store.libraries import LibraryConflict, NoSuchLibrary
from synthmill.store.schema import WrongSchema

_log = logging.getLogger(__name__)

# The status and message for each error. None means that the error's own message suits users.
_ERROR_RESPONSES: dict[type[Exception], tuple[int, str | None]] = {
    ClientDisconnect: (400, "the body was cut short"),
    NoSuchJob: (404, "you have no job with this id"),
    NoSuchLibrary: (404, "you have no library with this id"),
    LibraryConflict: (409, None),
    KeyReused: (409, "this Idempotency-Key was used for other tasks, settings or name"),
    Overloaded: (429, None),
    DiskFull: (507, "the database's disk is full: delete jobs, or have its operator make room"),
    Unavailable: (503, "the database is unavailable: try again"),
    WrongSchema: (503, None),
    OSError: (503, "the server has no room for the upload: try again"),
}


def create_app(context: Context) -> FastAPI:
    app = FastAPI(
        title="Synthmill",
        summary="Program synthesis: examples in, programs out.",
        version=VERSION,
        generate_unique_id_function=lambda route: route.name,
        # The documentation pages load scripts from other hosts, and FastAPI's telemetry may export
        # the data of requests, so both are off.
        docs_url=None,
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.state.context = context
    owners_routers = jobs.router, libraries.router, workbench.router
    for router in *owners_routers, monitoring.router, page.router:
        app.include_router(router)
    monitoring.expect_errors([route for router in owners_routers for route in router.routes])
    app.add_middleware(monitoring.count_requests)
    for error in *_ERROR_RESPONSES, HTTPException, RequestValidationError:
        app.add_exception_handler(error, _error_response)
    app.openapi()["components"]["schemas"] |= openapi.SCHEMAS | workbench.SCHEMAS
    return app


async def _error_response(_: Request, error: Exception) -> JSONResponse:
    headers: dict[str, Any] = {}
    if isinstance(error, HTTPException):
        status, detail, headers = error.status_code, error.detail, dict(error.headers or {})
    elif isinstance(error, RequestValidationError):
        first = error.errors()[0]
        status, detail = 422, f"{str(first['loc'][-1])[:60]}: {first['msg']}"
    else:
        status, message = next(r for t, r in _ERROR_RESPONSES.items() if isinstance(error, t))
        detail = message or str(error)
        if status >= 500:
            _log.warning("a request was refused", extra={"cause": str(error)})
    if status in openapi.RETRY_AFTER:
        headers["Retry-After"] = str(openapi.RETRY_AFTER[status])
    return JSONResponse({"detail": detail}, status, headers)
