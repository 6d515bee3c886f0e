"""Who a request is from."""

from ipaddress import ip_address
from typing import Annotated
from urllib.parse import urlsplit

from fastapi import Depends, HTTPException, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from synthmill.services.api.context import Server
from synthmill.store.keys import has_keys, owner_of

KEYLESS_OWNER = "local"

_BEARER = HTTPBearer(auto_error=False, description="A key from `synthmill keys create`.")


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ip_address(host or "").is_loopback
    except ValueError:
        return False


async def _identify(
    request: Request,
    server: Server,
    bearer: Annotated[HTTPAuthorizationCredentials | None, Depends(_BEARER)],
) -> str:
    database, ask = server.database, server.ask_database
    if bearer and (owner := await ask(lambda: owner_of(database, bearer.credentials))):
        request.state.owner = owner  # For the log.
        return owner
    if not server.is_loopback or await ask(lambda: has_keys(database)):
        cause = "the API key is unknown or revoked" if bearer else "this server needs an API key"
        advice = "send one from `synthmill keys create` as a bearer token, or in SYNTHMILL_API_KEY"
        raise HTTPException(401, f"{cause}: {advice}", {"WWW-Authenticate": "Bearer"})
    if _may_be_from_another_site(request):
        raise HTTPException(403, "without API keys, only localhost may be the Host and the Origin")
    return KEYLESS_OWNER


def _may_be_from_another_site(request: Request) -> bool:
    """Any page can make a browser send to loopback, and can point its own name there too."""
    host, origin = request.headers.get("host", ""), request.headers.get("origin")
    try:
        name = urlsplit(f"//{host}").hostname
    except ValueError:
        return True
    is_foreign = request.headers.get("sec-fetch-site") in ("cross-site", "same-site")
    return is_foreign or not is_loopback(name) or origin not in (None, f"http://{host}")


Owner = Annotated[str, Depends(_identify)]
