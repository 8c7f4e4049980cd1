"""Turns a message into the terms that the local model counts."""

import re
from collections.abc import Callable
from itertools import pairwise

from destination_warehouse.enrich.categories.mail import Mail

# Cutting words short joins "schedule" and "scheduling" in any language that inflects at the end.
_STEM_LETTERS = 6
_TERM = re.compile(
    r"[\u3040-\u30ff\u3400-\u9fff]{1,2}"  # Chinese and Japanese have no spaces
    rf"|(?<![^\W\d_])[^\W\d_]{{1,{_STEM_LETTERS}}}"
    r"|[?!$€£]|(?<=\d):(?=\d\d)"
)
_OPENING_CHARACTERS = 600
_MOST_RECIPIENTS = 10


def stems(text: str) -> list[str]:
    return _TERM.findall(text.lower())


def _body(mail: Mail) -> list[str]:
    return stems(f"{mail.subject} {mail.body_text} {' '.join(mail.file_names)}")


def _own_words(mail: Mail) -> list[str]:
    """With pairs of words, since "let me know" says what a message is for and its single words do not."""
    words = stems(f"{mail.subject} {mail.new_text[:_OPENING_CHARACTERS]}")
    return [*words, *map(" ".join, pairwise(words))]


def _people(mail: Mail) -> list[str]:
    sender = [
        f"from {part}" for address in mail.sender_addresses[:1] for part in (address, address.split("@")[-1])
    ]
    return sender + list(mail.recipients[:_MOST_RECIPIENTS])


def _shape(mail: Mail) -> list[str]:
    sizes = {
        "new": mail.new_length // 16,
        "quoted": max(mail.body_length - mail.new_length, 0) // 16,
        "body": mail.body_length // 16,
        "recipients": len(mail.recipients),
        "files": len(mail.file_names),
    }
    # One term for each doubling reached, so that near sizes share most of theirs.
    steps = [f"{name} {step}" for name, size in sizes.items() for step in range(size.bit_length() + 1)]
    return [*steps, *mail.kinds, f"reply {mail.raw_subject != mail.subject}", f"titled {bool(mail.subject)}"]


# Each view of a message, and its share in how alike two messages are.
VIEWS: dict[Callable[[Mail], list[str]], float] = {
    _body: 0.33,
    _own_words: 0.33,
    _people: 0.12,
    _shape: 0.22,
}
