"""The routes for libraries. Each owner reaches only their own."""

import logging
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Request, Response
from fastapi.concurrency import run_in_threadpool

from synthmill.search.pipeline.finished import LibraryDocument
from synthmill.services.api import openapi
from synthmill.services.api.access import Owner
from synthmill.services.api.context import Server
from synthmill.services.api.models import Library, LibraryList, Named
from synthmill.services.api.routes.upload import JSON, MEGABYTE, receive_json
from synthmill.store import libraries

_log = logging.getLogger(__name__)

router = APIRouter(prefix="/v1", responses=openapi.errors(401, 403, 422, 503))
_NOT_FOUND = openapi.errors(404)


@router.post(
    "/libraries",
    status_code=201,
    responses={200: {"model": Library, "description": "You already have this library."}}
    | openapi.errors(409, 413, 415, 507),
    openapi_extra=openapi.LIBRARY_BODY,
)
async def upload_library(
    request: Request,
    response: Response,
    server: Server,
    owner: Owner,
    options: Annotated[Named, Query()],
) -> Library:
    """Store a library. Its id is a hash of its content, so a repeated upload stores nothing."""
    limits = server.limits
    body = await receive_json(request, limits.max_library, "a library", advice="")
    document = await run_in_threadpool(_checked, body)
    if len(document.body) > limits.max_library * MEGABYTE:  # It is stored in its usual layout.
        raise HTTPException(413, f"a library may have at most {limits.max_library:,} MB")
    name, most = options.name.strip() or None, limits.max_libraries
    found, is_new = await run_in_threadpool(
        libraries.add_library, server.database, owner, document, name, most
    )
    if is_new:
        _log.info("library stored", extra={"owner": owner, "bytes": found.size})
    response.status_code = 201 if is_new else 200
    response.headers["Location"] = f"/v1/libraries/{found.id}"
    return Library(**found._mapping)


@router.get("/libraries")
def list_libraries(server: Server, owner: Owner) -> LibraryList:
    """Your libraries, newest first."""
    found = libraries.list_libraries(server.database, owner)
    return LibraryList(libraries=[Library(**row._mapping) for row in found])


@router.get("/libraries/{id}", responses=_NOT_FOUND)
def get_library(server: Server, owner: Owner, id: str) -> Library:
    """A library's name, domain and size."""
    with server.database.read() as connection:
        return Library(**libraries.find_library(connection, owner, id)._mapping)


@router.get(
    "/libraries/{id}/document", response_class=Response, responses=openapi.LIBRARY | _NOT_FOUND
)
def download_library(server: Server, owner: Owner, id: str) -> Response:
    """The library itself."""
    with server.database.read() as connection:
        return Response(libraries.read_library(connection, owner, id), media_type=JSON)


@router.delete("/libraries/{id}", status_code=204, responses=openapi.errors(404, 409))
def delete_library(server: Server, owner: Owner, id: str) -> None:
    """Delete a library that no unfinished job names. The results that were found with it stay."""
    libraries.delete_library(server.database, owner, id)
    _log.info("library deleted", extra={"owner": owner})


def _checked(body: bytes) -> LibraryDocument:
    """It needs no plug-in. So only a search can tell that the language lacks an operator."""
    from synthmill.models.library import files  # A server that gets no library stays small.

    try:
        return files.as_document(files.decode(body))
    except files.BadLibrary as error:
        raise HTTPException(422, str(error)) from None
