"""Everything that one transaction will commit."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from destination_warehouse.landing.copy_files import CopyFile
from destination_warehouse.landing.copy_state import CopyKey, CopyState
from destination_warehouse.landing.listings import Inventory, Roster
from destination_warehouse.landing.other_records import OtherRecord
from destination_warehouse.landing.removal.left_out import LeftOut
from destination_warehouse.landing.sync_states import merge_state
from destination_warehouse.store.sql import ROW_GROUP_SIZE
from destination_warehouse.tables.parsing.readings import Readings

# Whole row groups go straight to the file. A remainder is written to the log, and compressed twice more.
MOST_COPIES = 2 * ROW_GROUP_SIZE
MOST_BYTES = 64 * 2**20
_MOST_ROWS = 4 * MOST_COPIES


@dataclass(slots=True)
class Batch:
    claims: dict[CopyKey, CopyState] = field(default_factory=dict)
    readings: Readings = field(default_factory=Readings)
    inventories: list[Inventory] = field(default_factory=list)
    rosters: list[Roster] = field(default_factory=list)
    other_records: list[OtherRecord] = field(default_factory=list)
    files: list[CopyFile] = field(default_factory=list)
    left_out: list[LeftOut] = field(default_factory=list)  # by the source
    states: dict[str, dict[str, Any]] = field(default_factory=dict)
    acknowledgements: list[dict[str, Any]] = field(default_factory=list)  # protocol messages
    size: int = 0

    @property
    def rows(self) -> int:
        held = self.claims, self.inventories, self.rosters, self.other_records, self.files, self.left_out
        return sum(len(each) for each in held)

    @property
    def is_full(self) -> bool:
        rows = self.rows + len(self.acknowledgements)
        return len(self.readings.keys) >= MOST_COPIES or self.size >= MOST_BYTES or rows >= _MOST_ROWS

    def add_claim(self, claim: CopyState) -> bool:
        """Says whether the claim's record is now the one to store."""
        held = self.claims.setdefault(claim.key, claim)
        return claim.record_hash is not None if held is claim else held.merge(claim)

    def add_state(self, stream: str, state: dict[str, Any]) -> None:
        self.states[stream] = merge_state(self.states.get(stream), state)


def in_steps(row_ids: Sequence[int]) -> Iterator[Sequence[int]]:
    for start in range(0, len(row_ids), MOST_COPIES):
        yield row_ids[start : start + MOST_COPIES]
