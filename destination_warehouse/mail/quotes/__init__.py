"""Tells what the author wrote from what they quoted, forwarded or signed with."""

from destination_warehouse.mail.quotes.split import BodyParts, split_body

__all__ = ["BodyParts", "split_body"]
