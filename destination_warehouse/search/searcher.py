"""Answers a query from the side indexes."""

import os
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from destination_warehouse.core.errors import WarehouseError
from destination_warehouse.core.progress import Progress, QuietProgress
from destination_warehouse.search import notes
from destination_warehouse.search.facets import count_facets
from destination_warehouse.search.index.documents import Entry
from destination_warehouse.search.index.freshness import Indexes
from destination_warehouse.search.index.keyword_index import Hit
from destination_warehouse.search.query.filters import with_message_ids
from destination_warehouse.search.query.interpretation import Interpretation
from destination_warehouse.search.query.operators import QueryError
from destination_warehouse.search.query.syntax import misread_operators, parse
from destination_warehouse.search.query.terms import is_identifier
from destination_warehouse.search.rank.ranking import EmbeddedQuery, Ranked, Ranker, page
from destination_warehouse.search.rank.reranking import reranked
from destination_warehouse.search.rank.snippets import Snippet, make_snippet
from destination_warehouse.search.results import MODES, SearchPage, SearchResult, gmail_url

if TYPE_CHECKING:
    from destination_warehouse.inference.encoder import Encoder
    from destination_warehouse.inference.reranker import Reranker
    from destination_warehouse.store.database import Database


Warn = Callable[[str], None]

_LONGEST_NAME = 3
# Windows cannot convert a timestamp from before 1970.
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


class Searcher:
    """Keep one for many searches: it holds the model, and notices by itself when the mail changes."""

    def __init__(
        self,
        path: str | os.PathLike[str],
        progress: Progress | None = None,
        open_database: "Callable[..., Database] | None" = None,
    ) -> None:
        """`open_database` is called only if an index is behind: DuckDB is slow to import."""
        self._progress = QuietProgress() if progress is None else progress
        self._indexes = Indexes(Path(path).expanduser().resolve(), self._progress, open_database)
        self._encoder: Encoder | None = None
        self._reranker: Reranker | None = None

    def search(
        self, query: str, limit: int = 10, mode: str = "hybrid", offset: int = 0, *, threads: bool = False
    ) -> list[SearchResult]:
        _check(limit, mode, offset)
        asked = self._interpret(query, self._progress.warn)
        if asked is None or limit == 0:
            return []
        meaning = self._meaning(asked, mode, self._progress.warn)
        return self._results(asked, meaning, mode, offset, limit, threads=threads)

    def page(
        self,
        query: str,
        limit: int = 10,
        mode: str = "hybrid",
        offset: int = 0,
        *,
        threads: bool = False,
        facets: bool = False,
    ) -> SearchPage:
        """The results of `search` with all that can be said of them. A limit of 0 only counts."""
        _check(limit, mode, offset)
        said: list[str] = []
        asked = self._interpret(query, said.append)
        if asked is None:
            return SearchPage([], 0, None, {}, tuple(said), {})
        index, total = asked.index, asked.count(threads=threads)
        meaning = self._meaning(asked, mode, said.append) if limit else None
        found = self._results(asked, meaning, mode, offset, limit + 1, threads=threads) if limit else []
        said += notes.on_words(asked) if mode != "semantic" or not limit else ()
        said += notes.on_results(found[:limit], total, is_by_words=not meaning) if offset == 0 else ()
        said += notes.on_hidden_mail(asked)
        said += notes.on_model(index, meaning.vectors.manifest.model) if meaning else ()
        return SearchPage(
            results=found[:limit],
            total=total,
            next_offset=offset + limit if len(found) > limit else None,
            searched=notes.other_spellings(asked),
            notes=tuple(dict.fromkeys(said)),
            facets=count_facets(index, asked.filter, asked.matches()) if facets else {},
        )

    def count(self, query: str, *, threads: bool = False) -> int:
        asked = self._interpret(query, self._progress.warn)
        return asked.count(threads=threads) if asked else 0

    def release(self) -> None:
        """Lets go of the index files until the next search."""
        self._indexes.release()

    def _interpret(self, query: str, warn: Warn) -> Interpretation | None:
        tree = parse(query)
        index = self._indexes.keywords()
        if shortfall := index.shortfall():
            warn(shortfall)
        if not tree.parts:
            warn("The query has no words or operators. To list the newest mail, use in:all.")
            return None
        for misread in misread_operators(tree):
            warn(f"{misread} was searched as a word. To use the operator, put no space after the colon.")
        return Interpretation(with_message_ids(tree, index), index, warn, datetime.now())

    def _results(
        self,
        asked: Interpretation,
        meaning: EmbeddedQuery | None,
        mode: str,
        offset: int,
        limit: int,
        *,
        threads: bool,
    ) -> list[SearchResult]:
        ranker = Ranker(asked)
        if meaning:
            rank = partial(ranker.by_both if mode == "hybrid" else ranker.by_meaning, meaning)
        else:
            rank = partial(ranker.by_words if asked.texts else ranker.by_date)
        refine: Callable[[list[Ranked]], list[Ranked]] = list
        if meaning and mode == "hybrid":
            refine = partial(
                reranked, query=asked, meaning=meaning, load=partial(self._reranker_for, meaning)
            )
        found = page(rank, refine, asked.index.threads if threads else _email_ids, offset, limit)
        weak_ids = ranker.weak_ids(found)
        results = []
        for hit, row, *_ in found:
            entry = asked.index.entry(hit)
            opening = meaning.opening(row) if meaning else ""
            snippet = make_snippet(entry, ranker.scoring.terms, opening)
            is_weak = hit.email_id in weak_ids
            results.append(_result(entry, hit.score, snippet, asked, is_weak=is_weak))
        return results

    def _meaning(self, asked: Interpretation, mode: str, warn: Warn) -> EmbeddedQuery | None:
        """None where words alone are to decide."""
        # A model has no feel for an order number or an address, and would only add near misses.
        is_literal = not asked.plain_words or all(map(is_identifier, asked.texts))
        if mode == "keyword" or not asked.terms or (mode == "hybrid" and is_literal):
            return None
        vectors = self._indexes.vectors()
        if vectors is None:
            if mode == "hybrid":
                return None
            raise WarehouseError(
                "No mail is embedded yet, so there is nothing to search by meaning. "
                "Run `gmail-warehouse sync` or `import` without --no-embed, or search in keyword mode."
            )
        try:
            encoder = self._encoder_for(vectors.manifest.model, vectors.manifest.fingerprint)
        except WarehouseError as error:
            if mode == "semantic":
                raise
            warn(f"Searching by words alone. {error}")
            return None
        is_name = len(asked.texts) <= _LONGEST_NAME and all(
            text.text[0].isupper() or not encoder.knows(text.text) for text in asked.texts
        )
        return EmbeddedQuery(vectors, encoder.encode_queries([asked.wording])[0], is_name)

    def _reranker_for(self, meaning: EmbeddedQuery) -> "Reranker | None":
        from destination_warehouse.inference.reranker import load_reranker, reranker_for

        name = reranker_for(meaning.vectors.manifest.model)
        if name and self._reranker is None:
            try:
                self._reranker = load_reranker(name)
            except WarehouseError as error:
                self._progress.warn(f"Searching without the reranker. {error}")
        return self._reranker if name else None

    def _encoder_for(self, model: str, fingerprint: str) -> "Encoder":
        if self._encoder is None or self._encoder.fingerprint != fingerprint:
            from destination_warehouse.inference.encoder import load_encoder

            self._encoder = load_encoder(model, for_queries=True)
        if self._encoder.fingerprint != fingerprint:
            raise WarehouseError(
                f"The model {model} has changed since the mail was embedded. "
                "Run `gmail-warehouse sync` or `import` to embed it again."
            )
        return self._encoder


