"""Parse a message with the standard library, within the limits, into the `payload` of Gmail's API."""

import base64
import re
from dataclasses import dataclass
from email.feedparser import BytesFeedParser
from email.message import Message
from email.policy import Compat32
from functools import partial
from typing import Any, cast

from source_gmail.takeout import limits
from source_gmail.takeout.decoding import decode_address_words, decode_text, decode_words, parameters, utf8

_FEED_BYTES = 64 * 1024
# The parser holds every line as an object and tries it against the boundary of each enclosing part.
MAX_LINES = 3_000_000
MAX_LINES_TIMES_DEPTH = 20_000_000

_OPAQUE = "application/octet-stream"
_MEDIA_TYPE = re.compile(r"\s*+([\w.+-]++)\s*+/\s*+([\w.+-]++)", re.ASCII)
_TOKEN = re.compile(r"[a-z0-9-]+")
_ADDRESS_HEADERS = frozenset({"bcc", "cc", "from", "reply-to", "sender", "to", "x-original-from"})
# RFC 5322 section 4.5 allows space before the colon, where the parser would take the body to begin.
_SPACE_BEFORE_COLON = re.compile(rb"\n([!-9;-~]++)[ \t]++:")
_HEADER_LINES = re.compile(rb"(?:(?:[!-9;-~]*+:|[ \t])[^\n]*+\n)*+")


@dataclass(slots=True)
class _Tally:
    parts: int = 0
    converted: int = 0
    depth: int = 0  # of the part being read
    is_cut: bool = False


class _UnfoldingPolicy(Compat32):
    def header_source_parse(self, sourcelines: list[str]) -> tuple[str, str]:
        name, _, value = "".join(sourcelines).partition(":")
        return name, value.replace("\n", "").strip()


_POLICY = _UnfoldingPolicy()


class Part(Message):
    """A message that keeps the parser within the limits and finds its headers without a scan."""

    def __init__(self, tally: _Tally, policy: Compat32 = _POLICY) -> None:
        super().__init__(policy)
        self.tally = tally
        self.depth = 0
        self.api_headers: list[dict[str, str]] = []
        self.first_values: dict[str, str] = {}
        self._media_type: str | None = None

    def attach(self, payload: Any) -> None:
        super().attach(payload)
        payload.depth = self.tally.depth = self.depth + 1
        self.tally.parts += 1

    def set_raw(self, name: str, value: str) -> None:
        key = name.lower()
        if len(self.api_headers) >= limits.MAX_HEADERS:
            self.tally.is_cut = True
            if key in self.first_values or key not in limits.ESSENTIAL_HEADERS:
                return
        if len(value) > limits.MAX_HEADER_CHARS:
            self.tally.is_cut = True
            value = value[: limits.MAX_HEADER_CHARS]
        if not value.isascii():
            value = value.encode("ascii", "surrogateescape").decode("utf-8", "replace")
        self.first_values.setdefault(key, value)
        if "=?" in value:
            value = decode_address_words(value) if key in _ADDRESS_HEADERS else decode_words(value)
        self.api_headers.append({"name": name, "value": value})

    def get(self, name: str, failobj: Any = None) -> Any:
        if name == "content-transfer-encoding":
            return self.transfer_encoding
        return self.first_values.get(name.lower(), failobj)

    @property
    def transfer_encoding(self) -> str:
        """The bare name: the library leaves a body undecoded if a quote or comment comes with it."""
        token = _TOKEN.search(self.first_values.get("content-transfer-encoding", "").lower())
        return token[0] if token else "7bit"

    @property
    def media_type(self) -> str:
        if self._media_type is None:
            found = _MEDIA_TYPE.match(self.first_values.get("content-type", ""))
            self._media_type = f"{found[1]}/{found[2]}".lower() if found else self.get_default_type()
        return self._media_type

    def get_content_type(self) -> str:
        """The parser descends into whatever this calls a multipart or a message."""
        media_type = self.media_type
        if not media_type.startswith(("multipart/", "message/")):
            return media_type
        if self.depth >= limits.MAX_DEPTH:
            self.tally.is_cut = True
            return _OPAQUE
        if media_type == "message/rfc822" and self.transfer_encoding not in ("base64", "quoted-printable"):
            return media_type
        return media_type if media_type.startswith("multipart/") else _OPAQUE

    def get_boundary(self, failobj: Any = None) -> Any:
        boundary = self.parameters("content-type").get("boundary", "").rstrip()
        return boundary.encode().decode("ascii", "surrogateescape") if 0 < len(boundary) < 1000 else failobj

    def parameters(self, header: str) -> dict[str, str]:
        value = self.first_values.get(header, "")
        return parameters(value) if "=" in value else {}


