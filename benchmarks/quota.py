"""What syncs cost in quota units, by the fake Gmail's meter at 2026 prices, with every mail stream selected.

    python -m benchmarks.quota [--size 300] [--sets usrp-users]

After each scenario, the records so far must add up to the mailbox, or the benchmark stops.
"""

import argparse
import random
import tempfile
from pathlib import Path
from typing import Any

import orjson

from benchmarks import corpora
from benchmarks.source_runs import MAILBOX, UNPACED, Outcome, read
from integration_tests.fake_gmail import FakeGmail, FakeMailbox, compose, write_takeout
from integration_tests.fake_gmail.quota import BUDGETS, PRICES
from integration_tests.source.harness import Replica

SETTINGS = UNPACED | {"quota_tier": "2026"}


class Connection:
    def __init__(self, gmail: FakeGmail, box: FakeMailbox) -> None:
        self.gmail, self.box, self.replica = gmail, box, Replica()

    def run(self, settings: dict[str, Any] = SETTINGS, **options: Any) -> Outcome:
        outcome = read(self.gmail, settings, self.replica.states, keep_lines=True, **options)
        self.replica.load(None, map(orjson.loads, outcome.lines))
        return outcome

    def sync(self, **settings: Any) -> int:
        """The units of a finished sync."""
        self.run(SETTINGS | settings)
        held, actual = self.replica.held(MAILBOX), self.box.label_sets()
        wanted = {copy_id for copy_id, labels in actual.items() if not labels & {"SPAM", "TRASH"}}
        if not (wanted <= held.keys() and held.items() <= actual.items()):
            raise SystemExit("The synced records differ from the mailbox.")
        return self.gmail.meter.units


def change_threads(box: FakeMailbox, share: float, chance: random.Random) -> int:
    """In turn: a deletion, a label, a reply, a move to the trash."""
    threads = chance.sample(sorted(box.threads), max(round(share * len(box.threads)), 1))
    for turn, thread_id in enumerate(threads):
        copy_id = box.threads[thread_id].copy_ids[-1]
        match turn % 4:
            case 0:
                box.delete(copy_id)
            case 1:
                box.relabel(copy_id, add=["IMPORTANT"])
            case 2:
                box.deliver(compose(), thread_id=thread_id)
            case _:
                box.trash(copy_id)
    return len(threads)


def measure_syncs(gmail: FakeGmail, box: FakeMailbox, chance: random.Random) -> int:
    connection = Connection(gmail, box)
    baseline = len(box.copies) * PRICES["messages.get"][2] + len(box.threads) * PRICES["threads.get"][2]
    first = connection.sync()
    report("First sync", first, f"baseline {baseline:,}, {baseline / first:.2f} times as many")
    report("Nothing new", connection.sync())
    for copy_id in chance.sample(sorted(box.copies), 20):
        box.relabel(copy_id, add=["STARRED"])
    report("20 label changes", connection.sync(), f"{gmail.meter.gets} gets")
    changed = change_threads(box, 0.01, chance)
    box.expire_history()
    units = connection.sync()
    report(f"Expired history, {changed} threads changed", units, f"{units / first:.1%} of the first sync")
    return first


def measure_kill(gmail: FakeGmail, box: FakeMailbox) -> None:
    repeats = []
    for share in (0.23, 0.5, 0.77):
        connection = Connection(gmail, box)
        connection.run(kill_when=lambda outcome, share=share: outcome.messages >= share * len(box.copies))
        fetched = {(charge.method, charge.id) for charge in gmail.meter.log if charge.id}
        connection.sync()
        repeats.append(sum(c.units for c in gmail.meter.log if (c.method, c.id) in fetched))
    report(
        "Refetched after a kill, worst of 3", max(repeats), f"{max(repeats) / BUDGETS['2026']:.2f} minutes"
    )


def measure_seeding(gmail: FakeGmail, box: FakeMailbox, chance: random.Random) -> None:
    by_age = sorted(box.copies, key=lambda copy_id: box.copies[copy_id].received_ms)
    exported = by_age[: round(0.98 * len(by_age))]
    with tempfile.TemporaryDirectory() as folder:
        path = write_takeout(box, Path(folder, "takeout.mbox"), exported)
        for turn, copy_id in enumerate(chance.sample(exported, len(exported) // 20)):
            if turn % 5:
                box.relabel(copy_id, add=["UNREAD"], remove=["INBOX"])
            else:
                box.delete(copy_id)
        pure, seeded = Connection(gmail, box).sync(), Connection(gmail, box).sync(takeout_path=str(path))
    report("First sync seeded by an export", seeded, f"{seeded / pure:.1%} of {pure:,} without it")


def report(scenario: str, units: int, note: str = "") -> None:
    print(f"  {scenario:<42}{units:>9,} units  {note}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--sets", nargs="+", default=["usrp-users", "bitcoin-dev"])
    parser.add_argument("--size", type=int, help="at most this many messages of each set")
    parser.add_argument("--skip-kills", action="store_true", help="leave out the slowest scenario")
    corpora.add_mail_option(parser)
    options = parser.parse_args()
    for name in options.sets:
        box = FakeMailbox.from_messages(
            MAILBOX, corpora.real_messages(name, folder=options.mail, limit=options.size)
        )
        print(f"{name}: {len(box.copies):,} messages in {len(box.threads):,} threads")
        chance = random.Random(0)
        with FakeGmail(box) as gmail:
            measure_syncs(gmail, box, chance)
            if not options.skip_kills:
                measure_kill(gmail, box)
            measure_seeding(gmail, box, chance)


if __name__ == "__main__":
    main()
