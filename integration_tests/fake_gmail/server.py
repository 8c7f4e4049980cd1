"""The sample's Gmail server, with a quota, latency, a concurrency cap and faults put in front of it."""

import functools
import json
import threading
import time
from collections import Counter

import orjson

from destination_warehouse.app.sample.methods import PAGE_TOKEN_PREFIX, Call
from destination_warehouse.app.sample.replies import Reply, token_error
from destination_warehouse.app.sample.server import NO_SUCH_PAGE, GmailServer
from integration_tests.fake_gmail.faults import ERRORS, Rule
from integration_tests.fake_gmail.quota import BUDGETS, Meter

PAGE_FAULTS = ("empty_page", "promise_page")
LISTS = ("messages.list", "threads.list", "history.list", "drafts.list")


class FakeGmail(GmailServer):
    def __init__(
        self,
        *mailboxes,
        tier="2026",
        limited=False,
        units_per_minute=None,
        latency=0.0,
        concurrency=None,
        batch=True,
        clock=time.monotonic,
    ):
        super().__init__(*mailboxes)
        self.meter = Meter(tier, units_per_minute or (BUDGETS[tier] if limited else None), clock)
        self.latency, self.concurrency, self.batch = latency, concurrency, batch
        self._faults, self._hooks = [], []
        self._in_flight = Counter()
        self._lock = threading.Lock()

    def service_account_config(self, addresses=None, **settings):
        """A source config that impersonates the given mailboxes, by default all."""
        key = {
            "type": "service_account",
            "project_id": "fake-project",
            "private_key_id": "1",
            "private_key": _private_key(),
            "client_email": "reader@fake-project.example.com",
            "client_id": "1",
            "token_uri": f"{self.url}token",
        }
        credentials = {"auth_type": "Service", "service_account_info": json.dumps(key)}
        mailboxes = list(self.mailboxes if addresses is None else addresses)
        return {"credentials": credentials, "mailboxes": mailboxes, **settings}

    def consent_code(self, address):
        """The code that Google's consent page would hand to the redirect address."""
        return f"code-of-{address}"

    def fail(self, fault, method=None, *, id=None, mailbox=None, times=1, after=0):
        if fault in PAGE_FAULTS:
            method = method or LISTS
        elif isinstance(fault, str) and fault != "drop_connection":
            fault = ERRORS[fault]
        self._faults.append(rule := Rule(fault, method, id, mailbox, times, after))
        return rule

    def before(self, method, action, *, id=None, mailbox=None, times=1, after=0):
        self._hooks.append(rule := Rule(action, method, id, mailbox, times, after))
        return rule

    def heal(self):
        self._faults, self._hooks = [], []

    def suspend(self, address):
        self.fail("mail_not_enabled", mailbox=address, times=None)

    def expire_access_tokens(self):
        self._access_tokens.clear()

    def _fault(self, method, id=None, mailbox=None):
        with self._lock:
            actions = [rule.effect for rule in self._hooks if rule.fires(method, id, mailbox)]
            fault = next((rule.effect for rule in self._faults if rule.fires(method, id, mailbox)), None)
        for action in actions:
            action()
        if fault == "drop_connection":
            raise ConnectionAbortedError
        return fault

    def _grant(self, form):
        if fault := self._fault("token"):
            return fault
        if form.get("grant_type") != "authorization_code":
            return super()._grant(form)
        address = form["code"].removeprefix(self.consent_code(""))
        if address not in self.mailboxes:
            return token_error(400, "invalid_grant", "Malformed auth code.")
        refresh = {"refresh_token": self.oauth_config(address)["credentials"]["client_refresh_token"]}
        return Reply(200, orjson.dumps(orjson.loads(super()._grant(refresh).body) | refresh))

    def _answer_batch(self, request):
        if not self.batch:
            return NO_SUCH_PAGE
        return self._fault("batch") or super()._answer_batch(request)

    def _answer_together(self, calls):
        with self._lock:
            calls = [self._admit(call) if isinstance(call, Call) else call for call in calls]
        try:
            if self.latency:
                time.sleep(self.latency)
            return super()._answer_together(calls)
        finally:
            with self._lock:
                self._in_flight.subtract(call.mailbox.address for call in calls if isinstance(call, Call))

    def _admit(self, call):
        address = call.mailbox.address
        if self.concurrency and self._in_flight[address] >= self.concurrency:
            self.meter.refused += 1
            return ERRORS["too_many_concurrent"]
        self._in_flight[address] += 1
        self.meter.peak_in_flight = max(self.meter.peak_in_flight, self._in_flight[address])
        return call

    def _answer(self, call):
        fault = self._fault(call.method, call.id, call.mailbox.address)
        if isinstance(fault, Reply):
            return fault
        if not self.meter.charge(call):
            return ERRORS[f"quota_{self.meter.tier}"]
        reply = super()._answer(call)
        return _with_page_fault(call, reply, fault) if fault and reply.status == 200 else reply


def _with_page_fault(call, reply, fault):
    page = orjson.loads(reply.body)
    if fault == "empty_page":
        page.pop(call.method.removesuffix(".list"), None)
        page["nextPageToken"] = call.param("pageToken", f"{PAGE_TOKEN_PREFIX}0")
    else:
        offset = int(call.param("pageToken", "0").removeprefix(PAGE_TOKEN_PREFIX))
        end = offset + len(page.get(call.method.removesuffix(".list"), ()))
        page.setdefault("nextPageToken", f"{PAGE_TOKEN_PREFIX}{end}")
    return Reply(200, orjson.dumps(page))


@functools.cache
def _private_key():
    from cryptography.hazmat.primitives import serialization
    from cryptography.hazmat.primitives.asymmetric import rsa

    key = rsa.generate_private_key(public_exponent=65537, key_size=2048)
    pem = key.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    return pem.decode()
