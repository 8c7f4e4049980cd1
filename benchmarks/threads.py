"""How well our threads agree with notmuch's, in one mailbox and dealt out across three."""

import argparse
import random
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks.corpora import add_mail_option, mboxes, real_messages
from benchmarks.notmuch import Notmuch
from benchmarks.pairs import score_pairs
from integration_tests.fake_gmail import FakeMailbox, write_takeout
from integration_tests.warehouses import load_records, mbox_records

SETS = ("bitcoin-dev", "usrp-users")
COPIES = "select message_id_header, thread_id from gmail_messages_by_account"


def through_gmail(messages: list[bytes], count: int, scratch: Path) -> Iterator[dict[str, Any]]:
    """Each message in one of `count` mailboxes, which thread their own share by references and subject."""
    chance = random.Random(0)
    boxes = [FakeMailbox(f"reader{number}@example.com") for number in range(count)]
    for raw in messages:
        chance.choice(boxes).deliver(raw)
    for box in boxes:
        yield from mbox_records(write_takeout(box, scratch / "export.mbox"), box.address)


def report(name: str, folder: Path, scratch: Path) -> None:
    messages = list(real_messages(name, folder=folder))
    notmuch = Notmuch(scratch / "maildir", messages)
    notmuch.run("new")
    truth = notmuch.threads()
    layouts = {
        "a plain mbox": mbox_records(mboxes(name, folder)[name]),
        "one Gmail mailbox": through_gmail(messages, 1, scratch),
        "three Gmail mailboxes": through_gmail(messages, 3, scratch),
    }
    for layout, records in layouts.items():
        copies = load_records(scratch / f"{layout}.duckdb", records).sql(COPIES).to_pylist()
        score = score_pairs({copy["message_id_header"]: copy["thread_id"] for copy in copies}, truth)
        print(
            f"| {name} | {layout} | {score.precision:.4f} | {score.recall:.4f} | {score.f1:.4f} |", flush=True
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=SETS)
    add_mail_option(parser)
    options = parser.parse_args()
    print("| Set | Held as | Precision | Recall | F1 |\n|---|---|---|---|---|")
    for name in options.sets:
        with tempfile.TemporaryDirectory() as scratch:
            report(name, options.mail, Path(scratch))


if __name__ == "__main__":
    main()
