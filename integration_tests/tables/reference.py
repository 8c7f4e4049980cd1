"""Writes the generated part of docs/tables.md: `python -m integration_tests.tables.reference`."""

from pathlib import Path
from tempfile import TemporaryDirectory

from destination_warehouse.models.catalog import public_tables
from destination_warehouse.store.database import Database

PAGE = Path(__file__).resolve().parents[2] / "docs" / "tables.md"
MARK = (
    "<!-- The rest is generated from models/tables by `python -m integration_tests.tables.reference`. -->\n"
)

# Within a section, in reading order. A table that is not named here goes last.
SECTIONS = {
    "Mail": "gmail_messages gmail_message_participants gmail_attachments gmail_threads "
    "gmail_thread_participants gmail_reply_times gmail_threads_awaiting_reply",
    "As each mailbox holds it": "gmail_messages_by_account gmail_message_participants_by_account "
    "gmail_threads_by_account gmail_thread_participants_by_account gmail_labels",
    "People": "sender_profiles email_aliases",
    "Text": "email_fingerprints email_duplicate_groups classified_emails email_chunks",
    "Events and entities": "nexus_events nexus_entity_identifiers nexus_entities nexus_relationships "
    "gmail_events gmail_message_events gmail_thread_events gmail_entity_identifiers gmail_entity_traits "
    "gmail_relationship_declarations",
}
SHORT_TYPES = {"timestamp with time zone": "timestamptz"}


def page(con):
    """The page as it should be."""
    sections = _sections()
    lines = ["", "## All tables", "", "| Table | Grain |", "|---|---|"]
    for table in (table for tables in sections.values() for table in tables):
        lines.append(f"| [`{table.name}`](#{table.name}) | {table.description.split('. ')[0].rstrip('.')} |")
    for title, tables in sections.items():
        lines += ["", f"## {title}"]
        for table in tables:
            lines += ["", *_table(con, table)]
    return PAGE.read_text(encoding="utf-8").partition(MARK)[0] + MARK + "\n".join(lines) + "\n"


def _sections():
    unplaced = {table.name: table for table in public_tables()}
    sections = {
        title: [unplaced.pop(name) for name in names.split() if name in unplaced]
        for title, names in SECTIONS.items()
    }
    return sections | {"Everything else": [unplaced[name] for name in sorted(unplaced)]}


def _table(con, table):
    facts = [f"Key: {_code(table.key)}."] + [
        f"{_code(reference.columns)} → [`{reference.table}`](#{reference.table})."
        for reference in table.references
    ]
    lines = [f"### {table.name}", "", table.description, "", " ".join(facts), ""]
    lines += ["| Column | Type | Meaning |", "|---|---|---|"]
    for column, declared, *_ in con.execute(f"describe {table.name}").fetchall():
        kind = SHORT_TYPES.get(declared.lower(), declared.lower())
        lines.append(f"| `{column}` | {kind} | {table.columns[column]} |")
    return lines


def _code(columns):
    return ", ".join(f"`{column}`" for column in columns)


if __name__ == "__main__":
    with TemporaryDirectory() as folder, Database(Path(folder) / "empty.duckdb").write() as connection:
        PAGE.write_text(page(connection), encoding="utf-8", newline="\n")
