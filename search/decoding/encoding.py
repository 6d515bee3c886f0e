"""Shows examples of any language to a network, as items with features.

An example is a line of items: its inputs', and then those of what is left of its output. The
features say what a small network would be slow to learn: how far along an item is, and what it
lines up with on the other side.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple
from zlib import crc32

import numpy as np

INPUT_ITEMS, OUTPUT_ITEMS = 48, 16  # The network sees no more of an example.
_SYMBOLS, _ZERO = 384, 192  # Past ASCII come the small integers, and then hashes of other values.
_PADDING, _OTHER, _DIGIT, _UPPER, _LOWER, _NUMBER = range(6)
_CLASSES = np.full(_SYMBOLS, _OTHER, np.int16)
_CLASSES[0], _CLASSES[48:58], _CLASSES[128:] = _PADDING, _DIGIT, _NUMBER
_CLASSES[65:91], _CLASSES[97:123] = _UPPER, _LOWER
_COUNTS = 7  # Larger counts look alike.
# How many values each feature has, in the order of `_features`.
_SIZES = _SYMBOLS, 98, 49, 216, 42, 42, 49, 49, 49, 49, 128, 32, 64, 49, 17
_OFFSETS = np.cumsum([0, *_SIZES[:-1]])
FEATURE_VALUES = sum(_SIZES)


class Encoded(NamedTuple):
    """Each array's first three axes are the tasks, their examples, and the items."""

    features: Any  # The last axis has a number below FEATURE_VALUES for each feature.
    partners: Any  # The place of the item that it lines up with.
    present: Any  # 0 for padding, and else 1.


def items(value: Any) -> str:
    """A JSON value as text, in which a number is one character."""
    if isinstance(value, str):
        return value
    if isinstance(value, dict):
        return items(list(value.values()))
    if isinstance(value, list | tuple):
        return "".join(items(it) + "\x1e" * (not isinstance(it, int | float)) for it in value)
    if isinstance(value, int | float) and -64 <= value < 128 and value == int(value):
        return chr(_ZERO + int(value))
    return chr(_ZERO + 128 + crc32(repr(value).encode()) % 50_000)


def row_items(row: Sequence[Any]) -> str:
    return "\x1d".join(map(items, row))


def encode(inputs: Sequence[Sequence[str]], outputs: Sequence[Sequence[str]]) -> Encoded:
    """Each has the `items` of every example of every task. The tasks have equally many."""
    longest = max(len(text) for task in inputs for text in task)
    given, wanted = _codes(inputs, min(max(longest, 1), INPUT_ITEMS)), _codes(outputs, OUTPUT_ITEMS)
    equal = _folded(given)[None] == np.moveaxis(_folded(wanted), -1, 0)[..., None]
    equal &= given > 0
    # For each pair of an output's and an input's item, the common run up to it, and on from it.
    before, after = equal.astype(np.int8), equal.astype(np.int8)
    for j in range(1, OUTPUT_ITEMS):
        before[j, ..., 1:] *= before[j - 1, ..., :-1] + 1
        after[-1 - j, ..., :-1] *= after[-j, ..., 1:] + 1
    places = np.arange(OUTPUT_ITEMS, dtype=np.int16)[:, None, None, None]
    # Long runs are the best evidence, and the next piece of a program gives the output's start.
    merit = (np.minimum(before + after, 6) * 4 + 16 - places + before) * equal
    starts = after[0], (before * (before == places + 1)).max(0)
    pairs = [np.moveaxis(each, 0, -1) for each in (merit, before, after)]
    left, to_output = _features(given, wanted, pairs, starts, 0)
    turned = [each.swapaxes(-1, -2) for each in pairs]
    right, to_input = _features(wanted, given, turned, (wanted * 0, wanted * 0), 1)
    return Encoded(
        np.concatenate([left, right], 2) + _OFFSETS,
        np.concatenate([to_output + given.shape[-1], to_input], 2),
        (np.concatenate([given, wanted], 2) > 0).astype(np.float32),
    )


