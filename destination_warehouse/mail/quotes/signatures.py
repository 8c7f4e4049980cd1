"""Peels signatures, legal notices and list footers off the end of what someone wrote."""

import re
from collections.abc import Sequence

from destination_warehouse.mail.quotes import phrases

_MOST_BLOCKS = 24
_LONGEST_FOOTER = 2000
_LONGEST_SIGNATURE = 700
_LONGEST_LONG_CARD = 1200
_MOST_CARD_LINES = 14
_LONGEST_CARD_LINE = 110
_LONGEST_PLACEHOLDER = 200

_SIGNATURE_MARKS = frozenset({"--", "- --", "—", "–", "__"})
_GREETINGS = ("hi,", "hi ", "hello", "dear ", "hallo", "bonjour", "hola")
_RULE = re.compile(r"[-_=*~+#—–─.<>/\\ ]{3,200}+$")
_MACHINE_PART = re.compile(r"-----BEGIN PGP SIGNATURE|-+ next part -+$|-+ Yahoo! Groups Sponsor")
_MARKER_STARTS = ("-----", *(phrase.capitalize()[:6] for phrase in phrases.SENT_FROM))
_MARKER_INITIALS = frozenset(start[:2] for start in _MARKER_STARTS)
_ATTACHED_FILE = re.compile(
    r"<<.+>>|<[\w -]+\.\w{3,4}>|\[(?:cid|image):.+|\(See attached file: .+|- [^.]+\.\w{3,4}"
)
_AFTERTHOUGHT = re.compile(r"\W{0,3}(?:P\.? ?S\b|p\.?s\b|\d\]|BTW|Edit:)")
_LIST_PAGE = re.compile(r"<?https?://\S{1,100}/listinfo/\S{1,100}")
_ABOUT_THE_MAIL = re.compile(
    r"https?:|www\.|\w@\w|click|cliqu|\bclic\b|this list|mailing|recipient|addressee|destinat|empfänger"
    r"|th(?:is|ese|e) (?:\w++ )?(?:e-?mail|mail|message|communication|transmi|notific|newsletter|information)"
    r"|adress|nachricht|\bce (?:message|courriel)|mensa[jg]e|correo|messaggio|bericht|\bsender"
)
_PHONE = re.compile(r"\d{3}[-. )/]{1,2}\d{3}[-. ]\d{4}\b|\+\d[\d ().-]{9}")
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
_DIGITS = re.compile(r"\d++")
_WORD = re.compile(r"[^\W\d_]{3,}")


def own_end(lines: Sequence[str], sender: str) -> int:
    """How many of the lines are the author's words. `sender` is their name and address, if known."""
    end = _without_filler(lines, _before_final_marker(lines))
    card_removed = False
    for _ in range(_MOST_BLOCKS):
        # The names of attached files go with a signature that stands above them, and otherwise stay.
        stop = _without_filler(lines, end, _ATTACHED_FILE)
        if not stop:
            break
        start = _marked_block_start(lines, stop)
        if start == stop:
            start = _footer_paragraph_start(lines, stop)
        if start == stop and not card_removed:
            start, card_removed = _card_start(lines, stop, sender), True
            if start == stop:
                start = _long_card_start(lines, stop, sender)
        if start == stop:
            break
        end = _without_filler(lines, start)
    return end


def _without_filler(lines: Sequence[str], end: int, also: re.Pattern[str] | None = None) -> int:
    while end:
        line = lines[end - 1]
        if (
            line.strip()
            and not _is_rule(line)
            and not (also and also.fullmatch(line[:_LONGEST_PLACEHOLDER].strip()))
        ):
            break
        end -= 1
    return end


def _is_rule(line: str) -> bool:
    line = line.strip()
    return line in _SIGNATURE_MARKS or (_RULE.match(line) is not None and line != "...")


def _before_final_marker(lines: Sequence[str]) -> int:
    """Programs add their parts, and a phone its signature, below the last thing that the author typed."""
    for index in range(max(len(lines) - 60, 0), len(lines)):
        line = lines[index]
        if line[:2] not in _MARKER_INITIALS or not line.startswith(_MARKER_STARTS):
            continue
        if _MACHINE_PART.match(line[:100]):
            return index
        stands_alone = index > 1 and not lines[index - 1].strip() and any(map(_is_prose, lines[:index]))
        if stands_alone and is_device_signature(line) and not any(map(_AFTERTHOUGHT.match, lines[index:])):
            return index
    return len(lines)


def is_device_signature(line: str) -> bool:
    return _is_sent_from(line) and _DEVICE.search(line[:200].lower()) is not None and line[-1] not in ":?!"


def _marked_block_start(lines: Sequence[str], end: int) -> int:
    """The start of a final block that `-- ` or a ruled line sets off, if it is not the author's words."""
    size, nearest_rule = 0, end
    for index in range(end - 1, -1, -1):
        line = lines[index]
        size += len(line) + 1
        if size > _LONGEST_FOOTER:
            break
        if not line or line[0].isalnum() or not _is_rule(line):
            continue
        # RFC 3676 section 4.3. Many programs drop the space, and then people type the same by hand.
        if line in ("-- ", "--\xa0") or (
            line.strip() in _SIGNATURE_MARKS
            and size < _LONGEST_SIGNATURE
            and not _is_typed_divider(lines, index, end)
        ):
            return end if _is_whole_message(lines, index, end) else index
        nearest_rule = index if nearest_rule == end else nearest_rule
    if nearest_rule < end and _is_footer_block(lines[nearest_rule + 1 : end]):
        return nearest_rule
    return end


