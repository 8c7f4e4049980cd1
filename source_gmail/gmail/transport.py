"""Calls as HTTP requests, through Google's client library. One attempt each: no pacing and no retries."""

import functools
import http.client
import json
import logging
import os
import threading
from collections.abc import Callable, Sequence
from typing import Any

import google.auth.exceptions
import httplib2
import orjson
from google_auth_httplib2 import AuthorizedHttp
from googleapiclient import discovery
from googleapiclient.errors import BatchError, HttpError
from googleapiclient.http import BatchHttpRequest

from source_gmail.gmail.auth import MailboxToken
from source_gmail.gmail.errors import Fault, api_fault, token_fault
from source_gmail.gmail.quota import Call

Outcome = dict[str, Any] | Fault

_TIMEOUT_SECONDS = 60
_NO_ANSWER = (
    OSError,
    http.client.HTTPException,
    httplib2.HttpLib2Error,
    google.auth.exceptions.TransportError,
    BatchError,
    KeyError,  # a batch's reply lacks a part
    ValueError,  # a reply that was cut short
)

# At the debug level these libraries log whole requests and replies.
for _library in ("googleapiclient", "google_auth_httplib2", "google.auth", "google.oauth2"):
    logging.getLogger(_library).setLevel(logging.ERROR)


class Transport:
    def __init__(self, token: MailboxToken) -> None:
        self._token = token
        self._root = (os.environ.get("GMAIL_API_ENDPOINT") or "https://gmail.googleapis.com").rstrip(
            "/"
        ) + "/"
        self._local = threading.local()
        self._connections: list[AuthorizedHttp] = []
        self._has_batch_endpoint = True

    def send(self, calls: Sequence[Call]) -> list[Outcome]:
        if len(calls) == 1 or not self._has_batch_endpoint:
            return [self._attempt(self._request(call).execute) for call in calls]
        outcomes: dict[str, Outcome] = {}

        def collect(index: str, resource: dict[str, Any], error: HttpError | None) -> None:
            outcomes[index] = _fault(error) if error else resource

        batch = BatchHttpRequest(callback=collect, batch_uri=f"{self._root}batch")
        for index, call in enumerate(calls):
            batch.add(self._request(call), request_id=str(index))
        failure = self._attempt(batch.execute)
        if isinstance(failure, Fault) and failure.is_not_found:
            self._has_batch_endpoint = False
            return self.send(calls)
        return [outcomes.get(str(index), failure) for index in range(len(calls))]

    def close(self) -> None:
        for connection in self._connections:
            connection.close()

    def _request(self, call: Call) -> Any:
        request = _method(self._root, call.method)(userId="me", prettyPrint=False, **call.params)
        request.http, request.postproc = self._connection(), _parse
        return request

    def _connection(self) -> AuthorizedHttp:
        """httplib2 is not thread-safe."""
        if not hasattr(self._local, "http"):
            self._local.http = AuthorizedHttp(self._token, httplib2.Http(timeout=_TIMEOUT_SECONDS))
            self._connections.append(self._local.http)
        return self._local.http

    def _attempt(self, execute: Callable[[], Any]) -> Outcome:
        try:
            return execute()
        except google.auth.exceptions.RefreshError as error:
            return token_fault(error.args[1] if len(error.args) > 1 else None, error.retryable)
        except _NO_ANSWER as error:
            self._connection().close()
            return Fault(0, type(error).__name__)
        except HttpError as error:
            return _fault(error)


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


def _fault(error: HttpError) -> Fault:
    return api_fault(error.resp.status, error.resp, error.content)


def _parse(response: httplib2.Response, body: bytes) -> dict[str, Any]:
    if response.status == 204:
        return {}
    try:
        return orjson.loads(body)
    except orjson.JSONDecodeError:
        # Half of a surrogate pair, or a bad byte, would make every reader downstream drop the record.
        text = json.dumps(json.loads(body.decode("utf-8", "replace")), ensure_ascii=False)
        return json.loads(text.encode("utf-16", "surrogatepass").decode("utf-16", "replace"))
