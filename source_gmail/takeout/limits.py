"""How large a copy may be. Past a limit it is cut and marked, never dropped.

Gmail takes at most 70 MB, 5,000 header fields and 32 KB in one field, so these limits lie above its own.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

MAX_MESSAGE_BYTES = 80 * 1024 * 1024
MAX_DEPTH = 100
MAX_PARTS = 10_000
MAX_HEADERS = 10_000  # in one part
MAX_HEADER_CHARS = 512 * 1024

# These say who wrote a mail and how to read it, so the first of each outlives a flood of other headers.
ESSENTIAL_HEADERS = frozenset(
    {
        "cc",
        "content-disposition",
        "content-transfer-encoding",
        "content-type",
        "date",
        "from",
        "in-reply-to",
        "message-id",
        "references",
        "subject",
        "to",
    }
)


@dataclass
class _Allowance:
    parts: int
    data_chars: int
    exceeded: bool = False


def truncate(resource: dict[str, Any]) -> dict[str, Any]:
    """The resource itself if it is within the limits, or else a cut copy with `_row_truncated`."""
    payload = resource.get("payload")
    if not isinstance(payload, Mapping):
        return resource
    allowance = _Allowance(MAX_PARTS, data_chars=MAX_MESSAGE_BYTES // 3 * 4)
    cut = _cut_part(payload, 0, allowance)
    return {**resource, "payload": cut, "_row_truncated": True} if allowance.exceeded else resource


def _cut_part(part: Mapping[str, Any], depth: int, allowance: _Allowance) -> dict[str, Any]:
    cut = dict(part)
    allowance.parts -= 1
    headers = part.get("headers") or []
    if len(headers) > MAX_HEADERS or any(len(h.get("value") or "") > MAX_HEADER_CHARS for h in headers):
        cut["headers"] = _cut_headers(headers)
        allowance.exceeded = True
    data = (part.get("body") or {}).get("data") or ""
    if len(data) > allowance.data_chars:
        data = data[: allowance.data_chars // 4 * 4]
        cut["body"] = {**part["body"], "data": data}
        allowance.exceeded = True
    allowance.data_chars -= len(data)
    if part.get("parts"):
        cut["parts"] = []
        for child in part["parts"]:
            if depth >= MAX_DEPTH or allowance.parts <= 0:
                allowance.exceeded = True
                break
            cut["parts"].append(_cut_part(child, depth + 1, allowance))
    return cut


def _cut_headers(headers: Iterable[Mapping[str, str]]) -> list[dict[str, str]]:
    kept: list[dict[str, str]] = []
    missing = set(ESSENTIAL_HEADERS)
    for header in headers:
        name = header.get("name") or ""
        if len(kept) < MAX_HEADERS or name.lower() in missing:
            kept.append({"name": name, "value": (header.get("value") or "")[:MAX_HEADER_CHARS]})
            missing.discard(name.lower())
    return kept
