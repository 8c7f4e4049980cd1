"""The text that a reader of an HTML mail sees, laid out as a plain-text mail would be."""

import re

from selectolax.lexbor import LexborHTMLParser


def html_to_text(html: str) -> str:
    tree = LexborHTMLParser(re.sub(r"(?i)<(?=br|/?p\b|/?div|/tr|/h\d)", "\n<", html))
    tree.strip_tags(["head", "script", "style"])
    return re.sub(r"\n\s+", "\n", tree.text()).strip()
