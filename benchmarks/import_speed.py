"""`gmail-warehouse import --no-embed` beside `notmuch new`, on the same mail in the same run."""

import argparse
import tempfile
import time
from pathlib import Path

from benchmarks.corpora import add_mail_option, repeated_mail, write_mbox
from benchmarks.notmuch import Notmuch
from benchmarks.processes import import_mbox, messages_held


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=30_000, help="how many messages")
    add_mail_option(parser)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        mbox = write_mbox(scratch / "mail.mbox", options.size, folder=options.mail)
        notmuch = Notmuch(
            scratch / "maildir", (mail.raw for mail in repeated_mail(options.size, folder=options.mail))
        )
        ours = import_mbox(mbox, scratch / "mail.duckdb").seconds
        started = time.perf_counter()
        notmuch.run("new")
        theirs = time.perf_counter() - started
        held = messages_held(scratch / "mail.duckdb")
        print("| Program | Messages held | Seconds | Messages a second |\n|---|---|---|---|")
        print(
            f"| notmuch new | {int(notmuch.run('count')):,} | {theirs:.1f} | {options.size / theirs:,.0f} |"
        )
        print(f"| import --no-embed | {held:,} | {ours:.1f} | {options.size / ours:,.0f} |")
        print(f"\n{theirs / ours:.1f} times as fast.")


if __name__ == "__main__":
    main()