def _codes(texts: Sequence[Sequence[str]], length: int) -> Any:
    return np.array(texts, f"U{length}")[..., None].view(np.int32)


def _folded(codes: Any) -> Any:
    return codes + 32 * ((codes >= 65) & (codes <= 90))


def _features(
    own: Any, other: Any, pairs: Sequence[Any], starts: tuple[Any, Any], side: int
) -> tuple[Any, Any]:
    """The features of one side's items, and their partners on the other side.

    `starts` has the length of the output's start that begins at each item, and that ends there.
    """
    merit, before, after = pairs
    symbols = np.where(own < _SYMBOLS, own, _SYMBOLS - 1 - own % 64)
    classes, places = _CLASSES[symbols], np.arange(own.shape[-1])
    from_end = np.maximum((own > 0).sum(-1, keepdims=True) - places, 0)
    is_letter, is_mark = (classes == _UPPER) | (classes == _LOWER), classes == _OTHER
    # A mark or a number is counted among its equals, and a letter or a digit within its class.
    kinds = np.where(is_mark | (classes == _NUMBER), own + 6, classes)
    alike = kinds[..., :, None] == kinds[..., None, :]
    opens = (kinds != _shifted(kinds, 1)) | (kinds > 5)
    earlier = np.tri(len(places), dtype=bool)
    runs, peers = (
        [_capped((each & part).sum(-1, dtype=np.int8)) for part in (earlier, ~earlier)]
        for each in (alike & opens[..., None, :], alike)
    )
    partners = merit.argmax(-1)
    up_to, on_from = (
        np.take_along_axis(x, partners[..., None], -1)[..., 0] for x in (before, after)
    )
    is_found, is_exact = up_to > 0, np.take_along_axis(other, partners, -1) == own
    jump = np.clip(partners - _shifted(partners, 1), -4, 10) + 5
    begins, ends = starts
    # Whether every example's output starts with the item at this distance from either end.
    backward = np.take_along_axis(begins > 0, np.maximum(from_end - 1, 0), -1).all(1, keepdims=True)
    agreement = (
        (own == own[:, :1]).all(1, keepdims=True)
        + 2 * (begins > 0).all(1, keepdims=True)
        + 4 * np.take_along_axis(backward, np.maximum(from_end - 1, 0), -1)
        + 8 * is_found.all(1, keepdims=True)
        + 16 * side
    )
    features = (
        symbols,
        places + 49 * side,
        from_end,
        (_shifted(classes, 1) * 6 + classes) * 6 + _shifted(classes, -1),
        classes * _COUNTS + runs[0],
        classes * _COUNTS + runs[1],
        peers[0] * _COUNTS + peers[1],
        _run_numbers(is_letter),
        _run_numbers(is_letter | (classes == _DIGIT)),
        _run_numbers((classes == _UPPER) & (_shifted(classes, -1) == _LOWER)),
        ((np.minimum(up_to, 3) * 8 + np.minimum(on_from, 7)) * 2 + is_exact * is_found) * 2 + side,
        agreement,
        np.minimum(begins, 7) * 8 + np.minimum(ends, 7),
        (partners + 1) * is_found,
        jump * (is_found & _shifted(is_found, 1)),
    )
    return np.stack(np.broadcast_arrays(*features), -1), partners


def _shifted(values: Any, by: int) -> Any:
    moved = np.roll(values, by, -1)
    moved[..., min(by, 0)] = 0
    return moved


def _capped(counts: Any) -> Any:
    return np.minimum(counts, _COUNTS - 1)


def _run_numbers(is_member: Any) -> Any:
    """How many runs of members have begun so far, and how many are still to come."""
    so_far = (is_member & ~_shifted(is_member, 1)).cumsum(-1)
    return _capped(so_far) * _COUNTS + _capped(so_far[..., -1:] - so_far)
