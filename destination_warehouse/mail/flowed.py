"""Join the soft line breaks of format=flowed (RFC 3676)."""

_SIGNATURE_MARK = "-- "


def unflow(text: str, *, delete_space: bool) -> str:
    pieces: list[str] = []
    open_depth: int | None = None  # of the paragraph that the previous line left open
    for line in text.split("\n"):
        content = line.lstrip(">")
        depth = len(line) - len(content)
        content = content.removeprefix(" ")
        if depth != open_depth or content == _SIGNATURE_MARK or not content:
            pieces.append(f"\n{line[:depth]}{' ' if content else ''}" if depth else "\n")
        is_soft = content.endswith(" ") and content != _SIGNATURE_MARK and not content.isspace()
        pieces.append(content[:-1] if is_soft and delete_space else content)
        open_depth = depth if is_soft else None
    return "".join(pieces)[1:]