def parse(content: bytes) -> Part:
    tally = _Tally()
    parser = BytesFeedParser(partial(Part, tally), policy=_POLICY)  # type: ignore[arg-type]
    content = _with_strict_headers(content)
    lines = lines_times_depth = 0
    for start in range(0, len(content), _FEED_BYTES):
        if lines > MAX_LINES or lines_times_depth > MAX_LINES_TIMES_DEPTH or tally.parts > limits.MAX_PARTS:
            tally.is_cut = True
            break
        block = content[start : start + _FEED_BYTES]
        parser.feed(block)
        if len(block) == _FEED_BYTES:
            fed = block.count(b"\n") + block.count(b"\r")
            lines += fed
            lines_times_depth += fed * tally.depth
    return cast(Part, parser.close())


def _with_strict_headers(content: bytes) -> bytes:
    end = content.find(b"\n\n", 0, _FEED_BYTES)
    if end < 0 or content.startswith(b"\n") or _HEADER_LINES.fullmatch(content, 0, end + 1):
        return content
    return _SPACE_BEFORE_COLON.sub(rb"\n\1:", b"\n" + content[:end])[1:] + content[end:]


def to_payload(message: Part) -> tuple[dict[str, Any], bool]:
    """The API's part tree, and whether anything was cut from it."""
    return _api_part(message, ""), message.tally.is_cut


def _api_part(part: Part, part_id: str) -> dict[str, Any]:
    part.tally.converted += 1
    type_parameters = part.parameters("content-type")
    filename = part.parameters("content-disposition").get("filename") or type_parameters.get("name") or ""
    api_part: dict[str, Any] = {
        "partId": part_id,
        "mimeType": part.media_type,
        "filename": decode_words(filename),
        "headers": part.api_headers,
        "body": {"size": 0},
    }
    if not part.is_multipart():
        api_part["body"] = _api_body(part, bool(filename), type_parameters.get("charset"))
        return api_part
    api_part["parts"] = children = []
    for index, child in enumerate(cast(list[Part], part.get_payload())):
        if part.tally.converted >= limits.MAX_PARTS:
            part.tally.is_cut = True
            break
        children.append(_api_part(child, f"{part_id}.{index}" if part_id else str(index)))
    return api_part


def _api_body(part: Part, is_named: bool, charset: str | None) -> dict[str, Any]:
    data = cast(bytes, part.get_payload(decode=True) or b"")
    part.set_payload("")  # a large attachment is freed now, not with the whole message
    # A multipart whose boundary never appears still holds what the sender wrote.
    is_text = part.media_type.startswith(("text/", "multipart/")) and part.depth < limits.MAX_DEPTH
    if is_text and not is_named and not part.get("content-disposition", "").lower().startswith("attachment"):
        data = utf8(decode_text(data, charset))
        return {"size": len(data), "data": base64.urlsafe_b64encode(data).decode()} if data else {"size": 0}
    # Gmail holds mail with CRLF line ends, and counts them.
    line_ends = 0 if part.transfer_encoding in ("base64", "x-uuencode", "uuencode") else data.count(b"\n")
    return {"size": len(data) + line_ends}
