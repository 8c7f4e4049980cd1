"""The per-user cache of exported models: one folder a model, which appears whole or not at all."""

import hashlib
import json
import os
import re
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal

import platformdirs

from destination_warehouse.core.errors import WarehouseError

DEFAULT_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
# Raise this when an export would come out differently, so that old ones are passed over.
EXPORT_FORMAT = 4

_EXPORTER = "destination_warehouse.inference.export"
# Families that were trained on English alone.
_ENGLISH_MODELS = re.compile(r"all-minilm|all-mpnet|multi-qa-|-en-v1|e5-(small|base|large)-v2")

CARD_FILE = "card.json"
GRAPH_FILE = "model.onnx"
TOKENIZER_FILE = "tokenizer.json"

Runtime = Literal["int8", "float32", "torch"]


class ModelUnavailable(WarehouseError):
    """The embedding model could not be loaded. Mail and keyword search do not need it."""

    cause = ""  # as a clause, where the model itself was not to be had


@dataclass(frozen=True)
class ModelCard:
    """What is known of a model without loading it."""

    fingerprint: str  # of the original weights and prompts, so the same on every device
    dimensions: int
    token_window: int | None  # None where the model has no tokenizer that runs without torch
    query_prompt: str
    passage_prompt: str
    runtime: Runtime  # how it runs on a CPU; the first two are ONNX
    cosine: float  # of that to the original

    def save(self, folder: Path) -> None:
        (folder / CARD_FILE).write_text(json.dumps(asdict(self)), encoding="utf-8")


def cache_root() -> Path:
    configured = os.environ.get("GMAIL_WAREHOUSE_CACHE")
    return Path(configured or platformdirs.user_cache_dir("gmail-warehouse", appauthor=False)) / "models"


def knows_only_english(model_name: str) -> bool:
    return bool(_ENGLISH_MODELS.search(model_name.lower()))


def local_folder(model_name: str) -> Path | None:
    folder = Path(model_name).expanduser()
    return folder.resolve() if folder.is_dir() else None


def export_folder(model_name: str) -> Path:
    identity: list[object] = [EXPORT_FORMAT, model_name]
    if folder := local_folder(model_name):
        # A folder can be trained further in place, which makes it another model.
        files = sorted(
            path for pattern in ("*", "[0-9]_*/*") for path in folder.glob(pattern) if path.is_file()
        )
        stamps = [(path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in files]
        identity = [EXPORT_FORMAT, str(folder), stamps]
    digest = hashlib.sha256(json.dumps(identity).encode()).hexdigest()[:16]
    readable = re.sub(r"[^\w.-]", "-", (folder or Path(model_name)).name)[:60]
    return cache_root() / f"{readable}-{digest}"


def read_card(folder: Path) -> ModelCard | None:
    try:
        return ModelCard(**json.loads((folder / CARD_FILE).read_text(encoding="utf-8")))
    except (OSError, ValueError):
        return None


def ensure_export(model_name: str, exporter: str = _EXPORTER) -> tuple[Path, ModelCard]:
    """The model's folder in the cache, exported now if this is its first use."""
    folder = export_folder(model_name)
    card = read_card(folder)
    if card is None:
        try:
            card = _export_once(model_name, folder, exporter)
        except OSError as error:
            raise ModelUnavailable(
                f"Cannot write the model cache {cache_root()} ({error.strerror}). "
                "Set GMAIL_WAREHOUSE_CACHE to a folder with room that you can write to."
            ) from error
    return folder, card


def _export_once(model_name: str, folder: Path, exporter: str) -> ModelCard:
    import subprocess
    import tempfile

    from filelock import FileLock

    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{folder}.lock"):
        if card := read_card(folder):
            return card
        for leftover in folder.parent.glob(f"{folder.name}*/"):
            shutil.rmtree(leftover, ignore_errors=True)
        with tempfile.TemporaryDirectory(prefix=f"{folder.name}.", dir=folder.parent) as scratch:
            draft = Path(scratch) / "export"
            draft.mkdir()
            # In a process of its own, which takes torch and its gigabyte of memory with it when it ends.
            command = [sys.executable, "-m", exporter, model_name, str(draft)]
            result = subprocess.run(
                command, stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8", errors="replace"
            )
            card = read_card(draft)
            if card is None:
                last_words = result.stderr.strip().splitlines() or [f"exit status {result.returncode}"]
                raise unavailable(model_name, last_words[-1])
            draft.rename(folder)
            return card


@contextmanager
def discarding_if_damaged(folder: Path) -> Iterator[None]:
    """For loading a model's files, which cache cleaners and power cuts can leave incomplete."""
    try:
        yield
    except (ModelUnavailable, ImportError, MemoryError):
        raise
    # The tokenizers library raises nothing narrower.
    except Exception as error:
        shutil.rmtree(folder, ignore_errors=True)
        raise ModelUnavailable(
            f"The cached model in {folder} was damaged, and has been removed. Run this again."
        ) from error


def unavailable(model_name: str, cause: str) -> ModelUnavailable:
    error = ModelUnavailable(
        f"Cannot load the embedding model {model_name}: {cause.rstrip('.')}. "
        "Your mail is stored and keyword search works. To finish embedding, run the sync or import again "
        "with a connection to huggingface.co, or set embedding_model to a folder that holds the model."
    )
    error.cause = cause.rstrip(".")
    return error
