"""Writes Parquet drafts, and finds an order in which they can replace the live files."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from destination_warehouse.export.parquet.layout import draft_name
from destination_warehouse.store.remote.folders import Folder

OWNER_KEY = b"gmail_warehouse"

_ROW_GROUP_BYTES = 32 << 20
_REREAD_ROWS = 1024


@dataclass(frozen=True)
class Swap:
    draft: str
    name: str


def write_draft(folder: Folder, draft: str, schema: pa.Schema, batches: Iterable[pa.RecordBatch]) -> int:
    """Returns the file's size."""
    with folder.create(draft) as file:
        with pq.ParquetWriter(file, schema, compression="zstd") as writer:
            for group in _row_groups(batches):
                writer.write_table(pa.Table.from_batches(group))
        return file.tell()


def owner_of(folder: Folder, name: str) -> str | None:
    """The warehouse that wrote a file, if any did."""
    with folder.open(name) as file:
        try:
            return (pq.read_schema(file).metadata or {}).get(OWNER_KEY, b"").decode() or None
        except pa.ArrowInvalid:
            return None


def order_swaps(folder: Folder, key: tuple[str, ...], names: list[str], live: set[str]) -> list[Swap]:
    """Puts every loss of a row before every gain, so that one that changes month is never in two files.

    Only one file can lose and gain in a single step. Any other such file is replaced twice.
    """
    if len(names) < 2 or live.isdisjoint(names):
        return [Swap(draft_name(name), name) for name in names]
    losses: list[Swap] = []
    pivot: list[Swap] = []
    gains: list[Swap] = []
    for name in names:
        swap = Swap(draft_name(name), name)
        if name not in live:
            gains.append(swap)
            continue
        old, new = _read_keys(folder, name, key), _read_keys(folder, swap.draft, key)
        if _all_in(old, new):
            gains.append(swap)
        elif _all_in(new, old):
            losses.append(swap)
        elif not pivot:
            pivot.append(swap)
        else:
            losses.append(_without_gains(folder, swap, key, old))
            gains.append(swap)
    return losses + pivot + gains


def _row_groups(batches: Iterable[pa.RecordBatch]) -> Iterator[list[pa.RecordBatch]]:
    group, size = [], 0
    for batch in batches:
        group.append(batch)
        size += batch.nbytes
        if size >= _ROW_GROUP_BYTES:
            yield group
            group, size = [], 0
    if group:
        yield group


def _keys(rows: pa.Table | pa.RecordBatch, key: tuple[str, ...]) -> pa.Array:
    parts = [rows[column].cast(pa.string()) for column in key]
    return pc.binary_join_element_wise(*parts, "\x1f", null_handling="replace")


def _read_keys(folder: Folder, name: str, key: tuple[str, ...]) -> pa.Array:
    with folder.open(name) as file:
        try:
            return _keys(pq.ParquetFile(file).read(columns=key), key)
        except (pa.ArrowInvalid, KeyError):
            # Damaged, or from before the table had this key.
            return pa.array([], pa.string())


def _all_in(keys: pa.Array, others: pa.Array) -> bool:
    return bool(pc.all(pc.is_in(keys, value_set=others), min_count=0).as_py())


def _without_gains(folder: Folder, swap: Swap, key: tuple[str, ...], old_keys: pa.Array) -> Swap:
    interim = Swap(draft_name(swap.name, "interim"), swap.name)
    with folder.open(swap.draft) as file:
        draft = pq.ParquetFile(file)
        kept = (
            batch.filter(pc.is_in(_keys(batch, key), value_set=old_keys))
            for batch in draft.iter_batches(_REREAD_ROWS)
        )
        write_draft(folder, interim.draft, draft.schema_arrow, kept)
    return interim