def _check(limit: int, mode: str, offset: int) -> None:
    if mode not in MODES:
        raise QueryError(f"Unknown search mode {mode!r}. Use one of: {', '.join(MODES)}.")
    if limit < 0 or offset < 0:
        raise QueryError("The limit and the offset of a search cannot be negative.")


def _email_ids(hits: list[Hit]) -> list[int]:
    return [hit.email_id for hit in hits]


def _result(
    entry: Entry, score: float, snippet: Snippet, asked: Interpretation, *, is_weak: bool
) -> SearchResult:
    summary, mailboxes = entry.summary, asked.filter.mailboxes
    # The link opens the copy in a mailbox that the query named.
    mailbox = next(
        (each for each in (summary.mailbox, *summary.gmail_ids) if each in mailboxes), summary.mailbox
    )
    return SearchResult(
        message_id=summary.message_id,
        thread_id=summary.thread_id,
        subject=summary.subject,
        sender_email=summary.sender_email,
        sent_at=None if summary.sent_at is None else _EPOCH + timedelta(seconds=summary.sent_at),
        score=round(score, 4),
        snippet=snippet.text,
        url=gmail_url(mailbox, summary.gmail_ids[mailbox], summary.message_id),
        sender_name=summary.sender_name,
        mailboxes=tuple(sorted(summary.gmail_ids)),
        highlights=snippet.highlights,
        is_deleted=summary.is_deleted,
        category=summary.category,
        attachments=tuple(entry.content.filenames),
        attachment=snippet.attachment,
        is_weak=is_weak,
        sender_warning=asked.index.sender_warnings.get(summary.email_id),
    )
