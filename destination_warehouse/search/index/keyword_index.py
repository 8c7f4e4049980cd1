"""Reading the keyword index: a tantivy folder with one document per message, and one that dates the rest."""

from collections.abc import Iterable
from functools import cached_property
from itertools import chain, pairwise
from pathlib import Path
from typing import NamedTuple

import orjson
from tantivy import DocAddress, Document, Index, Occur, Query

from destination_warehouse.core.text import counted
from destination_warehouse.search.index.analysis import ANALYZERS
from destination_warehouse.search.index.documents import SCHEMA, Entry, from_document, to_document
from destination_warehouse.search.index.seals import file_stamp

CHECKPOINT_TAG = "checkpoint"
# A term set walks every segment's dictionary. Up to this many, looking each id up is several times quicker.
_MOST_LOOKED_UP = 2000
# As far as LZ4 looks back. Within a block, what a reply quotes is stored once.
_STORED_BLOCK_BYTES = 64 * 2**10
_MOST_REMEMBERED = 32


class Checkpoint(NamedTuple):
    """How far the index has read. It is a document, so it is committed together with the mail it covers."""

    warehouse_id: str
    revision: int
    # Mailbox, id and name. Messages carry only the id, so renaming a label touches none of them.
    labels: list[list[str]]
    missing_copies: int  # that an unfinished rebuild has yet to put back into the tables
    # The email ids that have each. They depend on other mail, so here they change without their messages.
    sender_warnings: dict[str, list[int]]
    warnings_revision: int
    warnings_time: float

    def to_document(self) -> Document:
        document = Document()
        document.add_text("tags", CHECKPOINT_TAG)
        document.add_bytes("stored", orjson.dumps(self._asdict()))
        return document


class Hit(NamedTuple):
    email_id: int
    score: float
    sent_at: int
    address: DocAddress

    def scored(self, score: float) -> "Hit":
        return Hit(self.email_id, score, self.sent_at, self.address)


def tagged(*tags: str) -> Query:
    if len(tags) == 1:
        return Query.term_query(SCHEMA, "tags", tags[0], "basic")
    return Query.term_set_query(SCHEMA, "tags", tags)


def with_ids(email_ids: Iterable[int]) -> Query:
    wanted = list(email_ids)
    if not 0 < len(wanted) <= _MOST_LOOKED_UP:
        return Query.term_set_query(SCHEMA, "email_id", wanted)
    each = [(Occur.Should, Query.term_query(SCHEMA, "email_id", one, "basic")) for one in wanted]
    return Query.const_score_query(Query.boolean_query(each), 1.0)


def create_folder(folder: Path) -> None:
    """Tantivy's Python binding takes an index's settings only from its file."""
    Index(SCHEMA, str(folder))
    listing = orjson.loads((folder / "meta.json").read_bytes())
    listing["index_settings"]["docstore_blocksize"] = _STORED_BLOCK_BYTES
    (folder / "meta.json").write_bytes(orjson.dumps(listing))


def open_folder(folder: Path | None) -> Index:
    """With no folder, an empty index in memory."""
    index = Index(SCHEMA, str(folder) if folder else None)
    index.config_reader("manual")
    for name, analyzer in ANALYZERS.items():
        index.register_tokenizer(name, analyzer)
    return index


