"""Splits a plain-text body into new, quoted and forwarded text."""

from typing import NamedTuple


class BodyParts(NamedTuple):
    new_text: str
    quoted_text: str
    forwarded_text: str


def split_body(
    body_text: str,
    *,
    sender_name: str | None = None,
    sender_email: str | None = None,
    is_forward: bool = False,
) -> BodyParts:
    lines = body_text.splitlines()
    new = "\n".join(line for line in lines if not line.startswith(">")).partition("\n-- \n")[0]
    quoted = "\n".join(line.lstrip("> ") for line in lines if line.startswith(">"))
    return BodyParts(new.strip(), quoted, quoted if is_forward else "")
