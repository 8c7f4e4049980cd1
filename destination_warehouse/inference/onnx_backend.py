"""Run an exported model on the CPU, without torch."""

from collections.abc import Sequence

import numpy as np
import onnxruntime
from tokenizers import Tokenizer

from destination_warehouse.core.machine import cores
from destination_warehouse.core.threads import map_on_threads


class OnnxBackend:
    """Runs one text at a time on each core.

    Activations are scaled to int8 per run, so in a batch a text's vector would depend on its neighbours.
    Alone it is the same however the work is split, there is no padding to compute, and no core waits
    for another.
    """

    def __init__(self, graph: str | bytes, tokenizer: Tokenizer, threads: int | None = None) -> None:
        self._session, self._tokenizer, self._threads = open_session(graph), tokenizer, threads or cores()

    def __call__(self, texts: Sequence[str], prompt: str) -> np.ndarray:
        return np.stack(map_on_threads(self._encode, [prompt + text for text in texts], self._threads))

    def _encode(self, text: str) -> np.ndarray:
        # The batch call, unlike the single one, lets go of the interpreter lock.
        return run_alone(self._session, input_ids=self._tokenizer.encode_batch_fast([text])[0].ids)


def open_session(graph: str | bytes) -> onnxruntime.InferenceSession:
    options = session_options()
    # The export has done this already, and a search cannot wait for it.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])


def run_alone(session: onnxruntime.InferenceSession, **inputs: Sequence[int]) -> np.ndarray:
    return session.run(None, {name: np.array([row], np.int64) for name, row in inputs.items()})[0][0]


def session_options() -> onnxruntime.SessionOptions:
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    return options