class KeywordIndex:
    """The index as of one commit."""

    def __init__(self, folder: Path, index: Index | None = None) -> None:
        self.folder = folder
        self._stamp = file_stamp(folder / "meta.json")
        self.index = index or open_folder(folder)
        self._searcher = self.index.searcher()
        self._thread_counts: dict[str, int] = {}
        [(_, address)] = self._searcher.search(tagged(CHECKPOINT_TAG), 1, count=False).hits
        self.checkpoint = Checkpoint(**orjson.loads(self._searcher.doc(address)["stored"][0]))

    @classmethod
    def open(cls, folder: Path | None) -> "KeywordIndex | None":
        """None if the index is missing, unfinished or damaged."""
        try:
            return cls(folder) if folder and Index.exists(str(folder)) else None
        except (OSError, ValueError):
            return None

    def in_memory(self, entries: Iterable[Entry]) -> "KeywordIndex":
        """An index of these entries alone, in which a query may name this one's labels and mailboxes."""
        names = self.checkpoint.to_document()
        for kind in ("mailbox:", "label:", "category:"):
            for value in self.tag_values(kind):
                names.add_text("tags", kind + value)
        index = open_folder(None)
        with index.writer(num_threads=1) as writer:
            for document in chain([names], map(to_document, entries)):
                writer.add_document(document)
        index.reload()
        return KeywordIndex(self.folder, index)

    def shortfall(self) -> str | None:
        """Why the index lacks mail that the warehouse holds, if it does."""
        if not self.checkpoint.missing_copies:
            return None
        missing = counted(self.checkpoint.missing_copies, "copy", "copies")
        return (
            f"A rebuild is unfinished, so some mail cannot be found ({missing}). "
            "If none is running, run `gmail-warehouse rebuild` to finish it."
        )

    def is_latest(self, folder: Path | None) -> bool:
        return folder == self.folder and file_stamp(self.folder / "meta.json") == self._stamp

    def __len__(self) -> int:
        return self._searcher.num_docs - 1

    @cached_property
    def mailboxes(self) -> list[str]:
        return self.tag_values("mailbox:")

    @cached_property
    def sender_warnings(self) -> dict[int, str]:
        return {each: warning for warning, ids in self.checkpoint.sender_warnings.items() for each in ids}

    def tag_values(self, prefix: str) -> list[str]:
        return sorted(tag[len(prefix) :] for tag, _ in self._searcher.terms_with_prefix("tags", prefix))

    def tag_counts(self, prefix: str, among: Query | None = None, limit: int | None = None) -> dict[str, int]:
        """How many messages have each value, the commonest first."""
        counts = self._searcher.terms_with_prefix("tags", prefix, among, limit)
        return {tag[len(prefix) :]: count for tag, count in counts if count}

    @cached_property
    def languages(self) -> dict[str, int]:
        return self.tag_counts("language:")

    def words_starting(self, start: str, limit: int) -> list[str]:
        """The commonest first."""
        return [word for word, _ in self._searcher.terms_with_prefix("all", start, limit=limit)]

    def has(self, query: Query) -> bool:
        return bool(self._searcher.search(Query.const_score_query(query, 0.0), 1, count=False).hits)

    def frequency(self, field: str, term: str) -> int:
        return self._searcher.doc_freq(field, term)

    def count(self, query: Query) -> int:
        return int(self._searcher.search(query, 1).count)  # type: ignore[attr-defined]

    def best(self, query: Query, limit: int) -> list[Hit]:
        return self._hits(self._searcher.search(query, self._at_most(limit), count=False).hits)

    def best_and_latest(self, query: Query, limit: int) -> list[Hit]:
        """Of a thousand equal receipts, the latest. Tantivy weights by a logarithm: about 0.1% a year."""
        found = self._searcher.search(query, self._at_most(limit), count=False, weight_by_field="recency")
        return self._hits(found.hits)

    def newest(self, query: Query, limit: int) -> list[Hit]:
        found = self._searcher.search(query, self._at_most(limit), count=False, order_by_field="sent_at")
        return self._hits([(0.0, address) for _, address in found.hits])

    def email_ids(self, query: Query, limit: int) -> list[int]:
        """In no particular order."""
        return self._values("email_id", query, limit)

    def count_threads(self, query: Query) -> int:
        """Remembered, since it takes a pass over the matches, and each page of them asks again."""
        if (count := self._thread_counts.get(key := repr(query))) is None:
            if len(self._thread_counts) >= _MOST_REMEMBERED:
                self._thread_counts.clear()
            count = self._thread_counts[key] = len(set(self._values("thread", query, self.count(query))))
        return count

    def threads(self, hits: list[Hit]) -> list[int]:
        found = self._searcher.fast_field_values("thread", [hit.address for hit in hits])
        return [int(thread or 0) for thread in found]

    def count_between(self, query: Query, times: list[int]) -> list[int]:
        """How many matches were sent from each of these times until the next."""
        ranges = [{"from": start, "to": end} for start, end in pairwise(times)]
        found = self._searcher.aggregate(query, {"sent": {"range": {"field": "sent_at", "ranges": ranges}}})
        counts = {bucket.get("from"): bucket["doc_count"] for bucket in found["sent"]["buckets"]}
        return [counts.get(start, 0) for start in times[:-1]]

    def entry(self, hit: Hit) -> Entry:
        return from_document(self._searcher.doc(hit.address))

    def _values(self, field: str, query: Query, limit: int) -> list[int]:
        found = self._searcher.search(query, self._at_most(limit), count=False, order_by_field=field)
        return [value for value, _ in found.hits]

    def _at_most(self, limit: int) -> int:
        # Tantivy sets aside room for `limit` hits, and refuses 0.
        return max(1, min(limit, len(self)))

    def _hits(self, found: list[tuple[float, DocAddress]]) -> list[Hit]:
        addresses = [address for _, address in found]
        email_ids = self._searcher.fast_field_values("email_id", addresses)
        dates = self._searcher.fast_field_values("sent_at", addresses)
        return [
            Hit(int(email_id or 0), score, int(date or 0), address)
            for email_id, date, (score, address) in zip(email_ids, dates, found, strict=True)
        ]
