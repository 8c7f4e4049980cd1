"""Pairwise precision and recall of one grouping against another."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from math import comb
from typing import NamedTuple


class PairScore(NamedTuple):
    precision: float
    recall: float
    true_pairs: int

    @property
    def f1(self) -> float:
        return 2 * self.precision * self.recall / (self.precision + self.recall or 1)


def score_pairs(found: Mapping[Hashable, Hashable], truth: Mapping[Hashable, Hashable]) -> PairScore:
    """Both map each item to its group. An item that `found` lacks is an error, not a miss."""
    claimed = _pairs(found[item] for item in truth)
    real = _pairs(truth.values())
    right = _pairs((found[item], group) for item, group in truth.items())
    return PairScore(right / claimed if claimed else 1.0, right / real if real else 1.0, real)


def _pairs(groups: Iterable[Hashable]) -> int:
    return sum(comb(size, 2) for size in Counter(groups).values())