def _is_whole_message(lines: Sequence[str], mark: int, end: int) -> bool:
    """Whether the author typed below the signature's mark, with at most a greeting above it."""
    return _is_only_greeting(lines[:mark]) and sum(map(_is_prose, lines[mark + 1 : end])) >= 2


def _is_only_greeting(lines: Sequence[str]) -> bool:
    filled = [line.strip() for line in lines if line.strip()]
    if len(filled) != 1 or len(filled[0]) >= 40 or _is_prose(filled[0]):
        return False
    return filled[0].lower().startswith(_GREETINGS)


def _is_typed_divider(lines: Sequence[str], mark: int, end: int) -> bool:
    """Two dashes between empty lines, with only sentences below them, set off a section."""
    if "".join([*lines[mark - 1 : mark], *lines[mark + 1 : mark + 2]]).strip():
        return False
    below = [line.strip() for line in lines[mark + 1 : end] if line.strip() and not _is_rule(line)]
    is_text = bool(below) and below[0][0].isalpha() and all(map(_is_prose, below[:2]))
    return is_text and not _CONTACT.search(" ".join(below)) and not _is_footer_block(below)


def _is_footer_block(lines: Sequence[str]) -> bool:
    text = " ".join(lines).lower()
    opening = text[:500]
    if any(phrase in opening for phrase in phrases.FOOTERS) or _is_legal_notice(opening):
        return True
    return len(text) < _LONGEST_SIGNATURE and any(phrase in text for phrase in phrases.FOOTER_HINTS)


def _is_legal_notice(text: str) -> bool:
    if len(text) <= 120 or sum(phrase in text for phrase in phrases.LEGAL) < 3:
        return False
    return _ABOUT_THE_MAIL.search(text) is not None


def _footer_paragraph_start(lines: Sequence[str], end: int) -> int:
    last = lines[end - 1]
    is_list_page = end > 1 and _LIST_PAGE.fullmatch(last.strip()) and not _introduces(lines, end - 1)
    if _is_sent_from(last) or (is_list_page and "list" not in lines[end - 2].lower()):
        return end - 1
    start, size = end, 0
    while start and lines[start - 1].strip() and size <= _LONGEST_FOOTER:
        start -= 1
        size += len(lines[start])
    # A message's only paragraph is what it says, even when it is about unsubscribing.
    if size > _LONGEST_FOOTER or not start:
        return end
    text = " ".join(" ".join(lines[start:end]).lower().split())
    if is_personal(text) or not ((size < _LONGEST_SIGNATURE and _is_footer(text)) or _is_legal_notice(text)):
        return end
    return end if _is_only_greeting(lines[:start]) else start


def _is_footer(text: str) -> bool:
    found = [phrase for phrase in phrases.FOOTERS if phrase in text]
    if any(phrase not in phrases.EVERYDAY_FOOTERS or text.startswith(phrase) for phrase in found):
        return True
    return bool(found) and _ABOUT_THE_MAIL.search(text) is not None


def is_personal(text: str) -> bool:
    return text.startswith("i ") or " i " in text or text.endswith("?")


def _introduces(lines: Sequence[str], index: int) -> bool:
    """Whether the text above a line leads up to it."""
    above = _without_filler(lines, index)
    return not above or lines[above - 1].rstrip().endswith((":", " at", " see"))


def _is_sent_from(line: str) -> bool:
    line = line[:200].strip().lower()
    if not line.startswith(phrases.SENT_FROM):
        return False
    # "Sent from the depot on 3 March." is a sentence about a parcel.
    if line.endswith(".") and " my " not in line and not _DEVICE.search(_DIGITS.sub("", line)):
        return False
    words = len(line.split())
    return words <= 4 or (words <= 12 and _DEVICE.search(line) is not None and ", " not in line)


def _is_prose(line: str) -> bool:
    words = line.split()
    plain_words = sum(word.isalpha() and word.islower() for word in words)
    is_sentence = line.rstrip().endswith((".", "?", "!", ":")) and (plain_words > 0 or words[-1].islower())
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


def _long_card_start(lines: Sequence[str], end: int, sender: str) -> int:
    """A card with a phone number under a closing stays a signature when a motto or small print follows it."""
    size = 0
    for index in range(end - 1, 0, -1):
        line = lines[index]
        size += len(line) + 1
        if size > _LONGEST_LONG_CARD:
            break
        if 2 < len(line) < 32 and line.strip().lower().startswith(phrases.CLOSINGS):
            if not _PHONE.search("\n".join(lines[index:end])):
                break
            stop = next((place for place in range(index + 1, end) if _is_prose(lines[place].strip())), end)
            start = _card_start(lines, stop, sender)
            is_card = start < stop and _PHONE.search("\n".join(lines[start:stop]))
            return start if is_card and not any(map(_is_afterthought, lines[stop:end])) else end
    return end


def _is_afterthought(line: str) -> bool:
    return bool(_AFTERTHOUGHT.match(line)) or line.rstrip().endswith(":") or is_personal(line.lower())


def _mentions(text: str, sender: str) -> bool:
    """Someone else's contact details are news, not a signature. An unknown sender may be anyone."""
    names = _WORD.findall(sender[:300].lower())
    text = text.lower()
    return not names or any(name in text for name in names if name not in ("com", "org", "net"))
