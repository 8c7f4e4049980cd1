"""Reading mboxrd files, and writing them as Google Takeout does."""

import gzip
import re
from datetime import UTC, datetime, timedelta
from email.header import Header
from pathlib import Path

TAKEOUT_NAMES = {"DRAFT": "Drafts"}


def read_mbox(path):
    path = Path(path)
    with (gzip.open if path.suffix == ".gz" else open)(path, "rb") as file:
        lines = None
        for line in file:
            if line.startswith(b"From "):
                if lines:
                    yield _message(lines)
                lines = []
            elif lines is not None:
                lines.append(line)
        if lines:
            yield _message(lines)


def _message(lines):
    if not lines[-1].strip():
        lines.pop()
    return re.sub(rb"\n>(>*From )", rb"\n\1", b"".join(lines))


def takeout_entry(raw, gmail_id, thread_id, label_names, received_ms):
    received = datetime(1970, 1, 1, tzinfo=UTC) + timedelta(milliseconds=max(received_ms, 0))
    labels = ",".join(f'"{name}"' if "," in name else name for name in label_names)
    if not labels.isascii():
        labels = Header(labels, "utf-8", header_name="X-Gmail-Labels").encode()
    head = (
        f"From {int(gmail_id, 16)}@xxx {received:%a %b %d %H:%M:%S +0000 %Y}\n"
        f"X-GM-THRID: {int(thread_id, 16)}\nX-Gmail-Labels: {labels}\n"
    )
    body = re.sub(rb"\n(>*From )", rb"\n>\1", raw.replace(b"\r\n", b"\n"))
    return (head.encode() + body + (b"\n" if body.endswith(b"\n") else b"\n\n")).replace(b"\n", b"\r\n")


def write_takeout(mailbox, path, ids=None):
    path = Path(path)
    with gzip.open(path, "wb", compresslevel=1) if path.suffix == ".gz" else path.open("wb") as file:
        # Takeout is not sorted by date.
        for gmail_id in sorted(mailbox.copies if ids is None else ids, key=lambda id: id[::-1]):
            copy = mailbox.copies[gmail_id]
            names = _label_names(mailbox, copy.labels)
            file.write(takeout_entry(copy.raw, copy.id, copy.thread_id, names, copy.received_ms))
    return path


def _label_names(mailbox, label_ids):
    names = [
        TAKEOUT_NAMES.get(label, label.replace("_", " ").title()) if name == label else name
        for label in label_ids
        if (name := mailbox.labels.get(label))
    ]
    if not {"INBOX", "SENT", "DRAFT", "SPAM", "TRASH"} & set(label_ids):
        names.insert(0, "Archived")
    return names if "UNREAD" in label_ids else [*names, "Opened"]
