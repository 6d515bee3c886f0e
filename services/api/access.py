"""Authenticates requests, by an API key or by the local server's token."""

from hmac import compare_digest
from typing import Annotated
from urllib.parse import urlsplit

from fastapi import Depends, HTTPException, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from synthmill.services.api.context import Server
from synthmill.services.files.tokens import is_loopback
from synthmill.store.keys import has_keys, owner_of

KEYLESS_OWNER = "local"

_BEARER = HTTPBearer(
    auto_error=False,
    description="A key from `synthmill keys create`. Until there is one, `synthmill token`.",
)


async def _identify(
    request: Request,
    server: Server,
    bearer: Annotated[HTTPAuthorizationCredentials | None, Depends(_BEARER)],
) -> str:
    """Returns the request's owner. The token is accepted only while no API key exists."""
    database, ask = server.database, server.ask_database
    if bearer and (owner := await ask(lambda: owner_of(database, bearer.credentials))):
        request.state.owner = owner  # The request log and the account's route read this.
        return owner
    if server.token is None or await ask(lambda: has_keys(database)):
        is_key = bearer and not _is_token(bearer, server.token)
        cause = "the API key is unknown or revoked" if is_key else "this server needs an API key"
        advice = "send one from `synthmill keys create` as a bearer token, or in SYNTHMILL_API_KEY"
        raise _unauthorized(f"{cause}: {advice}")
    if _may_be_from_another_site(request):
        raise HTTPException(403, "without API keys, only localhost may be the Host and the Origin")
    if not (bearer and _is_token(bearer, server.token)):
        cause = "the token is wrong, or from before a restart" if bearer else "a token is needed"
        raise _unauthorized(
            f"{cause}: open the link that `synthmill serve` printed, or send what `synthmill "
            "token` prints for the server's account as a bearer token, or in SYNTHMILL_API_KEY"
        )
    return KEYLESS_OWNER


def _is_token(bearer: HTTPAuthorizationCredentials, token: str | None) -> bool:
    return token is not None and compare_digest(bearer.credentials.encode(), token.encode())


def _unauthorized(detail: str) -> HTTPException:
    return HTTPException(401, detail, {"WWW-Authenticate": "Bearer"})


def _may_be_from_another_site(request: Request) -> bool:
    """Detects cross-site requests and DNS rebinding.

    Any web page can make a browser send to loopback, and can point its own host name there too.
    """
    host, origin = request.headers.get("host", ""), request.headers.get("origin")
    try:
        name = urlsplit(f"//{host}").hostname
    except ValueError:
        return True
    is_foreign = request.headers.get("sec-fetch-site") in ("cross-site", "same-site")
    return is_foreign or not is_loopback(name) or origin not in (None, f"http://{host}")


Owner = Annotated[str, Depends(_identify)]
