"""Who wrote a mail and who got it, also where a list put its own address in From."""

import re
from functools import lru_cache

from destination_warehouse.mail.address_lists import Address, parse_addresses
from destination_warehouse.mail.addresses import canonical_email, organization_of
from destination_warehouse.mail.headers import Headers
from destination_warehouse.mail.types import Participant, Role

_RECIPIENT_ROLES: dict[str, Role] = {"to": "recipient", "cc": "cced", "bcc": "bcced"}
_LIST_HEADERS = ("list-post", "list-id", "mailing-list", "x-beenthere", "x-mailing-list", "x-google-group-id")
_ORIGINAL_SENDER_HEADERS = ("x-original-from", "x-original-sender", "x-mailfrom", "x-original-author")
_VIA = re.compile(r" \(?via ", re.IGNORECASE)
_LIST_ADDRESS = re.compile(r"[\w.+@-]++")
# groups.io and SourceForge-like relays write ann=example.com@groups.io.
_FOLDED_IN = re.compile(r"([^=@]++)=([\w-]++(?:\.[\w-]++)++)@")
_LONGEST_CACHED_HEADER = 1000


def read_participants(headers: Headers) -> tuple[tuple[Participant, ...], str | None]:
    """The participants in the order of their roles, and the address in From."""
    senders = _in_role("sender", headers.get("from", "")) or _in_role("sender", headers.get("sender", ""))
    from_email = senders[0].email if senders else None
    author = _author_behind_list(senders[0], headers) if senders else None
    if author:
        senders = _participants("sender", [author])
    everyone = list(senders)
    for name, role in _RECIPIENT_ROLES.items():
        people = _in_role(role, headers[name]) if name in headers else ()
        if author and role == "cced":
            # Mailman moves the author to Cc when it takes over From.
            others = (person for person in people if person.email != senders[0].email)
            people = tuple(person._replace(position=index) for index, person in enumerate(others))
        everyone += people
    return tuple(everyone), from_email


def _in_role(role: Role, header: str) -> tuple[Participant, ...]:
    if len(header) > _LONGEST_CACHED_HEADER:
        return _participants(role, parse_addresses(header))
    return _remembered(role, header)


@lru_cache(maxsize=4096)
def _remembered(role: Role, header: str) -> tuple[Participant, ...]:
    return _participants(role, parse_addresses(header))


def _participants(role: Role, addresses: list[Address]) -> tuple[Participant, ...]:
    by_email: dict[str, Participant] = {}
    for address, name, raw in addresses:
        email = canonical_email(address)
        if email not in by_email:
            domain = email.rpartition("@")[2]
            by_email[email] = Participant(
                role, len(by_email), email, address, name, raw, domain, organization_of(domain)
            )
    return tuple(by_email.values())


def _author_behind_list(shown: Participant, headers: Headers) -> Address | None:
    """Lists take over From to pass DMARC, and name the author in another header."""
    name, *via = _VIA.split(shown.name or "", maxsplit=1)
    name = name.strip("'\" ")
    list_headers = " ".join([headers[key] for key in _LIST_HEADERS if key in headers])
    if not list_headers and not (via and headers.keys() & _ORIGINAL_SENDER_HEADERS):
        return None
    if not via and not _is_list_address(shown.address, list_headers):
        return None
    if via and (folded := _FOLDED_IN.match(shown.address)):
        return Address(f"{folded[1]}@{folded[2]}", name or None, shown.participant_raw)
    candidates = _others(shown, headers, *_ORIGINAL_SENDER_HEADERS)
    if via:
        copied = [other for other in _others(shown, headers, "reply-to", "cc") if other.name == name]
        # X-MailFrom is the envelope's sender, which may be a bounce address, so a matching name is better.
        candidates = [*_others(shown, headers, "x-original-from"), *copied, *candidates]
        candidates += [
            other
            for other in _others(shown, headers, "reply-to")
            if not _is_list_address(other.address, list_headers[:_LONGEST_CACHED_HEADER])
        ]
    if not candidates:
        return None
    return candidates[0]._replace(
        name=candidates[0].name or (name if via and "@" not in name else "") or None
    )


def _is_list_address(address: str, list_headers: str) -> bool:
    list_id = address.replace("@", ".")
    return any(word in (address, list_id) for word in _LIST_ADDRESS.findall(list_headers.lower()))


def _others(shown: Participant, headers: Headers, *names: str) -> list[Address]:
    return [
        Address(person.address, person.name, person.participant_raw)
        for name in names
        for person in _in_role("sender", headers.get(name, ""))
        if person.email != shown.email
    ]
