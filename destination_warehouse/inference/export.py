"""Export a model into the cache: `python -m destination_warehouse.inference.export MODEL FOLDER`.

It is kept in the quickest form that agrees with the original: int8 ONNX, else float ONNX, else as it is.
"""

import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from tokenizers import Tokenizer

from destination_warehouse.inference.graphs import optimize, quantize, trace
from destination_warehouse.inference.model_cache import GRAPH_FILE, TOKENIZER_FILE, ModelCard, Runtime
from destination_warehouse.inference.onnx_backend import OnnxBackend
from destination_warehouse.inference.original import CannotLoad, fingerprint_of, load_original, prompts_of
from destination_warehouse.inference.probes import LEAST_COSINE, PROBES, mean_cosine

if TYPE_CHECKING:
    import numpy as np
    from sentence_transformers import SentenceTransformer


def export(model_name: str, folder: Path) -> None:
    model = load_original(model_name)
    prompts = prompts_of(model, model_name)
    fingerprint = fingerprint_of(model, prompts)
    expected = model.encode(PROBES, prompt=prompts[1], normalize_embeddings=True)
    tokenizer = _standalone_tokenizer(model)
    runtime: Runtime = "torch"
    cosine = 1.0
    if tokenizer:
        tokenizer.save(str(folder / TOKENIZER_FILE))
        # Tracing an architecture that ONNX cannot express fails in any number of ways.
        with suppress(Exception):
            runtime, cosine = _export_graph(model, tokenizer, prompts[1], expected, folder)
    if runtime == "torch":
        (folder / GRAPH_FILE).unlink(missing_ok=True)
    token_window = model.max_seq_length if tokenizer else None
    ModelCard(fingerprint, expected.shape[1], token_window, *prompts, runtime, cosine).save(folder)


def _standalone_tokenizer(model: "SentenceTransformer") -> Tokenizer | None:
    backend = getattr(model.tokenizer, "backend_tokenizer", None)
    if backend is None:
        return None
    tokenizer = Tokenizer.from_str(backend.to_str())
    tokenizer.no_padding()
    tokenizer.enable_truncation(model.max_seq_length)
    return tokenizer


def _export_graph(
    model: "SentenceTransformer", tokenizer: Tokenizer, prompt: str, expected: "np.ndarray", folder: Path
) -> tuple[Runtime, float]:
    from destination_warehouse.inference.smoothing import smooth

    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        graphs: dict[Runtime, Path] = {
            "int8": Path(scratch, "int8.onnx"),
            "float32": Path(scratch, "float.onnx"),
        }
        smooth(model, lambda: model.encode(PROBES, prompt=prompt, batch_size=1))
        _trace(model, tokenizer.encode(prompt + PROBES[0]).ids, graphs["float32"])
        quantize(graphs["float32"], graphs["int8"])
        for runtime, graph in graphs.items():
            optimize(graph, folder / GRAPH_FILE)
            cosine = mean_cosine(OnnxBackend(str(folder / GRAPH_FILE), tokenizer)(PROBES, prompt), expected)
            if cosine >= LEAST_COSINE:
                return runtime, cosine
    return "torch", 1.0


def _trace(model: "SentenceTransformer", token_ids: list[int], target: Path) -> None:
    import torch

    class OneText(torch.nn.Module):
        """From token ids to a unit vector, pooling included. One text needs no attention mask."""

        def __init__(self) -> None:
            super().__init__()
            self.model = model

        def forward(self, input_ids: torch.Tensor) -> torch.Tensor:
            return torch.nn.functional.normalize(self.model({"input_ids": input_ids})["sentence_embedding"])

    model[0].auto_model.set_attn_implementation("eager")
    trace(OneText(), {"input_ids": token_ids}, target)


def run_as_program(exporter: Callable[[str, Path], None]) -> None:
    try:
        exporter(sys.argv[1], Path(sys.argv[2]))
    except CannotLoad as cause:
        sys.exit(str(cause))


if __name__ == "__main__":
    run_as_program(export)
