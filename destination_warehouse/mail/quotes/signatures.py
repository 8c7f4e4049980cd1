"""Peels signatures, legal notices and list footers off the end of what someone wrote."""

import re
from collections.abc import Sequence

from destination_warehouse.mail.quotes import phrases

_MOST_BLOCKS = 24
_LONGEST_FOOTER = 2000
_LONGEST_SIGNATURE = 700
_MOST_CARD_LINES = 14
_LONGEST_CARD_LINE = 110

_SIGNATURE_MARKS = frozenset({"--", "- --", "—", "–", "__"})
_RULE = re.compile(r"[-_=*~+#—–─.<>/\\ ]{3,200}+$")
_MACHINE_PART = re.compile(r"-----BEGIN PGP SIGNATURE|-+ next part -+$|-+ Yahoo! Groups Sponsor")
_DEVICE = re.compile(
    r"phone|ipad|android|blackberry|samsung|galaxy|huawei|mobil|outlook|mail|windows|tablet|wireless|\d"
)
_CONTACT = re.compile(
    r"\d{3}[-. )/]{1,2}\d{3,4}\b|\+\d[\d ().-]{7}|\d\d \d\d \d\d|\w@\w|www\.|https?:|\b(?:x|ext)\.? ?\d"
    r"|\b(?:Inc|LLC|LLP|Ltd|GmbH|Corp|Corporation|Company|University|Institute|Department|Dept|Manager"
    r"|Director|President|Engineer|Developer|Professor|Editor|Reporter|Assistant|Counsel|Analyst|Officer"
    r"|Coordinator|Specialist|Consultant|Founder|CEO|CTO|CFO|VP|Suite|Street)\b"
)
_NAME = re.compile(
    r"[-~* ]{0,3}((?:[^\W\d_][\w'.\"-]{0,24}+ {1,2}){1,4}[^\W\d_][\w'-]{1,24}+)\.?\*?(?:$|,| [|(<-]|\s\s|\t)"
)
_WORD = re.compile(r"[^\W\d_]{3,}")


def own_end(lines: Sequence[str], sender: str) -> int:
    """How many of the lines are the author's words. `sender` is their name and address, if known."""
    end = _before_machine_parts(lines)
    card_removed = False
    for _ in range(_MOST_BLOCKS):
        while end and (not lines[end - 1].strip() or _is_rule(lines[end - 1])):
            end -= 1
        if not end:
            break
        start = _marked_block_start(lines, end)
        if start == end:
            start = _footer_paragraph_start(lines, end)
        if start == end and not card_removed:
            start, card_removed = _card_start(lines, end, sender), True
        if start == end:
            break
        end = start
    return end


def _is_rule(line: str) -> bool:
    line = line.strip()
    return line in _SIGNATURE_MARKS or (_RULE.match(line) is not None and line != "...")


def _before_machine_parts(lines: Sequence[str]) -> int:
    for index in range(max(len(lines) - 60, 0), len(lines)):
        if lines[index].startswith("-----") and _MACHINE_PART.match(lines[index][:100]):
            return index
    return len(lines)


def _marked_block_start(lines: Sequence[str], end: int) -> int:
    """The start of a final block that `-- ` or a ruled line sets off, if it is not the author's words."""
    size, nearest_rule = 0, end
    for index in range(end - 1, -1, -1):
        line = lines[index]
        size += len(line) + 1
        if size > _LONGEST_FOOTER:
            break
        if line[-1:].isalnum() or not _is_rule(line):
            continue
        # RFC 3676 section 4.3. Many programs drop the space, and then people type the same by hand.
        if line in ("-- ", "--\xa0") or (line.strip() in _SIGNATURE_MARKS and size < _LONGEST_SIGNATURE):
            return index
        nearest_rule = index if nearest_rule == end else nearest_rule
    if nearest_rule < end and _is_footer_block(lines[nearest_rule + 1 : end]):
        return nearest_rule
    return end


def _is_footer_block(lines: Sequence[str]) -> bool:
    text = " ".join(lines).lower()
    opening = text[:500]
    if any(phrase in opening for phrase in phrases.FOOTERS) or _is_legal_notice(opening):
        return True
    return len(text) < _LONGEST_SIGNATURE and any(phrase in text for phrase in phrases.FOOTER_HINTS)


def _is_legal_notice(text: str) -> bool:
    return len(text) > 120 and sum(phrase in text for phrase in phrases.LEGAL) >= 3


def _footer_paragraph_start(lines: Sequence[str], end: int) -> int:
    if _is_sent_from(lines[end - 1]):
        return end - 1
    start, size = end, 0
    while start and lines[start - 1].strip() and size <= _LONGEST_FOOTER:
        start -= 1
        size += len(lines[start])
    # A message's only paragraph is what it says, even when it is about unsubscribing.
    if size > _LONGEST_FOOTER or not start:
        return end
    text = " ".join(" ".join(lines[start:end]).lower().split())
    is_footer = size < _LONGEST_SIGNATURE and any(phrase in text for phrase in phrases.FOOTERS)
    is_personal = text.startswith("i ") or " i " in text or text.endswith("?")
    return start if not is_personal and (is_footer or _is_legal_notice(text)) else end


def _is_sent_from(line: str) -> bool:
    line = line[:200].strip().lower()
    if not line.startswith(phrases.SENT_FROM):
        return False
    words = len(line.split())
    return words <= 4 or (words <= 12 and _DEVICE.search(line) is not None and ", " not in line)


def _is_prose(line: str) -> bool:
    words = line.split()
    plain_words = sum(word.isalpha() and word.islower() for word in words)
    is_sentence = line.endswith((".", "?", "!", ":")) and (plain_words > 0 or words[-1].islower())
    return plain_words > 3 or (is_sentence and len(words) > 1)


def _card_start(lines: Sequence[str], end: int, sender: str) -> int:
    """The start of a final name with a title, a company or contact details. "Thanks, Ann" stays."""
    card: list[int] = []
    above, follows_closing = "", False
    for index in range(end - 1, max(end - 3 * _MOST_CARD_LINES, -1), -1):
        above = lines[index].strip()
        if not above:
            continue
        follows_closing = len(above) < 32 and above.lower().startswith(phrases.CLOSINGS)
        if follows_closing or len(above) > _LONGEST_CARD_LINE or _is_prose(above):
            break
        card.append(index)
    if not card or above.endswith(":") or len(card) > _MOST_CARD_LINES:
        return end
    for index in reversed(card):
        name = _NAME.match(lines[index].strip())
        if not name or not all(word[0].isupper() or len(word) < 4 for word in name[1].split()):
            continue
        text = "\n".join(lines[index:end])
        has_text_above = any(line.strip() for line in lines[:index])
        if has_text_above and name[1][0].isupper() and _CONTACT.search(text):
            return index if follows_closing or _mentions(text, sender) else end
    return end


def _mentions(text: str, sender: str) -> bool:
    """Someone else's contact details are news, not a signature. An unknown sender may be anyone."""
    names = _WORD.findall(sender[:300].lower())
    text = text.lower()
    return not names or any(name in text for name in names if name not in ("com", "org", "net"))
