"""Gmail's prices and budgets, and the pacing that stays within them."""

import threading
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from source_gmail.clock import Clock, Stopped
from source_gmail.gmail.errors import backoff

BUDGETS = {"legacy": 15_000, "2026": 6_000}  # units per mailbox and minute
# Legacy; 2026 without a payload; 2026 with one. Any other method costs 1.
_PRICES = {
    "messages.get": (5, 20, 60),
    "threads.get": (10, 40, 120),
    "messages.attachments.get": (5, 20, 20),
    "messages.list": (5, 5, 5),
    "drafts.list": (5, 5, 5),
    "threads.list": (10, 10, 10),
    "history.list": (2, 2, 2),
}
# Gmail counts in fixed minutes whose start is unknown, so no trailing minute may exceed the budget.
# The extra second allows for calls that arrive closer together than they were sent.
_WINDOW_SECONDS = 61.0
_BUCKET_SECONDS = 0.25
MAX_IN_FLIGHT = 20  # batch parts count too; Gmail starts to refuse near 25
_SUCCESSES_PER_WIDENING = 300
_STRIKES_TO_INFER_TIER = 4


class Call(NamedTuple):
    method: str  # as Google's quota table names it
    params: dict[str, Any]

    def price(self, tier: str) -> int:
        legacy, light, full = _PRICES.get(self.method, (1, 1, 1))
        return legacy if tier == "legacy" else full if self.params.get("format") == "full" else light


class Tier:
    """The Cloud project's quota tier, which all of its mailboxes share."""

    def __init__(self, setting: str, units_per_minute: int | None) -> None:
        self.is_automatic = setting == "auto"
        self.known = None if self.is_automatic else setting
        self._units_per_minute = units_per_minute

    @property
    def assumed(self) -> str:
        """Only spending at the faster tier's pace can show which one applies."""
        return self.known or "legacy"

    def budget(self, tier: str) -> int:
        return self._units_per_minute or BUDGETS[tier]

    def learn(self, tier: str) -> None:
        if self.is_automatic and tier in BUDGETS:
            self.known = tier


@dataclass
class _Bucket:
    expires_at: float
    units: dict[str, int] = field(default_factory=lambda: dict.fromkeys(BUDGETS, 0))

    def add(self, call: Call, sign: int = 1) -> None:
        for tier in BUDGETS:
            self.units[tier] += sign * call.price(tier)


class Permit(NamedTuple):
    size: int
    bucket: _Bucket
    setbacks: int  # how many there had been, so that refusals of calls sent together count once


class Pacer:
    """Lets a mailbox's calls go as fast as its quota and its cap on concurrent calls allow."""

    def __init__(self, tier: Tier, clock: Clock, stop: threading.Event) -> None:
        self.tier, self._clock, self._stop = tier, clock, stop
        self._changed = threading.Condition()
        self._window: deque[_Bucket] = deque()
        self._in_flight, self._width = 0, MAX_IN_FLIGHT
        self._paused_until = float("-inf")
        self._setbacks = self._strikes = self._successes = 0

    def acquire(self, calls: Sequence[Call]) -> Permit:
        """Wait until at least the first call may go. The permit says how many may."""
        while not self._stop.is_set():
            with self._changed:
                now = self._clock.now()
                # After a refusal for quota, one call at a time finds out whether it is back.
                room = (1 if self._strikes else self._width) - self._in_flight
                if room <= 0:
                    self._changed.wait(0.1)
                    continue
                if now >= self._paused_until and (size := self._affordable(calls[:room], now)):
                    return self._charge(calls[:size], now)
                wake_at = self._paused_until if now < self._paused_until else self._window[0].expires_at
            self._clock.sleep_until(wake_at, self._stop)
        raise Stopped

    def release(self, permit: Permit, accepted: int) -> None:
        with self._changed:
            self._in_flight -= permit.size
            if accepted and permit.setbacks == self._setbacks:
                self._strikes = 0
                self._successes += accepted
            if self._successes >= _SUCCESSES_PER_WIDENING:
                self._successes, self._width = 0, min(self._width + 1, MAX_IN_FLIGHT)
            if not self.tier.known and accepted and self._spent("2026") > 3 * BUDGETS["2026"]:
                self.tier.learn("legacy")  # more than even two of the other tier's minutes would allow
            self._changed.notify_all()

    def pause(self, permit: Permit, call: Call, seconds: float | None, named_tier: str | None) -> bool:
        """Gmail refused the call for quota: hold back every other too. True if that is news."""
        with self._changed:
            permit.bucket.add(call, -1)
            if is_news := permit.setbacks == self._setbacks:
                self._setbacks += 1
                self._strikes += 1
            wait = seconds or backoff(self._strikes)
            self._paused_until = max(self._paused_until, self._clock.now() + wait)
            if named_tier:
                self.tier.learn(named_tier)
            elif self._strikes >= _STRIKES_TO_INFER_TIER and not self.tier.known and self._is_spent_as_2026():
                self.tier.learn("2026")
            return is_news

    def thin_out(self, permit: Permit, call: Call) -> None:
        """Gmail refused the call as one too many at once. Other apps on the mailbox share that cap."""
        with self._changed:
            permit.bucket.add(call, -1)
            if permit.setbacks == self._setbacks:
                self._setbacks += 1
                self._successes, self._width = 0, max(min(self._width, self._in_flight) // 2, 1)

    def _is_spent_as_2026(self) -> bool:
        return 0.9 * BUDGETS["2026"] <= self._spent("2026") <= 2.1 * BUDGETS["2026"]

    def _spent(self, tier: str) -> int:
        return sum(bucket.units[tier] for bucket in self._window)

    def _affordable(self, calls: Sequence[Call], now: float) -> int:
        while self._window and self._window[0].expires_at <= now:
            self._window.popleft()
        tier = self.tier.assumed
        left = self.tier.budget(tier) - self._spent(tier)
        for index, call in enumerate(calls):
            left -= call.price(tier)
            if left < 0:
                # A call dearer than the whole budget goes when nothing else has been spent.
                return index if self._window else max(index, 1)
        return len(calls)

    def _charge(self, calls: Sequence[Call], now: float) -> Permit:
        if not self._window or self._window[-1].expires_at < now + _WINDOW_SECONDS - _BUCKET_SECONDS:
            self._window.append(_Bucket(now + _WINDOW_SECONDS))
        for call in calls:
            self._window[-1].add(call)
        self._in_flight += len(calls)
        return Permit(len(calls), self._window[-1], self._setbacks)
