import shutil
import subprocess
import sys

import pytest

from destination_warehouse import Warehouse
from destination_warehouse.inference.model_cache import DEFAULT_MODEL, GRAPH_FILE, export_folder
from destination_warehouse.inference.reranker import DEFAULT_RERANKER, Reranker, reranker_for
from integration_tests.warehouses import load_records, mail

OPEN_QUERY = "who was stuck on the road waiting for repairs"


@pytest.fixture
def cache_without_reranker(embedded, tmp_path, monkeypatch):
    """Gives the folder of the reranker in the usual cache."""
    encoder, reranker = export_folder(DEFAULT_MODEL), export_folder(DEFAULT_RERANKER)
    monkeypatch.setenv("GMAIL_WAREHOUSE_CACHE", str(tmp_path / "cache"))
    shutil.copytree(encoder, export_folder(DEFAULT_MODEL))
    return reranker


def test_it_favours_the_passage_that_answers_the_query(embedded, monkeypatch):
    reranked = embedded.search_emails(OPEN_QUERY, 2)
    monkeypatch.setenv("GMAIL_WAREHOUSE_RERANKER", "none")
    plain = embedded.search_emails(OPEN_QUERY, 2)

    assert reranked[0].subject == plain[0].subject == "Running late"
    assert reranked[0].score - reranked[1].score > plain[0].score - plain[1].score + 0.1


def test_a_thread_that_outlives_the_main_one_can_search(embedded):
    script = f"""
import sys, threading
from destination_warehouse import Warehouse

def serve():
    threading.main_thread().join()
    print(Warehouse(sys.argv[1]).search_emails({OPEN_QUERY!r})[0].subject)

threading.Thread(target=serve).start()
"""
    run = subprocess.run([sys.executable, "-c", script, embedded.path], capture_output=True, text=True)
    assert (run.stdout, run.stderr) == ("Running late\n", "")


@pytest.mark.parametrize("query", ["spring budget", "mechanic", "Kowalczyk", "from:maria"])
def test_it_is_not_asked_where_words_settle_the_order(embedded, monkeypatch, query):
    monkeypatch.delattr(Reranker, "score")
    assert embedded.search_emails(query)


def test_a_word_that_names_the_sender_counts(tmp_path):
    records = [
        mail("by", "Roof", "The tiles are loose.", sender="Ida Marsh <ida@acme.example>"),
        mail("about", "Roof", "The tiles are loose, Ida."),
        # Nearness is measured from that of mail in general.
        *(mail(f"o{day}", "Order", f"Parcel {day} has shipped.") for day in range(6)),
    ]
    warehouse = load_records(tmp_path / "mail.duckdb", records, embed=True)
    assert warehouse.search_emails("Ida's worry about the roof")[0].sender_name == "Ida Marsh"


def test_where_it_cannot_be_had_mail_is_embedded_and_found(
    cache_without_reranker, tmp_path, monkeypatch, caplog
):
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")

    warehouse = load_records(
        tmp_path / "mail.duckdb", [mail("car", "Late", "My car broke down."), mail("b")], embed=True
    )

    assert "rank less well" in caplog.text and "HF_HUB_OFFLINE" in caplog.text
    assert warehouse.search_emails("automobile engine trouble")[0].subject == "Late"


def test_a_damaged_one_is_passed_over(embedded, cache_without_reranker, caplog):
    folder = shutil.copytree(cache_without_reranker, export_folder(DEFAULT_RERANKER))
    (folder / GRAPH_FILE).write_bytes(b"half a file")

    assert Warehouse(embedded.path).search_emails(OPEN_QUERY)[0].subject == "Running late"
    assert "without the reranker" in caplog.text


def test_the_english_one_does_not_follow_a_multilingual_model():
    assert reranker_for("sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2") is None
