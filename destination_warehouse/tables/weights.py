"""What a copy costs in memory, by which batches and pages are cut. Its size alone does not tell."""

# Forty bytes of a header become eight strings, in Python, in Arrow and in DuckDB.
BYTES_PER_PARTICIPANT = 1000
# Ordinary mail has as many in its trace headers, and is bounded by its number.
_FREE_ADDRESSES = 100
# Up to here a record is mostly markup and headers. Beyond it is text, which the index holds several times.
_ORDINARY_BYTES = 256 * 2**10


def weight_of(record: bytes) -> int:
    """Base64 has no `@`, so those of a record are in its headers."""
    people = BYTES_PER_PARTICIPANT * max(record.count(b"@") - _FREE_ADDRESSES, 0)
    return len(record) + max(len(record) - _ORDINARY_BYTES, 0) + people
