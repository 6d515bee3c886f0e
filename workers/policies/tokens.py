"""The token that the policy server and its clients share.

It has no command-line flag, since `ps` would show that.
"""

import hmac
import os
from hashlib import sha256

VARIABLE = "SYNTHMILL_POLICY_TOKEN"
REFUSED = f"it refused the token: set {VARIABLE} to the server's"


def policy_token() -> str:
    """Empty if there is none. A value that came from a file may end in a line break."""
    return os.environ.get(VARIABLE, "").strip()


def authorization() -> dict[str, bytes]:
    """The headers for a client's requests."""
    token = policy_token()
    return {"Authorization": b"Bearer " + os.fsencode(token)} if token else {}


def digest(token: str) -> bytes:
    """Replicas get only this, because Ray stores their arguments."""
    return sha256(token.encode()).digest()


def is_authorized(header: str, expected: bytes) -> bool:
    scheme, _, token = header.partition(" ")
    return hmac.compare_digest(digest(token.strip()), expected) and scheme.lower() == "bearer"
