"""What our own programs do to their interpreter so as to be quick and small. The library does none of it."""

import atexit
import gc
import os
import sys

from destination_warehouse.core.machine import keep_little_free_memory

# At the default of 700, the collector walks all that is imported so far, several times during the imports.
# Untuned here and in the source, an import of 100 messages takes 1.24 times as long, and a search 1.1.
_OBJECTS_BETWEEN_COLLECTIONS = 100_000
_PROBING_PACKAGES = ("destination_warehouse", "duckdb", "pyarrow")
# DuckDB asks again for each bound value. So many refusals take about half of the import's time.
_MOST_REFUSALS = 15_000


def tune_program() -> None:
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    # Spares a last walk over everything. Files and connections are closed by their blocks, not by it.
    atexit.register(gc.freeze)
    # Pydantic would read every installed package's metadata for plugins, and show them our configs.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
    keep_little_free_memory()
    sys.meta_path.insert(0, _PandasOnDemand())


class _PandasOnDemand:
    """DuckDB and pyarrow import pandas only to see whether a value is one of its own, and work without it.

    With it, an idle sync takes 1.3 times as long (`python -m benchmarks.entrypoints`). Any other library
    that asks for pandas gets it.
    """

    def __init__(self) -> None:
        self._refusals = 0

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        if name == "pandas" and self._refusals < _MOST_REFUSALS and _importing_package() in _PROBING_PACKAGES:
            self._refusals += 1
            raise ModuleNotFoundError("pandas is not loaded for a check of a value's type", name=name)


def _importing_package() -> str:
    """Native code has no frame, so its import counts as its caller's."""
    frame = sys._getframe(2)
    while frame.f_back and frame.f_code.co_filename.startswith("<frozen importlib"):
        frame = frame.f_back
    return str(frame.f_globals.get("__name__")).partition(".")[0]
