"""Turn text into vectors, on whichever of a GPU, int8 ONNX or plain torch suits this machine and model."""

import os
import platform
import shutil
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from destination_warehouse.enrich.model_cache import (
    DEFAULT_MODEL,
    GRAPH_FILE,
    TOKENIZER_FILE,
    ModelCard,
    ModelUnavailable,
    ensure_export,
)

__all__ = ["DEFAULT_MODEL", "Encoder", "ModelUnavailable", "load_encoder"]

# Takes texts and the prompt to put before each; gives one unit row a text.
Backend = Callable[[Sequence[str], str], np.ndarray]


@dataclass(frozen=True)
class Encoder:
    card: ModelCard
    device: str  # "int8", or torch's name for where the original runs
    backend: Backend
    tokenizer: Tokenizer | None

    @property
    def fingerprint(self) -> str:
        return self.card.fingerprint

    @property
    def dimensions(self) -> int:
        return self.card.dimensions

    def encode_passages(self, texts: Sequence[str]) -> np.ndarray:
        return self._encode(texts, self.card.passage_prompt)

    def encode_queries(self, texts: Sequence[str]) -> np.ndarray:
        return self._encode(texts, self.card.query_prompt)

    def fits(self, text: str) -> bool:
        """Whether the model would read all of this passage."""
        if self.tokenizer is None:
            return True
        return not self.tokenizer.encode_batch_fast([self.card.passage_prompt + text])[0].overflowing

    def _encode(self, texts: Sequence[str], prompt: str) -> np.ndarray:
        if len(texts) == 0:
            return np.empty((0, self.dimensions), np.float32)
        return self.backend(texts, prompt)


def load_encoder(model_name: str = DEFAULT_MODEL, *, for_queries: bool = False) -> Encoder:
    """Load a model by name or folder. One for queries stays on the CPU, where it starts far sooner."""
    folder, card = ensure_export(model_name)
    tokenizer = load_tokenizer(folder, card)
    device = "cpu" if for_queries else _best_device()
    if device == "cpu" and card.int8_cosine is not None and tokenizer:
        from destination_warehouse.enrich.int8_backend import Int8Backend

        return Encoder(card, "int8", Int8Backend(str(folder / GRAPH_FILE), tokenizer), tokenizer)

    from destination_warehouse.enrich.torch_backend import load_torch_backend

    return Encoder(card, device, load_torch_backend(model_name, card, device, tokenizer), tokenizer)


def load_tokenizer(folder: Path, card: ModelCard) -> Tokenizer | None:
    return Tokenizer.from_file(str(folder / TOKENIZER_FILE)) if card.token_window else None


def _best_device() -> str:
    if chosen := os.environ.get("GMAIL_WAREHOUSE_DEVICE"):
        return chosen
    # Asking torch takes seconds, so ask only where a GPU's driver shows.
    has_driver = shutil.which("nvidia-smi") or Path("/dev/nvidiactl").exists() or Path("/dev/kfd").exists()
    if not has_driver and (sys.platform, platform.machine()) != ("darwin", "arm64"):
        return "cpu"
    from sentence_transformers.util import get_device_name

    return get_device_name()
