"""A message as the keyword index holds it."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple
from urllib.parse import unquote

import orjson
from tantivy import Document, SchemaBuilder
from xxhash import xxh3_64_intdigest

from destination_warehouse.search.index.analysis import camel_case_parts, fold
from destination_warehouse.search.index.languages import ENGLISH, language_of
from destination_warehouse.search.results import bare_message_id

# The operator that searches each kind of participant.
PEOPLE_FIELDS = {"sender": "from", "recipient": "to", "cced": "cc", "bcced": "bcc"}
HIDDEN_LABELS = frozenset({"SPAM", "TRASH"})
_LEAD_CHARS = 200
_SHORTEST_COMPOUND = 7
_EXTENSION = re.compile(r"\.([A-Za-z0-9]{1,5})$")

SCHEMA = (
    SchemaBuilder()
    .add_integer_field("email_id", indexed=True, fast=True)
    .add_integer_field("thread", fast=True)
    .add_integer_field("sent_at", fast=True)
    .add_integer_field("size", fast=True)
    .add_integer_field("recency", fast=True)
    # Exact values, each as `kind:value`.
    .add_text_field("tags", tokenizer_name="raw", index_option="basic")
    # Every word of the headers, the body with its quotes, and the files, as written and in order.
    .add_text_field("all", tokenizer_name="words")
    # What the author wrote, stemmed. It carries the ranking, so a mail outranks the replies that quote it.
    .add_text_field("own", tokenizer_name="stems", index_option="freq")
    # The subject and the first lines, which tend to say what a mail is about.
    .add_text_field("lead", tokenizer_name="stems", index_option="freq")
    # The text of its files, stemmed.
    .add_text_field("attached", tokenizer_name="stems", index_option="freq")
    # The long words of mail that is not in English. Looking inside words reads a whole dictionary.
    .add_text_field("long", tokenizer_name="words", index_option="basic")
    .add_text_field("subject", tokenizer_name="words")
    .add_text_field("from", tokenizer_name="words")
    .add_text_field("to", tokenizer_name="words")
    .add_text_field("cc", tokenizer_name="words")
    .add_text_field("bcc", tokenizer_name="words")
    .add_text_field("filename", tokenizer_name="words")
    .add_text_field("list", tokenizer_name="words")
    .add_bytes_field("stored", stored=True)
    .build()
)


class Summary(NamedTuple):
    """What can change about a message while its text stays the same."""

    email_id: int
    content_id: int
    message_id: str
    thread_id: str
    mailbox: str
    gmail_ids: dict[str, str]  # by mailbox
    label_ids: dict[str, list[str]]  # by mailbox
    sent_at: int | None  # seconds since 1970
    size: int
    subject: str
    raw_subject: str
    sender_email: str | None
    sender_name: str | None
    list_id: str | None
    is_hidden: bool  # every copy is in Spam, or every copy is in Trash
    is_deleted: bool
    category: str | None
    people: list[list[str]]  # role, address as written, address with aliases resolved, name


class Content(NamedTuple):
    """What a `content_id` stands for, and so never changes."""

    body_text: str
    new_text: str
    attached_text: str = ""  # of mail that is attached to it
    links: Sequence[str] = ()  # the targets that the text does not spell out
    filenames: Sequence[str] = ()
    has_attachment: bool = False
    is_from_own_address: bool = False
    message_id_header: str | None = None


class File(NamedTuple):
    """An attachment that has been read."""

    name: str
    members: list[str]  # the names of the files in it, if it is an archive or a mail
    text: str


class Entry(NamedTuple):
    summary: Summary
    content: Content
    files: Sequence[File] = ()

    @property
    def filenames(self) -> Sequence[str]:
        if not self.files:
            return self.content.filenames
        return [*self.content.filenames, *(member for file in self.files for member in file.members)]


def to_document(entry: Entry) -> Document:
    summary, content, files = entry
    document = Document()
    document.add_integer("email_id", summary.email_id)
    document.add_integer("thread", xxh3_64_intdigest(summary.thread_id.encode()) >> 1)
    document.add_integer("size", summary.size)
    document.add_integer("recency", min(max(summary.sent_at or 0, 2**30), 2**31))
    if summary.sent_at is not None:
        document.add_integer("sent_at", summary.sent_at)
    for tag in _tags(entry):
        document.add_text("tags", tag)
    _add_words(document, entry)
    stored = {**summary._asdict(), **content._asdict(), "files": [file._asdict() for file in files]}
    if (start := content.body_text.find(content.new_text)) >= 0:
        stored["new_text"] = start, start + len(content.new_text)
    document.add_bytes("stored", orjson.dumps(stored))
    return document


def from_document(document: Document) -> Entry:
    values = orjson.loads(document["stored"][0])
    if isinstance(span := values["new_text"], list):
        values["new_text"] = values["body_text"][slice(*span)]
    content = Content(**{name: values.pop(name) for name in Content._fields})
    files = [File(**file) for file in values.pop("files")]
    return Entry(Summary(**values), content, files)


def _add_words(document: Document, entry: Entry) -> None:
    """Values are added apart so that no phrase runs from one into the next."""
    summary, content, files = entry
    for field, text in _headers(entry):
        folded = fold(text)
        document.add_text(field, folded)
        document.add_text("all", folded)
    # A redirector holds the real target as `?q=https%3A%2F%2F…`.
    wrapped = (unquote(link[at:]) for link in content.links if (at := link.upper().find("%3A%2F%2F")) >= 0)
    for text in filter(None, (content.body_text, content.attached_text, *content.links, *wrapped)):
        document.add_text("all", fold(text))
    lead = f"{summary.subject} {content.new_text[:_LEAD_CHARS]}"
    document.add_text("lead", fold(lead))
    own = fold("\n".join((summary.subject, summary.sender_name or "", *content.filenames, content.new_text)))
    document.add_text("own", " ".join((own, *camel_case_parts(own))))
    language = language_of(lead)
    if language != ENGLISH:
        document.add_text("long", _long_words(own))
    for file in files:
        folded, file_language = fold(file.text), language_of(file.text)
        document.add_text("all", folded)
        document.add_text("attached", folded)
        if file_language != ENGLISH:
            document.add_text("long", _long_words(folded))
        language = language or file_language
    if language:
        document.add_text("tags", f"language:{language}")


def _long_words(text: str) -> str:
    return " ".join([word for word in set(text.split()) if len(word) >= _SHORTEST_COMPOUND])


def _headers(entry: Entry) -> Iterator[tuple[str, str]]:
    summary = entry.summary
    yield "subject", summary.raw_subject
    for role, address, _, name in summary.people:
        yield PEOPLE_FIELDS[role], f"{name} {address}"
    for filename in entry.filenames:
        yield "filename", filename
    if summary.list_id:
        yield "list", summary.list_id


def _tags(entry: Entry) -> set[str]:
    summary, content, files = entry
    tags = {
        f"rfc822msgid:{bare_message_id(each).lower()}"
        for each in {summary.message_id, content.message_id_header}
        if each
    }
    for role, address, email, _ in summary.people:
        tags.add(f"{PEOPLE_FIELDS[role]}:{address}")
        if email != address:
            tags.add(f"{PEOPLE_FIELDS[role]}:{email}")
    for filename in entry.filenames:
        if extension := _EXTENSION.search(filename):
            tags.add(f"type:{extension[1].lower()}")
    is_shown_anywhere = False
    for mailbox in summary.gmail_ids:
        labels = summary.label_ids.get(mailbox) or ()
        tags.add(f"mailbox:{mailbox}")
        tags.update(f"label:{mailbox} {label}" for label in labels)
        # A lone mailbox may hold one copy in Trash and another outside it, which only `is_hidden` knows.
        if not summary.is_hidden and (len(summary.gmail_ids) == 1 or HIDDEN_LABELS.isdisjoint(labels)):
            tags.add(f"shown:{mailbox}")
            is_shown_anywhere = True
    flags = {
        "hidden": not is_shown_anywhere,
        "is:deleted": summary.is_deleted,
        "has:attachment": content.has_attachment or any(file.members for file in files),
        f"sender:{summary.sender_email}": summary.sender_email,
        "from:me": content.is_from_own_address,
        f"category:{(summary.category or '').lower()}": summary.category,
    }
    return tags | {tag for tag, holds in flags.items() if holds}
