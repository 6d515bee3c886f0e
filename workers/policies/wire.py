"""The policy server's protocol: a bundle of requests, and the reply to it, in MessagePack."""

from collections.abc import Sequence
from typing import Annotated, Any

import msgspec
import numpy as np

from synthmill.search.core.networks import Request

MODELS_ROUTE, SCORES_ROUTE = "/v1/models", "/v1/scores"
MOST_REQUESTS, MOST_BYTES = 16, 4 * 2**20  # In one bundle.


class _Array(msgspec.Struct, array_like=True):
    dtype: Annotated[str, msgspec.Meta(pattern=r"^(\|[biu]1|<[iuf][248])\Z")]
    shape: tuple[Annotated[int, msgspec.Meta(ge=0)], ...]
    # A bytearray makes the array aligned and writable, like one that a local network gives.
    data: bytearray

    def to_numpy(self) -> Any:
        return np.frombuffer(self.data, self.dtype).reshape(self.shape)


_BUNDLE = msgspec.msgpack.Decoder(
    Annotated[
        list[tuple[str, dict[str, _Array]]], msgspec.Meta(min_length=1, max_length=MOST_REQUESTS)
    ]
)
_REPLY = msgspec.msgpack.Decoder(list[tuple[_Array, int]])


def encode_request(version: str, request: Request) -> msgspec.Raw:
    arrays = {name: _fields(array) for name, array in request.items()}
    return msgspec.Raw(msgspec.msgpack.encode((version, arrays)))


def encode_bundle(requests: Sequence[msgspec.Raw]) -> bytes:
    return msgspec.msgpack.encode(requests)


def decode_bundle(body: bytes) -> list[tuple[str, Request]]:
    """Each request, with the version of the model that it is for. Raises ValueError."""
    return [
        (version, {name: array.to_numpy() for name, array in arrays.items()})
        for version, arrays in _BUNDLE.decode(body)
    ]


def encode_reply(answers: Sequence[tuple[Any, int]]) -> bytes:
    return msgspec.msgpack.encode([(_fields(scores), batch) for scores, batch in answers])


def decode_reply(body: bytes) -> list[tuple[Any, int]]:
    """Each request's scores, and the size of the batch that it ran in. Raises ValueError."""
    return [(scores.to_numpy(), batch) for scores, batch in _REPLY.decode(body)]


def _fields(array: Any) -> tuple[str, tuple[int, ...], bytes]:
    return array.dtype.str, array.shape, array.tobytes()
