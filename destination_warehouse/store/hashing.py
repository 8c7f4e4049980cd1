"""The hash behind stored keys. Changing it needs a migration."""

from xxhash import xxh3_64_intdigest


def hash_bytes(data: bytes) -> int:
    """63 bits, so that it is a positive BIGINT."""
    return xxh3_64_intdigest(data) >> 1


def hash_texts(*texts: str) -> int:
    return hash_bytes("\0".join(texts).encode())
