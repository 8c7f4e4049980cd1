"""Orders the messages that pass a filter: by words, by meaning, or by both."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING, NamedTuple

from tantivy import Occur, Query

from destination_warehouse.core.threads import beside
from destination_warehouse.search.index.keyword_index import Hit, with_ids
from destination_warehouse.search.query.filters import all_of
from destination_warehouse.search.query.interpretation import Interpretation
from destination_warehouse.search.query.terms import any_of
from destination_warehouse.search.rank.scoring import Scoring

if TYPE_CHECKING:
    import numpy as np

    from destination_warehouse.search.index.vectors.vector_index import Comparison, Neighbour, VectorIndex

# These were chosen on the tuning half of benchmarks/search_quality.py.
# What having all the words is worth, next to 1 for meaning just the same.
_WORDS_WEIGHT = 0.8
_LONE_WORD_WEIGHT = 1.2
_WORDS_POWER = 1.75
# Steeper below a full match, so that a few of the words, which chance provides, count for little.
_SOME_WORDS_POWER = 3.0
# How far a message's meaning is that of its opening rather than of its nearest chunk.
_FIRST_CHUNK_SHARE = 0.75
# Some chunk of a long message is near by chance. This is for each e-fold of chunks.
_LENGTH_PENALTY = 0.02
_SENDER_WEIGHT = 0.3
# The same in the units of BM25, for picking candidates.
_SENDER_ROUGH = 8.0
# A chunk that is this much nearer than the first is what the query is about.
_DEEP = 0.1
# What being of the time that the query mentions adds, as a share of the best score.
_PERIOD_SHARE = 0.3
# Less near than this, a message has nothing to do with the query, as far as the model can tell. Among a few
# messages the limit is lower: it is what the nearest of that many unrelated ones reaches by chance.
_FAR = 0.25
_CHANCE_SPREAD = 0.065
# To a model all names are alike: the nearest mail to one that it does not hold reaches about 0.4.
_FAR_FROM_A_NAME = 0.5
# How many messages each half puts forward for the first pages.
_FIRST_DEPTH = 100
# A filter that passes more messages than this is first tried on the nearest of all messages.
_BROAD_FILTER = 5000
_BROAD_OVERSHOOT = 4
_EVERYTHING = Query.const_score_query(Query.all_query(), 0.0)


class Ranked(NamedTuple):
    hit: Hit
    row: int | None = None  # its nearest chunk, where meaning was consulted
    is_far: bool = False
    is_deep: bool = False  # that chunk is much nearer than the first
    words: float = 0.0  # its share of a full match of the words

    def scored(self, score: float) -> "Ranked":
        return self._replace(hit=self.hit.scored(score))


@dataclass(frozen=True)
class EmbeddedQuery:
    vectors: "VectorIndex"
    query: "np.ndarray"
    is_name: bool

    @cached_property
    def typical(self) -> float:
        return self.vectors.typical_similarity(self.query)

    def nearness(self, similarity: float) -> float:
        """0 for mail in general and 1 for the same meaning, whatever the model."""
        return (similarity - self.typical) / max(1 - self.typical, 0.1)

    def opening(self, row: int | None) -> str:
        return "" if row is None else self.vectors.opening(row)

    @cached_property
    def least_near(self) -> float:
        """Below this nearness, a message is far."""
        chance = _CHANCE_SPREAD * math.sqrt(2 * math.log(self.vectors.manifest.rows))
        return _FAR_FROM_A_NAME if self.is_name else min(_FAR, chance)


def page(
    rank: Callable[[int], list[Ranked]],
    refine: Callable[[list[Ranked]], list[Ranked]],
    keys: Callable[[list[Hit]], list[int]],
    offset: int,
    limit: int,
) -> list[Ranked]:
    """The best message of each key. `refine` reorders the first pages.

    Later pages look deeper, and only add to what earlier ones listed: none repeats or skips a message.
    """
    listed: dict[int, Ranked] = {}
    depth = _FIRST_DEPTH
    while True:
        found = rank(depth)[:depth]
        found = refine(found) if depth == _FIRST_DEPTH else found
        for key, each in zip(keys([each.hit for each in found]), found, strict=True):
            listed.setdefault(key, each)
        if len(listed) >= offset + limit or len(found) < depth:
            return list(listed.values())[offset : offset + limit]
        depth *= 10


class Ranker:
    def __init__(self, query: Interpretation) -> None:
        self._query, self._index, self._filter = query, query.index, query.filter
        self.scoring = Scoring(query)
        # Mail of a favoured time puts its own candidates forward, so that other years cannot crowd it out.
        self._scopes = [[self._filter.matching(query.period)], []] if query.period else [[]]

    def by_date(self, depth: int) -> list[Ranked]:
        newest = (self._index.newest(self._filter.query(*scope), depth) for scope in self._scopes)
        hits = {hit.email_id: Ranked(hit) for found in newest for hit in found}
        return sorted(in_order(hits.values()), key=lambda each: not self._is_of_period(each.hit))

    def by_words(self, depth: int) -> list[Ranked]:
        """Messages with all the words, as in Gmail; if there are none, those with any."""
        rough, required = self.scoring.rough(), self._query.required_words()
        # Beside an operator, as in `from:ann OR budget`, a message may pass without any of the words.
        optional = Query.boolean_query([(Occur.Should, rough), (Occur.Should, _EVERYTHING)])
        candidates = self._best(depth, *required, scored_by=rough if required else optional)
        if required and not candidates:
            candidates = self._best(depth, scored_by=rough)
        return self.favoured(map(Ranked, self._scored(candidates, self.scoring.fine())))

    def by_meaning(self, meaning: EmbeddedQuery, depth: int) -> list[Ranked]:
        nearest = self._nearest(meaning, depth)
        hits = self._index.best(with_ids(nearest), len(nearest))
        return self.favoured(
            Ranked(hit.scored(similarity), row, meaning.nearness(similarity) < meaning.least_near)
            for hit in hits
            for similarity, row in [nearest[hit.email_id]]
        )

    def by_both(self, meaning: EmbeddedQuery, depth: int) -> list[Ranked]:
        """Each half puts candidates forward, and then both halves score every candidate."""
        from destination_warehouse.search.index.vectors.vector_index import Comparison

        sender = self.scoring.by_sender()
        rough = (
            any_of([self.scoring.rough(), Query.boost_query(sender, _SENDER_ROUGH)])
            if sender
            else self.scoring.rough()
        )
        # Tantivy lets go of the interpreter, so the words are sought beside the meaning.
        by_words = beside(partial(self._best, depth, scored_by=rough))
        nearest, fine = self._nearest(meaning, depth), self.scoring.fine()
        candidates = {*nearest, *by_words.result()}
        scored = beside(partial(self._scored, candidates, fine))
        compared = meaning.vectors.compare(meaning.query, candidates)
        from_sender = self._scored(candidates, [sender]) if sender else []
        # Mail that awaits embedding is taken to be as near as the last of a first page.
        presumed = min((each.similarity for each in list(nearest.values())[:10]), default=meaning.typical)
        unembedded = Comparison(presumed, None, presumed, 1)
        senders = {hit.email_id: hit.score for hit in from_sender}
        return self.favoured(
            self._fused(hit, meaning, compared.get(hit.email_id, unembedded), senders.get(hit.email_id, 0))
            for hit in scored.result()
        )

    def _fused(self, hit: Hit, meaning: EmbeddedQuery, chunks: "Comparison", sender: float) -> Ranked:
        """Neither scale depends on the other results: 0 for no match, and about 1 for a full one."""
        nearest = meaning.nearness(chunks.nearest)
        lead = nearest - meaning.nearness(chunks.first)
        nearness = (
            nearest - _FIRST_CHUNK_SHARE * min(lead, 2 * _DEEP) - _LENGTH_PENALTY * math.log(chunks.chunks)
        )
        words = hit.score / self.scoring.full_score
        # A long message holds some of the words by chance, though not all of them.
        words /= max(chunks.chunks / 2, 1) ** (max(1 - words, 0) / 2)
        # A lone word, often a name, gives a model little to go on.
        if len(self.scoring.terms) == 1:
            for_words = _LONE_WORD_WEIGHT * words**_WORDS_POWER
        else:
            for_words = _WORDS_WEIGHT * words ** (_SOME_WORDS_POWER if words < 1 else _WORDS_POWER)
        score = nearness + for_words + _SENDER_WEIGHT * sender
        return Ranked(hit.scored(score), chunks.row, nearest < meaning.least_near, lead > _DEEP, words)

    def favoured(self, ranked: Iterable[Ranked]) -> list[Ranked]:
        """In order, with a head start for mail of the time that the query mentions."""
        ranked = list(ranked)
        if self._query.period and ranked:
            bonus = _PERIOD_SHARE * abs(max(each.hit.score for each in ranked))
            # "The conference in 2019" may have been announced the year before.
            naming = self._among(ranked, self._filter.matching(self._query.period_words[-1]))
            shares = [self._is_of_period(each.hit) or (each.hit.email_id in naming) / 2 for each in ranked]
            ranked = [
                each.scored(each.hit.score + bonus * share)
                for each, share in zip(ranked, shares, strict=True)
            ]
        return in_order(ranked)

    def weak_ids(self, ranked: list[Ranked]) -> set[int]:
        far = [each for each in ranked if each.is_far]
        found = self._among(far, any_of(term.query() for term in self.scoring.terms)) if far else set()
        return {each.hit.email_id for each in far} - found

    def _is_of_period(self, hit: Hit) -> bool:
        period = self._query.period
        return period is not None and (period.low or 0) <= hit.sent_at < (period.high or 0)

    def _among(self, ranked: list[Ranked], query: Query) -> set[int]:
        among = self._filter.query(with_ids(each.hit.email_id for each in ranked), query)
        return set(self._index.email_ids(among, len(ranked)))

    def _best(self, depth: int, *required: Query, scored_by: Query) -> set[int]:
        queries = (self._filter.query(*scope, *required, scored_by=scored_by) for scope in self._scopes)
        return {hit.email_id for query in queries for hit in self._index.best_and_latest(query, depth)}

    def _scored(self, email_ids: set[int], parts: list[Query]) -> list[Hit]:
        query = _EVERYTHING
        # Alone, an optional part skips to these messages. A union of them would score all that lie between.
        for part in parts:
            query = Query.boolean_query([(Occur.Must, query), (Occur.Should, part)])
        # The ids come last, since each step above copies the query.
        among = Query.const_score_query(with_ids(email_ids), 0.0)
        return self._index.best(all_of([among, query]), len(email_ids))

    def _nearest(self, meaning: EmbeddedQuery, depth: int) -> "dict[int, Neighbour]":
        found = (self._nearest_within(meaning, depth, scope) for scope in reversed(self._scopes))
        return {email_id: neighbour for nearest in found for email_id, neighbour in nearest.items()}

    def _nearest_within(
        self, meaning: EmbeddedQuery, depth: int, scope: list[Query]
    ) -> "dict[int, Neighbour]":
        vectors, passing = meaning.vectors, self._filter.query(*scope)
        count = self._filter.count(*scope)
        if count == len(self._index):
            return vectors.nearest(meaning.query, depth)
        if count > _BROAD_FILTER:
            # Listing every match is slow. If enough of the nearest pass, they are the answer.
            nearest = vectors.nearest(meaning.query, _BROAD_OVERSHOOT * depth)
            passed = set(self._index.email_ids(self._filter.query(*scope, with_ids(nearest)), len(nearest)))
            if len(passed) >= depth or len(passed) == len(nearest):
                return dict([each for each in nearest.items() if each[0] in passed][:depth])
        return vectors.nearest(meaning.query, depth, vectors.rows_of(self._index.email_ids(passing, count)))


def in_order(ranked: Iterable[Ranked]) -> list[Ranked]:
    return sorted(ranked, key=lambda each: (-each.hit.score, -each.hit.sent_at, each.hit.email_id))
