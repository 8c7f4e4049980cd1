"""Calls as HTTP requests, through Google's client library. One attempt each: no pacing and no retries."""

import functools
import http.client
import json
import logging
import os
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, TypeVar

import google.auth.exceptions
import httplib2
import orjson
from google_auth_httplib2 import AuthorizedHttp, Request
from googleapiclient import discovery
from googleapiclient.errors import HttpError
from googleapiclient.http import HttpRequest

from source_gmail.gmail import batch
from source_gmail.gmail.auth import MailboxToken
from source_gmail.gmail.errors import Fault, api_fault, token_fault
from source_gmail.gmail.quota import Call

Outcome = dict[str, Any] | Fault
Result = TypeVar("Result")

_TIMEOUT_SECONDS = 60
_NO_ANSWER = (
    OSError,
    http.client.HTTPException,
    httplib2.HttpLib2Error,
    google.auth.exceptions.TransportError,
)

# At the debug level these libraries log whole requests and replies.
for _library in ("googleapiclient", "google_auth_httplib2", "google.auth", "google.oauth2"):
    logging.getLogger(_library).setLevel(logging.ERROR)


class Transport:
    def __init__(self, token: MailboxToken) -> None:
        self._token = token
        endpoint = os.environ.get("GMAIL_API_ENDPOINT") or "https://gmail.googleapis.com"
        self._root = endpoint.rstrip("/") + "/"
        self._local = threading.local()
        self._connections: list[AuthorizedHttp] = []
        self._has_batch_endpoint = True

    def send(self, calls: Sequence[Call]) -> list[Outcome]:
        requests = [self._request(call) for call in calls]
        if len(requests) > 1 and self._has_batch_endpoint:
            outcomes = self._attempt(lambda: self._send_batch(requests))
            if not isinstance(outcomes, Fault):
                return outcomes
            if outcomes.is_from_token_endpoint or not _refuses_batching(outcomes):
                return [outcomes] * len(requests)
            self._has_batch_endpoint = False
        return [self._attempt(request.execute) for request in requests]

    def close(self) -> None:
        for connection in self._connections:
            connection.close()

    def _send_batch(self, requests: Sequence[HttpRequest]) -> list[Outcome] | Fault:
        connection = self._connection()
        if not self._token.valid:
            self._token.refresh(Request(connection.http))
        content_type, body = batch.pack([request.uri for request in requests], self._token.token)
        # Google compresses a reply only for a user agent that says "gzip".
        headers = {"content-type": content_type, "user-agent": "source-gmail (gzip)"}
        response, content = connection.request(f"{self._root}batch", "POST", body, headers)
        if response.status != 200:
            return api_fault(response.status, response, content)
        replies = batch.unpack(response.get("content-type", ""), content)
        if any(reply.status == 401 for reply in replies.values()):
            self._token.refresh(Request(connection.http))
        return [_outcome(replies.get(index)) for index in range(len(requests))]

    def _request(self, call: Call) -> HttpRequest:
        request = _method(self._root, call.method)(userId="me", prettyPrint=False, **call.params)
        request.http = self._connection()
        request.postproc = lambda response, body: _outcome(batch.Reply(response.status, response, body))
        return request

    def _connection(self) -> AuthorizedHttp:
        """httplib2 is not thread-safe."""
        if not hasattr(self._local, "http"):
            self._local.http = AuthorizedHttp(self._token, httplib2.Http(timeout=_TIMEOUT_SECONDS))
            self._connections.append(self._local.http)
        return self._local.http

    def _attempt(self, execute: Callable[[], Result]) -> Result | Fault:
        try:
            return execute()
        except google.auth.exceptions.RefreshError as error:
            return token_fault(error.args[1] if len(error.args) > 1 else None, error.retryable)
        except HttpError as error:
            return api_fault(error.resp.status, error.resp, error.content)
        except _NO_ANSWER as error:
            self._connection().close()
            return Fault(0, type(error).__name__)


def _refuses_batching(fault: Fault) -> bool:
    """Such a fault says nothing of the parts, which would fail in every later batch too."""
    return fault.status in (404, 405, 413, 415, 501) or (fault.status == 400 and not fault.is_precondition)


@functools.cache
def _method(root: str, name: str) -> Callable[..., Any]:
    *collections, verb = name.split(".")
    resource = _users(root)
    for collection in collections:
        resource = getattr(resource, collection)()
    return getattr(resource, verb)


@functools.cache
def _users(root: str) -> Any:
    # Each request is given its own connection later; this one only stops a search for default credentials.
    options = {"api_endpoint": root}
    return discovery.build(
        "gmail", "v1", http=httplib2.Http(), client_options=options, static_discovery=True
    ).users()


def _outcome(reply: batch.Reply | None) -> Outcome:
    if reply and reply.status >= 300:
        return api_fault(*reply)
    with suppress(ValueError, RecursionError):
        if reply and isinstance(resource := {} if reply.status == 204 else _parse(reply.body), dict):
            return resource
    return Fault(0, "incomplete_reply")


def _parse(body: bytes) -> Any:
    try:
        return orjson.loads(body)
    except orjson.JSONDecodeError:
        # Half of a surrogate pair, or a bad byte, would make every reader downstream drop the record.
        text = json.dumps(json.loads(body.decode("utf-8", "replace")), ensure_ascii=False)
        return json.loads(text.encode("utf-16", "surrogatepass").decode("utf-16", "replace"))
