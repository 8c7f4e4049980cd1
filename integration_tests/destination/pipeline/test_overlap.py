"""A batch is indexed while the next is committed."""

import time

from destination_warehouse import Warehouse
from destination_warehouse.pipeline import batch
from destination_warehouse.search.index import keyword_writer, stage
from integration_tests.warehouses import load_records, mail


def test_a_slow_indexer_still_reads_each_batch_before_the_next_is_committed(path, monkeypatch):
    pages, read_page, catch_up = [], keyword_writer._read_page, stage.KeywordIndexing.catch_up
    monkeypatch.setattr(batch, "MOST_COPIES", 2)
    monkeypatch.setattr(
        keyword_writer, "_read_page", lambda *given: pages.append(given[-1].messages) or read_page(*given)
    )
    monkeypatch.setattr(stage.KeywordIndexing, "catch_up", lambda *given: time.sleep(0.2) or catch_up(*given))

    load_records(path, [mail(f"m{number}", f"Walrus number {number}") for number in range(6)])
    assert pages == [2, 2, 2]
    assert len(Warehouse(path).search_emails("walrus", mode="keyword")) == 6
