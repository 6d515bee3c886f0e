"""The generator's encoder and decoder."""

import torch
from torch import Tensor, nn
from torch.nn.functional import embedding_bag, pad, relu

from synthmill.search.decoding.encoding import FEATURE_VALUES
from synthmill.search.decoding.vocabulary import HISTORY, PLACES

_ITEM, _STATE, _TOKEN, _HEADS = 64, 128, 24, 4  # The widths of vectors, and heads of attention.
_BLOCKS, _HOPS = 2, 2


class _Block(nn.Module):
    """Mixes each item with its neighbours, its partner, its example and the other examples."""

    def __init__(self) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(_ITEM)
        self.near, self.far = nn.Linear(4 * _ITEM, 2 * _ITEM), nn.Linear(2 * _ITEM, 2 * _ITEM)
        self.out = nn.Linear(2 * _ITEM, _ITEM, bias=False)

    def forward(self, items: Tensor, partners: Tensor, present: Tensor) -> Tensor:
        own = self.norm(items) * present
        padded = pad(own, (0, 0, 1, 1))
        lined_up = own.flatten(0, 2).index_select(0, partners).view_as(own)
        near = torch.cat([padded[:, :, :-2], own, padded[:, :, 2:], lined_up], -1)
        example = own.mean(2, keepdim=True)
        far = torch.cat([example, example.mean(1, keepdim=True).expand_as(example)], -1)
        mixed: Tensor = self.out(relu(self.near(near) + self.far(far)))
        return items + mixed


class Encoder(nn.Module):
    """Gives a vector for each item of an `Encoded`."""

    def __init__(self) -> None:
        super().__init__()
        self.table = nn.Parameter(torch.randn(FEATURE_VALUES, _ITEM) * 0.1)
        self.blocks = nn.ModuleList(_Block() for _ in range(_BLOCKS))
        self.norm = nn.LayerNorm(_ITEM)

    def forward(self, features: Tensor, partners: Tensor, present: Tensor) -> Tensor:
        tasks, examples, length = partners.shape
        if self.training:  # This is quicker, but ONNX makes a loop of it.
            items = embedding_bag(features.flatten(0, 2), self.table, mode="sum")
            items = items.view(tasks, examples, length, _ITEM)
        else:
            items = self.table[features].sum(3)
        if torch.is_autocast_enabled(items.device.type):
            items = items.bfloat16()
        firsts = torch.arange(tasks * examples, device=items.device) * length
        partners = (partners + firsts.view(tasks, examples, 1)).flatten()
        present = present.unsqueeze(-1).to(items.dtype)
        for block in self.blocks:
            items = block(items, partners, present)
        memory: Tensor = self.norm(items) * present
        return memory


class _Hop(nn.Module):
    """Attends to each example by itself, and pools what it reads, as in RobustFill."""

    def __init__(self) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(_STATE)
        self.query, self.own = nn.Linear(_STATE, _HEADS * _ITEM), nn.Linear(_STATE, _STATE)
        self.read = nn.Linear(_HEADS * _ITEM, _STATE, bias=False)
        self.mix, self.out = nn.Linear(3 * _STATE, 2 * _STATE), nn.Linear(2 * _STATE, _STATE)

    def forward(self, state: Tensor, memory: Tensor, places: Tensor | None, steps: int) -> Tensor:
        tasks, examples = memory.shape[:2]
        own = self.norm(state)
        queries = self.query(own) * _ITEM**-0.5
        if places is not None:  # Only attention pays for the padding of short programs.
            queries = queries.new_zeros(tasks * steps, _HEADS * _ITEM).index_copy(
                0, places, queries
            )
        attention = (queries.view(tasks, 1, -1, _ITEM) @ memory.transpose(2, 3)).softmax(-1)
        read = (attention @ memory).view(tasks, examples, -1, _HEADS * _ITEM)
        read = read.transpose(0, 1).flatten(1, 2)
        read = read if places is None else read.index_select(1, places)
        each = relu(self.read(read) + self.own(own))
        pooled = torch.cat([each.amax(0), each.mean(0), own.to(each.dtype)], -1)
        mixed: Tensor = self.out(relu(self.mix(pooled)))
        return state + mixed


class Decoder(nn.Module):
    """Scores the next token in each context. It keeps no state from one token to the next."""

    def __init__(self, tokens: int) -> None:
        super().__init__()
        self.table = nn.Parameter(torch.randn(tokens + 1 + PLACES, _TOKEN) * 0.3)
        self.context = nn.Linear((HISTORY + 2) * _TOKEN, _STATE)
        self.hops = nn.ModuleList(_Hop() for _ in range(_HOPS))
        self.norm, self.scores = nn.LayerNorm(_STATE), nn.Linear(_STATE, tokens)

    def forward(
        self, memory: Tensor, contexts: Tensor, places: Tensor | None = None, steps: int = 0
    ) -> Tensor:
        """For several tasks, `places` has each context's task times `steps`, plus its step."""
        state = self.context(nn.functional.embedding(contexts, self.table).flatten(1))
        for hop in self.hops:
            state = hop(state, memory, places, steps)
        scores: Tensor = self.scores(self.norm(state))
        return scores


class Generator(nn.Module):
    """Writes a program for some examples, or its next piece, one token at a time."""

    def __init__(self, tokens: int) -> None:
        super().__init__()
        self.encoder, self.decoder = Encoder(), Decoder(tokens)
