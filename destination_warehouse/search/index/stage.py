"""The two indexes that search is served from."""

from typing import Literal

from duckdb import DuckDBPyConnection

from destination_warehouse.store.revisions import renew_warehouse_id
from destination_warehouse.store.stage import Run, Stage


class _Index(Stage):
    name: Literal["keywords", "vectors"]
    keeps_pace = True

    def forget(self, run: Run) -> None:
        from destination_warehouse.search.index.folders import IndexHome
        from destination_warehouse.search.index.scrubbing import scrub

        self.catch_up(run)
        scrub(run.db, IndexHome(run.db.path, self.name))

    def outdate(self, con: DuckDBPyConnection) -> None:
        renew_warehouse_id(con)

    def rebuild(self, con: DuckDBPyConnection) -> None:
        self.outdate(con)


class KeywordIndexing(_Index):
    name = "keywords"
    version = 1
    reads = (
        "_store.messages",
        "_store.message_participants",
        "_store.copy_facts",
        "_store.copy_bodies",
        "_store.categories",
        "_store.attachment_texts",
    )

    def catch_up(self, run: Run) -> None:
        from destination_warehouse.search.index.keyword_writer import update_keyword_index

        update_keyword_index(run.db, run.progress, is_interim=run.is_interim, done_reading=run.done_reading)


class VectorIndexing(_Index):
    name = "vectors"
    version = 1
    reads = ("_store.chunks", "_store.vectors")

    def catch_up(self, run: Run) -> None:
        from destination_warehouse.search.index.vectors.vector_writer import update_vector_index

        update_vector_index(run.db, run.progress)
