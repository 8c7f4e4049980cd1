from contextlib import ExitStack

import pytest

from integration_tests.fake_gmail import FakeGmail


@pytest.fixture
def serve_gmail(monkeypatch):
    """Starts a FakeGmail with the given mailboxes and options, and points the environment at it."""
    with ExitStack() as servers:

        def serve(*mailboxes, **options):
            gmail = servers.enter_context(FakeGmail(*mailboxes, **options))
            for name, value in gmail.env.items():
                monkeypatch.setenv(name, value)
            return gmail

        yield serve
