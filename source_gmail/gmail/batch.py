"""The multipart envelope of Google's batch endpoint.

The client library builds and parses it with the `email` package, which takes more CPU than all the rest
of a sync. This sends the same envelope, less the headers that a part inherits.
"""

import re
import uuid
from collections.abc import Mapping, Sequence
from typing import NamedTuple
from urllib.parse import urlsplit

_BOUNDARY = re.compile(r'boundary="?([^";\s]+)')
_PART = re.compile(
    rb"(?P<envelope>(?:[^\r\n]++\r?\n)++)\r?\n"
    rb"HTTP/[\d.]+ (?P<status>\d{3})[^\n]*+\n(?P<headers>(?:[^\r\n]++\r?\n)*+)(?:\r?\n)?"
)
_INDEX = re.compile(rb"^Content-ID:[^>]*\+\s*(\d+)>", re.IGNORECASE | re.MULTILINE)
_HEADER = re.compile(r"^([\w-]+): *([^\r\n]*)", re.MULTILINE)


class Reply(NamedTuple):
    status: int
    headers: Mapping[str, str]  # names in lower case
    body: bytes


def pack(uris: Sequence[str], access_token: str) -> tuple[str, str]:
    """The content type and body of a request for these GETs."""
    boundary = uuid.uuid4().hex
    parts = (
        f"--{boundary}\nContent-Type: application/http\nContent-Transfer-Encoding: binary\n"
        f"Content-ID: <{boundary} + {index}>\n\n"
        f"GET {url.path}?{url.query} HTTP/1.1\nauthorization: Bearer {access_token}\n\n\n"
        for index, url in enumerate(map(urlsplit, uris))
    )
    return f'multipart/mixed; boundary="{boundary}"', f"{''.join(parts)}--{boundary}--\n"


def unpack(content_type: str, body: bytes) -> dict[int, Reply]:
    """The replies by the index of their request. Google promises no order, and a part may be missing."""
    boundary = _BOUNDARY.search(content_type)
    replies = {}
    # What follows the last delimiter is either the closing mark or a part that was cut short.
    for part in (b"\n" + body).split(b"\n--" + boundary[1].encode())[1:-1] if boundary else ():
        head = _PART.match(part, part.find(b"\n") + 1)
        if head and (index := _INDEX.search(head["envelope"])):
            headers = {
                name.lower(): value for name, value in _HEADER.findall(head["headers"].decode("latin-1"))
            }
            replies[int(index[1])] = Reply(int(head["status"]), headers, part[head.end() :])
    return replies
