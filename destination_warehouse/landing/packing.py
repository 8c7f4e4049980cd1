"""Takes the bodies out of a record, in a way that plain SQL undoes to the byte. Touches no database.

Base64 compresses badly, and spells again what the bodies say. So each `data` value that is exactly the
base64url of UTF-8 text gives way to that text between two fences, and the body in it to a single mark. Any
other value stays as it came. The view `_store.landed_copies` is the way back.
"""

from typing import NamedTuple

import pybase64

# JSON never holds these as they are.
_FENCE, _TEXT_MARK, _HTML_MARK = b"\x01", b"\x02", b"\x03"
# What follows the first fence: whether the text's line ends are to be turned into CRLF.
_CRLF, _AS_STORED = b"C", b"L"
_DATA = b'"data":"'


class Bodies(NamedTuple):
    body_text: str
    body_html: str | None
    new_text: str
    attached_text: str | None


class Packed(NamedTuple):
    """The columns of `_store.packed_copies` that follow the ids. Texts are in UTF-8."""

    record_size: int | None = None
    shell: bytes | None = None
    texts: bytes | None = None  # the body, followed by the new text unless that is a stretch of it
    body_length: int | None = None
    new_start: int | None = None  # from 1, as SQL counts
    new_length: int | None = None
    body_html: bytes | None = None
    attached_text: bytes | None = None

    @property
    def size(self) -> int:
        return sum(len(text) for text in (self.shell, self.texts, self.body_html, self.attached_text) if text)


def pack(record: bytes, bodies: Bodies | None = None) -> Packed:
    """`record` is JSON. One that could not be read has no bodies."""
    if bodies is None:
        return Packed(len(record), _shell(record, b"", b""))
    text = bodies.body_text.encode()
    html = None if bodies.body_html is None else bodies.body_html.encode()
    start = bodies.body_text.find(bodies.new_text)
    is_stretch = start >= 0
    return Packed(
        record_size=len(record),
        shell=_shell(record, text, html or b""),
        texts=text if is_stretch else text + bodies.new_text.encode(),
        body_length=None if is_stretch else len(bodies.body_text),
        new_start=1 + (start if is_stretch else len(bodies.body_text)),
        new_length=len(bodies.new_text),
        body_html=html,
        attached_text=None if bodies.attached_text is None else bodies.attached_text.encode(),
    )


def unpack(packed: Packed) -> bytes:
    """The record, as the view gives it once it is stored."""
    text = (packed.texts or b"").decode()[: packed.body_length].encode()
    pieces = (packed.shell or b"").split(_FENCE)
    for place in range(1, len(pieces), 2):
        line_ends, content = pieces[place][:1], pieces[place][1:]
        mark, body = (_HTML_MARK, packed.body_html or b"") if _HTML_MARK in content else (_TEXT_MARK, text)
        content = content.replace(mark, body)
        content = content.replace(b"\n", b"\r\n") if line_ends == _CRLF else content
        pieces[place] = pybase64.b64encode(content, b"-_").rstrip(b"=")
    return b"".join(pieces)


def _shell(record: bytes, text: bytes, html: bytes) -> bytes:
    pieces, done, end = [], 0, 0
    while (start := record.find(_DATA, end)) >= 0:
        start += len(_DATA)
        end = max(record.find(b'"', start), start)
        # Padding stays in the shell, since only some sources write it.
        data = record[start:end].rstrip(b"=")
        if template := _template(data, text, html):
            pieces += [record[done:start], template]
            done = start + len(data)
    return _FENCE.join([*pieces, record[done:]])


def _template(data: bytes, text: bytes, html: bytes) -> bytes | None:
    """None unless the way back gives exactly `data`."""
    content = _decoded(data)
    if not content or _FENCE in content or _TEXT_MARK in content or _HTML_MARK in content:
        return None
    line_ends = _AS_STORED
    if b"\r" in content:
        # Replacing one byte is four times as fast as replacing two.
        with_lf = content.replace(b"\r", b"")
        if with_lf.replace(b"\n", b"\r\n") == content:
            line_ends, content = _CRLF, with_lf
    for body, mark in ((html, _HTML_MARK), (text, _TEXT_MARK)):
        if body and (at := 0 if content.startswith(body) else content.find(body)) >= 0:
            content = content[:at] + mark + content[at + len(body) :]
            break
    try:
        content.decode()
    except UnicodeDecodeError:
        return None
    return line_ends + content


def _decoded(data: bytes) -> bytes | None:
    padded = data + b"=" * (-len(data) % 4)
    try:
        content = pybase64.b64decode(padded, b"-_", validate=True)
    except ValueError:
        return None
    # A decoder also takes `+` and `/`, and stray bits in the last character.
    return content if pybase64.b64encode(content, b"-_") == padded else None
