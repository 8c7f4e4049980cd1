"""Run an exported model on the CPU. Imports nothing of ours, so that it can be sent to a cluster by value."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnxruntime
from tokenizers import Tokenizer


class Int8Backend:
    """Runs one text at a time on each core.

    Activations are scaled to int8 per run, so in a batch a text's vector would depend on its neighbours.
    Alone it is the same however the work is split, and there is no padding to compute.
    """

    def __init__(self, graph: str | bytes, tokenizer: Tokenizer, threads: int | None = None) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        # Without VNNI, x86 overflows on full-range int8 weights; this picks an exact kernel there.
        options.add_session_config_entry("session.x64quantprecision", "1")
        self._session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
        self._tokenizer = tokenizer
        self._threads = threads or usable_cores()

    def __call__(self, texts: Sequence[str], prompt: str) -> np.ndarray:
        prompted = [prompt + text for text in texts]
        if self._threads == 1 or len(texts) == 1:
            return np.stack([self._encode(text) for text in prompted])
        with ThreadPoolExecutor(self._threads) as pool:
            return np.stack(list(pool.map(self._encode, prompted)))

    def _encode(self, text: str) -> np.ndarray:
        # The batch call, unlike the single one, lets go of the interpreter lock.
        token_ids = self._tokenizer.encode_batch_fast([text])[0].ids
        return self._session.run(None, {"input_ids": np.array([token_ids], np.int64)})[0][0]


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
