"""The routes for tables and programs, which the web page uses. They store nothing."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

import anyio
import msgspec
from fastapi import APIRouter, HTTPException, Request, Response

from synthmill.services.api import openapi
from synthmill.services.api.access import Owner
from synthmill.services.api.context import Context, Server
from synthmill.services.api.isolation import call_isolated
from synthmill.services.api.routes.exports import Export, Exported, export_program
from synthmill.services.api.routes.upload import JSON, receive_json
from synthmill.services.files.reshaping.uploads import (
    Reshaped,
    Reshaping,
    TypedTable,
    read_typed,
    reshape,
)
from synthmill.services.files.tables.uploads import (
    Cells,
    FilledTable,
    Sheets,
    TableFile,
    Written,
    list_sheets,
    read_cells,
    write_cells,
)

_Body = TypeVar("_Body")
_BYTES = "application/octet-stream"
# These requests are limited, since each takes memory, and a thread that other routes need.
_AT_ONCE = anyio.CapacityLimiter(2)
_TYPES = (
    TableFile,
    Cells,
    Sheets,
    FilledTable,
    Written,
    TypedTable,
    Reshaping,
    Reshaped,
    Export,
    Exported,
)
_REFERENCES, SCHEMAS = openapi.components(*_TYPES)

router = APIRouter(prefix="/v1", responses=openapi.errors(400, 401, 403, 413, 415, 422, 503))


def _documented(body: type, answer: type, may_be_a_file: bool = False) -> dict[str, Any]:
    """Returns the arguments that describe a route's body and response in the OpenAPI document."""

    def content(kind: type, **others: Any) -> dict[str, Any]:
        return {"content": {JSON: {"schema": _REFERENCES[_TYPES.index(kind)]}} | others}

    return {
        "response_class": Response,
        "responses": {200: content(answer, **{_BYTES: {}} if may_be_a_file else {})},
        "openapi_extra": {"requestBody": content(body) | {"required": True}},
    }


@router.post("/tables/read", **_documented(TableFile, Cells))
async def read_table(request: Request, server: Server, _: Owner) -> Response:
    """Read the cells of a small CSV, TSV, JSON Lines or xlsx file, as `synthmill fill` does."""
    return await _respond(request, server, TableFile, read_cells)


@router.post("/tables/sheets", **_documented(TableFile, Sheets))
async def sheets(request: Request, server: Server, _: Owner) -> Response:
    """List the sheets of an xlsx file."""
    return await _respond(request, server, TableFile, list_sheets)


@router.post("/tables/write", **_documented(FilledTable, Written, may_be_a_file=True))
async def write_table(request: Request, server: Server, _: Owner) -> Response:
    """Return a table's file with new cells in one or more columns."""
    return await _respond(request, server, FilledTable, write_cells)


@router.post("/tables/typed", **_documented(TableFile, TypedTable))
async def typed_table(request: Request, server: Server, _: Owner) -> Response:
    """Read a small file as `synthmill reshape` does, into a table for a task."""
    work = partial(call_isolated, read_typed, subject="reading the table", may_share=True)
    return await _respond(request, server, TableFile, work)


@router.post("/tables/reshape", **_documented(Reshaping, Reshaped))
async def reshape_tables(request: Request, server: Server, _: Owner) -> Response:
    """Run a table pipeline on small files."""
    work = partial(call_isolated, reshape, subject="running the pipeline", may_share=True)
    return await _respond(request, server, Reshaping, work)


@router.post("/programs/export", **_documented(Export, Exported))
async def export(request: Request, server: Server, _: Owner) -> Response:
    """A result's program in words, as code, or as a file for `synthmill apply`."""
    return await _respond(request, server, Export, export_program)


async def _respond(
    request: Request, server: Context, kind: type[_Body], work: Callable[[_Body], object]
) -> Response:
    """Decodes the body as a `kind`, runs `work` on it in a thread, and encodes the result."""
    body = await receive_json(request, server.limits.max_task, "a table or a program")
    try:
        decoded = msgspec.json.decode(body, type=kind)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise HTTPException(400, str(error)[:300]) from None
    try:
        answer = await anyio.to_thread.run_sync(work, decoded, limiter=_AT_ONCE)
    except ValueError as error:
        raise HTTPException(422, str(error)) from None
    if isinstance(answer, bytes):
        return Response(answer, media_type=_BYTES)
    return Response(msgspec.json.encode(answer), media_type=JSON)
