"""From a message resource of Gmail's API to what the copy says."""

import re
from typing import Any

from destination_warehouse.mail import headers as header
from destination_warehouse.mail.bodies import read_body
from destination_warehouse.mail.fingerprints import fingerprint
from destination_warehouse.mail.kinds import kind_of
from destination_warehouse.mail.limits import MAX_ANALYSED_CHARS
from destination_warehouse.mail.participants import read_participants
from destination_warehouse.mail.quotes import split_body
from destination_warehouse.mail.subjects import clean_subject
from destination_warehouse.mail.types import ParsedCopy

_ARMOUR_START = "-----BEGIN PGP MESSAGE-----"
_ARMOUR = re.compile(rf"^{_ARMOUR_START}.*?(?:-----END PGP MESSAGE-----|\Z)", re.DOTALL | re.MULTILINE)


def parse_copy(record: dict[str, Any]) -> ParsedCopy:
    """Never raises: a field that is missing or has the wrong type counts as empty."""
    payload = record["payload"] if isinstance(record.get("payload"), dict) else {}
    # dbt-nexus keeps the headers at the top of the record.
    headers = header.read_headers(payload.get("headers") or record.get("headers"))
    body = read_body(payload, headers)
    participants, from_header_email = read_participants(headers)
    sender = participants[0] if participants and participants[0].role == "sender" else None
    sender_email, sender_name = (sender.email, sender.name) if sender else (None, None)
    raw_subject = header.one_line(header.decode_words(headers.get("subject", "")))
    subject = clean_subject(raw_subject, _list_names(headers))
    message_id = header.own_id(headers.get("message-id", ""))
    in_reply_to = header.parent_id(headers.get("in-reply-to", ""))
    references = tuple(dict.fromkeys(header.message_ids(headers.get("references", ""))))
    opening = body.text[:MAX_ANALYSED_CHARS]
    readable, ciphertexts = _ARMOUR.subn("", opening) if _ARMOUR_START in opening else (opening, 0)
    parts = split_body(
        readable, sender_name=sender_name, sender_email=sender_email, is_forward=subject.is_forward
    )
    kind = kind_of(headers, sender_email)
    return ParsedCopy(
        message_id_header=message_id,
        in_reply_to=in_reply_to,
        is_in_reply_to_bare=in_reply_to is not None and "<" not in headers["in-reply-to"],
        references=references,
        sent_at=header.sent_at(headers.get("date", "")),
        received_at=header.received_at(record.get("internalDate")),
        raw_subject=raw_subject,
        subject=subject.text,
        is_forward=subject.is_forward,
        sender_email=sender_email,
        sender_name=sender_name,
        from_header_email=from_header_email,
        participants=participants,
        attachments=body.attachments,
        auto_submitted_header=_line(headers, "auto-submitted"),
        precedence_header=_line(headers, "precedence"),
        list_id_header=_line(headers, "list-id"),
        list_unsubscribe_header=_line(headers, "list-unsubscribe"),
        x_auto_response_suppress_header=_line(headers, "x-auto-response-suppress"),
        x_autoreply_header=_line(headers, "x-autoreply"),
        x_autorespond_header=_line(headers, "x-autorespond"),
        is_list=kind.is_list,
        is_automated=kind.is_automated,
        is_marketing=kind.is_marketing,
        is_encrypted=body.is_encrypted or ciphertexts > 0,
        is_truncated=body.is_truncated or record.get("_row_truncated") is True,
        body_text=body.text,
        body_html=body.html,
        new_text=parts.new_text if len(opening) == len(body.text) else body.text,
        fingerprints=fingerprint(
            subject=subject.text,
            body_text=opening,
            parts=parts,
            participants=participants,
            attachments=body.attachments,
            has_html=body.html is not None,
            root_message_id=references[0] if references else in_reply_to or message_id,
        ),
    )


def _list_names(headers: header.Headers) -> str:
    return " ".join([headers[name] for name in ("list-id", "list-post", "mailing-list") if name in headers])


def _line(headers: header.Headers, name: str) -> str | None:
    return (header.one_line(headers[name]) or None) if name in headers else None
