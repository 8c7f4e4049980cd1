"""Finds what programs put above the author's first word."""

from collections.abc import Sequence

from destination_warehouse.mail.quotes import phrases
from destination_warehouse.mail.quotes.signatures import is_device_signature, is_personal

_MOST_LINES = 12
_LONGEST_BANNER = 500


def own_start(lines: Sequence[str]) -> int:
    """How many of the lines are a filter's warning, or a phone's signature that the author wrote under."""
    start = 0
    for index, line in enumerate(lines[:_MOST_LINES]):
        if index < start or not line.strip("_-=* \t\xa0"):
            continue
        end = index + 1 if is_device_signature(line) else _banner_end(lines, index)
        if end == index:
            break
        start = end
    return start


def _banner_end(lines: Sequence[str], start: int) -> int:
    if not lines[start][:80].lstrip("*[⚠ \xa0").lower().startswith(phrases.BANNER_OPENINGS):
        return start
    end = start + 1
    # The author's text may follow with no empty line between.
    for line in lines[end : start + _MOST_LINES]:
        is_wrapped = len(lines[end - 1]) > 55 and lines[end - 1].rstrip()[-1:].isalnum()
        if not line.strip() or not (is_wrapped or _warns(line)):
            break
        end += 1
    text = " ".join(lines[start:end]).lower()
    is_about_mail = "mail" in text or "message" in text or "sender" in text
    return (
        end
        if len(text) < _LONGEST_BANNER and is_about_mail and _warns(text) and not is_personal(text)
        else start
    )


def _warns(text: str) -> bool:
    text = text.lower()
    return any(phrase in text for phrase in phrases.BANNERS)
