"""How well copies merge into messages, beside merging on Message-ID alone."""

import argparse
import csv
import tempfile
from itertools import chain
from pathlib import Path

from benchmarks.corpora import add_mail_option, mail_set, mboxes
from benchmarks.pairs import PairScore, score_pairs
from integration_tests.warehouses import load_records, mbox_records

SETS = ("crossposted-lists", "enron-inboxes")
COPIES = "select _account, gmail_message_id, message_id_header, message_id from gmail_messages_by_account"


def measure(name: str, folder: Path, scratch: Path) -> dict[str, PairScore]:
    records = (mbox_records(path, f"{owner}@example.com") for owner, path in mboxes(name, folder).items())
    copies = load_records(scratch / f"{name}.duckdb", chain.from_iterable(records)).sql(COPIES).to_pylist()
    headers = dict(enumerate(copy["message_id_header"] for copy in copies))
    ours = dict(enumerate(copy["message_id"] for copy in copies))
    # The cross-posted set defines its duplicates by Message-ID; Enron gave every copy an id of its own.
    truth = headers
    if name == "enron-inboxes":
        with (mail_set(name, folder) / "messages.tsv").open(encoding="utf-8", newline="") as file:
            rows = csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
            groups = {row["message_id"].strip("<>"): row["copy_group"] for row in rows}
        truth = {copy: groups[header.strip("<>")] for copy, header in headers.items()}
    return {"ours": score_pairs(ours, truth), "Message-ID alone": score_pairs(headers, truth)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_mail_option(parser)
    options = parser.parse_args()
    print("| Set | True pairs | Method | Precision | Recall |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        for name in SETS:
            for method, score in measure(name, options.mail, Path(scratch)).items():
                print(
                    f"| {name} | {score.true_pairs} | {method} | {score.precision:.4f} | {score.recall:.4f} |"
                )


if __name__ == "__main__":
    main()
