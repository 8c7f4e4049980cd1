"""Finds where an earlier message begins inside a body: a divider, a header block or an attribution."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from destination_warehouse.mail.quotes import phrases

# Patterns see only this much of a line, which keeps every one of them linear in the length of the body.
_LONGEST_MARKER = 300
_PADDING = " \t\xa0\ufeff*"
_LONGEST_HEADER_BLOCK = 400
_MOST_REPEATED_LABELS = 3

_DIVIDER = re.compile(r"[-_=]{2,}+ ?+([^-_=]{4,60}+)")
_RULE = re.compile(r"\s*+[-_=*]{4,}+\s*+$")
# These two start at their rarest character and look back, since a search skips quickly to the first one.
_TIME = re.compile(r"[:.h](?<=\d.)\d\d")
_ADDRESS = re.compile(r"(?:@(?<=\w@)| at (?<=\w at ))[\w-]++\.\w")
_DATE = re.compile(r"(?:19|20)\d\d|\d[/.-]\d\d?[/.-]\d\d")
_ENDS_WITH_ADDRESS = re.compile(r"[>)] ?:$")
_LOTUS_DATE = re.compile(r"\d\d[/.]\d\d[/.]\d{2,4}(?: +\d\d?:\d\d|\s*$)")
_OPENS_ATTRIBUTION = re.compile(
    r"(?:On|Le|Am|El|Em|Op|Il|Den|Dne|Dňa|W dniu|At|In a message|In article|Quoting|\d{4}[/-]\d)\b"
)
# Yahoo and Lotus Notes give no date, and no marks to what follows.
_UNDATED_ATTRIBUTION = re.compile(
    r"[^<>]{1,60}+<[^<>@ ]++@[^<> ]++> wrote:|-{3,5}+ ?[^ -].{2,99} wrote:(?: -{5})?"
)
_WROTE = re.compile("|".join(phrases.WROTE))
_FORWARDED = re.compile("|".join(phrases.FORWARDED))
_MESSAGE = re.compile("|".join(phrases.MESSAGE))
_ORIGINAL = re.compile("|".join(phrases.ORIGINAL))


class Opening(NamedTuple):
    """The lines `start` to `end` introduce an earlier message."""

    start: int
    end: int
    is_forward: bool = False
    has_headers: bool = False
    sender: str = ""


def find_opening(lines: Sequence[str], first: int = 0) -> Opening | None:
    for index in range(first, len(lines)):
        line = lines[index]
        if ":" in line or "--" in line or "：" in line or line.endswith(("wrote", "__")):
            opening = _divider(lines, index) or _header_block(lines, index) or _attribution(lines, index)
            if opening:
                return opening
    return None


def attribution_start(lines: Sequence[str]) -> int:
    """Where "On Monday, Ann wrote:" begins in lines that a quotation follows; their end if there is none."""
    last = _previous_filled(lines, len(lines))
    if last < 0 or len(lines[last]) > _LONGEST_MARKER:
        return len(lines)
    start = _wrapped_start(lines, last)
    text = " ".join(line.strip() for line in lines[start : last + 1]).lower()
    if _says_wrote(text):
        is_attribution = (text.endswith((":", "：", "wrote", "...")) and len(text) < 100) or _names_someone(
            text
        )
    else:
        is_attribution = (text.endswith((":", "：", "<")) or _looks_stamped(text)) and _names_someone(text)
    return start if is_attribution or (text.startswith("quoting ") and text.endswith(":")) else len(lines)


def _says_wrote(text: str) -> bool:
    return "wrote" in text or _WROTE.search(text) is not None


def _names_someone(text: str) -> bool:
    return bool(_ADDRESS.search(text) or (_TIME.search(text) and _DATE.search(text)))


def _looks_stamped(text: str) -> bool:
    return text.endswith(">") and _DATE.search(text) is not None and len(text) < 140


def _previous_filled(lines: Sequence[str], index: int) -> int:
    index -= 1
    while index >= 0 and not lines[index].strip():
        index -= 1
    return index


def _wrapped_start(lines: Sequence[str], last: int) -> int:
    """The first line of an attribution that ends on line `last`, which programs wrap over up to three."""
    for index in range(last, max(last - 3, -1), -1):
        line = lines[index].strip(_PADDING)
        if not line or len(line) > _LONGEST_MARKER:
            break
        if _OPENS_ATTRIBUTION.match(line) and _DATE.search(line):
            return index
        if index < last and line.endswith((".", "!", "?")):
            break
    if last and not _DATE.search(lines[last]):
        above = lines[last - 1][:_LONGEST_MARKER]
        is_stamp = _DATE.search(above) and _TIME.search(above) and not above.endswith(".")
        if is_stamp or above.endswith("<") or (len(lines[last].split()) == 1 and _ADDRESS.search(above)):
            return last - 1
    return last


def _attribution(lines: Sequence[str], index: int) -> Opening | None:
    """An attribution that nobody would type, so that it counts even where no `>` follows."""
    line = lines[index].strip(" \t\xa0-")
    if not line.endswith((":", "：", "wrote")) or len(line) > _LONGEST_MARKER:
        return None
    start = _wrapped_start(lines, index)
    text = " ".join(lines[start : index + 1]).strip()
    if not _DATE.search(text):
        is_certain = start == index and _UNDATED_ATTRIBUTION.fullmatch(lines[index].strip())
        return Opening(index, index + 1, sender=text) if is_certain else None
    if _says_wrote(text.lower()):
        is_certain = _TIME.search(text) or _ADDRESS.search(text)
    else:
        is_certain = _ENDS_WITH_ADDRESS.search(text) and _TIME.search(text) and _ADDRESS.search(text)
    return Opening(start, index + 1, sender=text) if is_certain else None


def _divider(lines: Sequence[str], index: int) -> Opening | None:
    line = lines[index][:_LONGEST_MARKER].strip(_PADDING)
    if ruled := _DIVIDER.match(line):
        title = ruled[1].lower()
    elif line.endswith((":", "：")) and len(line) < 45:
        title = line.lower()
    else:
        return None
    is_lotus = title.startswith("forwarded by ")
    if not (is_lotus or _MESSAGE.search(title) or title.startswith(("begin forwarded", "reply separator"))):
        return None
    is_forward = _FORWARDED.search(title) is not None
    if title.startswith("end ") or not (is_forward or (ruled and _ORIGINAL.search(title))):
        return None
    end = index + 1
    if is_lotus and not line.endswith("--") and end < len(lines) and lines[end].rstrip().endswith("--"):
        end += 1
    for candidate in range(end, min(end + 12, len(lines))):
        if block := _header_block(lines, candidate):
            if not "".join(lines[end : block.start]).strip():
                return block._replace(start=index, is_forward=is_forward or block.is_forward)
            break
    # People who answer below trim the headers, often down to From.
    if end < len(lines) and _header(lines[end])[0]:
        values, end = _read_headers(lines, end)
        return Opening(index, end, is_forward, has_headers=True, sender=values.get("from", ""))
    # Yahoo runs the divider and the headers together on one line.
    return Opening(index, end, is_forward, has_headers=True, sender=line if "@" in line else "")


def _header(line: str) -> tuple[str | None, str]:
    # Windows Mail wraps each number of a date in direction marks.
    label, colon, value = line[:_LONGEST_MARKER].replace("：", ":").replace("\u200e", "").partition(":")
    return (phrases.HEADER_KINDS.get(label.strip(_PADDING).lower()), value) if colon else (None, "")


def _read_headers(lines: Sequence[str], index: int) -> tuple[dict[str, str], int]:
    """The values of the header lines from `index` on, by kind, and the line after them."""
    values: dict[str, str] = {}
    end, last_kind, gap, repeats = index, "", 0, 0
    for position in range(index, min(index + _LONGEST_HEADER_BLOCK, len(lines))):
        line = lines[position]
        kind, value = _header(line)
        repeats += kind in values and kind != "other"
        if repeats > _MOST_REPEATED_LABELS or (kind in values and kind in ("to", "subject")):
            break
        if kind:
            values.setdefault(kind, value)
            end, last_kind, gap = position + 1, kind, 0
        elif position == end and line.strip() and _continues(last_kind, lines[position - 1], line):
            end += 1
        else:
            gap += 1 if not line.strip() else 2
            if gap > 3 or ("subject" in values and "to" in values):
                break
    return values, end


def _continues(kind: str, above: str, line: str) -> bool:
    if kind in ("to", "cc", "from"):
        is_cut_short = above.rstrip().endswith((",", ";", "<")) or ("@" in above and "@" in line)
        return len(above) > 50 or is_cut_short or line.lstrip()[0] in "<["
    return kind == "subject" and 65 < len(above) < 82 and len(line) < 50 and not line.rstrip().endswith(",")


def _header_block(lines: Sequence[str], index: int) -> Opening | None:
    first_kind = _header(lines[index])[0]
    if first_kind is None or first_kind == "cc":
        return None
    # A block that began among these lines would have been found from the first of them.
    if first_kind == "other" and any(
        _header(line)[0] == "other" for line in lines[max(index - 8, 0) : index]
    ):
        return None
    values, end = _read_headers(lines, index)
    kinds = values.keys() - {"other"}
    has_address = "@" in values.get("from", "") or "@" in values.get("to", "")
    # A memo and an itinerary have such labels too, but neither addresses nor a time of sending.
    is_mail_like = "subject" in kinds or list(values) == ["from", "date", "to"]
    is_timed = is_mail_like and _TIME.search(values.get("date", "") + values.get("from", ""))
    if "from" in kinds:
        is_block = (len(kinds) >= 3 and (has_address or is_timed)) or (has_address and "date" in kinds)
    else:
        is_block = {"to", "subject"} <= kinds and ("cc" in kinds or has_address)
    if not is_block:
        return None
    start = index if first_kind == "from" and "date" in kinds else _lotus_start(lines, index)
    sender = values.get("from") or " ".join(lines[start:index])
    above = _previous_filled(lines, start)
    if above >= 0 and _RULE.match(lines[above]):
        start = above
    return Opening(start, end, has_headers=True, sender=sender)


def _lotus_start(lines: Sequence[str], index: int) -> int:
    """Lotus Notes puts the sender and the time, or the sender's company, above the labelled headers."""
    if _header(lines[index])[0] == "from" and _LOTUS_DATE.search(lines[index][:_LONGEST_MARKER]):
        above = _previous_filled(lines, index)
        return above if above >= 0 and lines[above].startswith("\t") and len(lines[above]) < 60 else index
    above = index
    for _ in range(4):
        above = _previous_filled(lines, above)
        if above < 0:
            break
        if date := _LOTUS_DATE.search(lines[above][:_LONGEST_MARKER]):
            has_name = bool(lines[above][: date.start()].strip())
            return above if has_name or not above or not lines[above - 1].strip() else above - 1
    return index
