"""Runs a generator's beams in this process, on ONNX Runtime."""

from functools import cache
from typing import Any

import msgspec

from synthmill.models.generator.files import DECODER, ENCODER, TOKENS, find_generator
from synthmill.models.local import LocalNetwork
from synthmill.search.core.networks import Model
from synthmill.search.decoding.beam import Spend, Written, beam_search
from synthmill.search.decoding.encoding import Encoded
from synthmill.search.decoding.vocabulary import Syntax

_WORK_TO_ENCODE, _WORK_A_CONTEXT = 1000, 15


class LocalGenerator:
    def __init__(self, model: Model) -> None:
        folder = find_generator(model).folder
        self.tokens = msgspec.json.decode((folder / TOKENS).read_bytes(), type=list[str])
        self._encoder = LocalNetwork((folder / ENCODER).read_bytes())
        self._decoder = LocalNetwork((folder / DECODER).read_bytes())

    def beam(self, examples: Encoded, syntax: Syntax, width: int, spend: Spend) -> Written:
        def scores(contexts: Any) -> Any:
            spend(_WORK_A_CONTEXT * len(contexts))
            return self._decoder.answer({"memory": memory, "contexts": contexts})

        spend(_WORK_TO_ENCODE)
        memory = self._encoder.answer(examples._asdict())
        return beam_search(scores, syntax, width, spend)


local_generator = cache(LocalGenerator)
