"""A second model, which reads a query and a passage together and says how well the one answers the other."""

import os
from collections.abc import Sequence
from functools import partial

from tokenizers import Tokenizer

from destination_warehouse.core.machine import cores
from destination_warehouse.core.progress import Progress
from destination_warehouse.core.threads import map_on_threads
from destination_warehouse.inference.model_cache import (
    GRAPH_FILE,
    TOKENIZER_FILE,
    ModelUnavailable,
    discarding_if_damaged,
    ensure_export,
    export_folder,
    knows_only_english,
    read_card,
)
from destination_warehouse.inference.onnx_backend import open_session, run_alone

DEFAULT_RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"
_TASK = "Preparing the reranker (first use only)"
_EXPORTER = "destination_warehouse.inference.export_reranker"
_MOST_THREADS = 8


class Reranker:
    def __init__(self, graph: str, tokenizer: Tokenizer) -> None:
        self._session, self._tokenizer = open_session(graph), tokenizer

    def score(self, query: str, passages: Sequence[str]) -> list[float]:
        """From about -11 for a passage that has nothing to do with the query to 10 for its answer."""
        return map_on_threads(partial(self._score, query), passages, min(cores(), _MOST_THREADS))

    def _score(self, query: str, passage: str) -> float:
        [pair] = self._tokenizer.encode_batch_fast([(query, passage)])
        return float(run_alone(self._session, input_ids=pair.ids, token_type_ids=pair.type_ids)[0])


def reranker_for(embedding_model: str) -> str | None:
    """The default knows only English, and would undo what a multilingual model finds."""
    if chosen := os.environ.get("GMAIL_WAREHOUSE_RERANKER"):
        return None if chosen.lower() == "none" else chosen
    return DEFAULT_RERANKER if knows_only_english(embedding_model) else None


def prepare_reranker(embedding_model: str, progress: Progress) -> None:
    name = reranker_for(embedding_model)
    if name is None or read_card(export_folder(name)):
        return
    progress.update(_TASK, 0, 1)
    try:
        ensure_export(name, _EXPORTER)
    except ModelUnavailable as error:
        cause = error.cause or str(error).rstrip(".")
        progress.warn(
            f"Search will rank less well without the model {name}: {cause}. "
            "Set GMAIL_WAREHOUSE_RERANKER to a folder that holds it, or to none."
        )
    progress.update(_TASK, 1, 1)


def load_reranker(name: str) -> Reranker | None:
    """None unless it is prepared: a search does not wait for a download that it can do without."""
    if read_card(folder := export_folder(name)) is None:
        return None
    with discarding_if_damaged(folder):
        return Reranker(str(folder / GRAPH_FILE), Tokenizer.from_file(str(folder / TOKENIZER_FILE)))
