"""The text that a reader of an HTML mail sees, laid out as a plain-text mail would be."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode

from destination_warehouse.mail.html.pieces import pieces
from destination_warehouse.mail.html.styles import NO_EFFECTS, Effects, StyleEffects, hidden_names

_NEVER_SHOWN = frozenset(
    {
        "-comment",
        "head",
        "iframe",
        "noembed",
        "noframes",
        "script",
        "select",
        "style",
        "svg",
        "template",
        "title",
        "xml",
    }
)
_LINES = frozenset(
    {"address", "article", "aside", "caption", "center", "dd", "details", "div", "dl", "dt", "fieldset"}
    | {"figcaption", "figure", "footer", "form", "header", "hr", "legend", "li", "main", "nav", "ol"}
    | {"section", "summary", "table", "tr", "ul"}
)
_PARAGRAPHS = frozenset({"blockquote", "h1", "h2", "h3", "h4", "h5", "h6", "p", "pre"})
_LINE_ENDS = dict.fromkeys(_LINES, 1) | dict.fromkeys(_PARAGRAPHS, 2)
_CELLS = frozenset({"td", "th"})
_WITH_OWN_RULES = frozenset({"blockquote", "br", "hr", "img", "li", "p", "pre"})
_RULE = "_" * 32
_DEEPEST_QUOTE = 20
_LONGEST_SIGNATURE = 600

_SPACES = re.compile("  +")
# Newsletters pad their preview with these. A joiner within a word is spelling, as in Persian, and stays.
_FILLER = re.compile(r"[\u00ad\u034f\u200b\ufeff]++|(?<![^\s\u00ad\u034f\u200b\ufeff])[\u200c\u200d]++")
_MAY_BE_FILLER = re.compile(r"[\u00ad\u034f\u200b-\u200d\ufeff]")
_NO_MARGIN = re.compile(r"margin(?:-bottom)?\s*+:\s*+0[a-z]*+\s*+(?:;|$)")
# XHTML templates write `<title/>`, which an HTML parser takes for the start of a title that never ends.
_SELF_CLOSED = re.compile(r"<(?:iframe|script|style|textarea|title|xml)\b[^<>]*+(?<=/)>", re.IGNORECASE)
_SIGNATURE_CLASSES = frozenset({"gmail_signature", "moz-signature"})

Attributes = Mapping[str, str | None]


class _Context(NamedTuple):
    quote_depth: int = 0
    keeps_spaces: bool = False


class _Page:
    """Collects text into lines, with at most one empty line in a row."""

    def __init__(self) -> None:
        self.context = _Context()
        self.lines: list[str] = []
        self.words: list[str] = []
        self.last_text = ""
        self.last_depth = 0
        self.wants_gap = False
        self.bullet = ""
        self.item_numbers: dict[int, int] = {}  # the latest of each numbered list, by its node
        self.image_texts: list[str] = []

    def write(self, text: str) -> None:
        if self.context.keeps_spaces:
            *finished, text = text.split("\n")
            for line in finished:
                self.words.append(line)
                self.break_line()
        else:
            text = text.replace("\n", " ").replace("\t", " ").replace("\r", " ").replace("\f", " ")
            if "  " in text:
                text = _SPACES.sub(" ", text)
            if not self.words or self.words[-1].endswith(" "):
                text = text.lstrip(" ")
        if text:
            self.words.append(text)

    def write_space(self) -> None:
        if self.context.keeps_spaces or (self.words and not self.words[-1].endswith(" ")):
            self.words.append(" ")

    def break_line(self) -> None:
        if self.words:
            self.end_line()
        else:
            self.wants_gap = True

    def end_line(self, count: int = 1) -> None:
        """A `count` of two leaves an empty line."""
        if self.words:
            text = "".join(self.words)
            self.words.clear()
            if not text.isascii():
                text = text.replace("\xa0", " ")
            if not text.isascii() and _MAY_BE_FILLER.search(text):
                text = _FILLER.sub("", text)
            self._add(text.rstrip(), min(self.context.quote_depth, _DEEPEST_QUOTE))
        if count > 1:
            self.wants_gap = True

    def _add(self, text: str, depth: int) -> None:
        if not text:
            self.wants_gap = True
            return
        if self.wants_gap and self.lines:
            self.lines.append(">" * min(depth, self.last_depth))
        text = "-- " if text == "--" else self.bullet + text
        self.lines.append(f"{'>' * depth} {text}" if depth else text)
        self.last_text, self.last_depth, self.wants_gap, self.bullet = text, depth, False, ""


def html_to_text(html: str) -> str:
    """Quotations get `>` marks. Scripts, styles, hidden elements and the targets of links are left out."""
    page, effects = _Page(), StyleEffects()
    html = _SELF_CLOSED.sub("", html)
    hidden = hidden_names(html)
    for piece in pieces(html):
        if body := LexborHTMLParser(piece, options=LexborDocumentOptions.WO_EVENTS).body:
            page.context = _Context()
            page.item_numbers.clear()
            _render(body, page, effects, hidden)
            page.end_line()
    return "\n".join(page.lines or page.image_texts)


def _render(body: LexborNode, page: _Page, effects_of: StyleEffects, hidden: set[str]) -> None:
    """Most nodes are the indentation and the tables of a layout, and those cost no call here."""
    words, noted = page.words, hidden | _SIGNATURE_CLASSES
    # For each open element: what follows it, the context outside it, and how many line ends close it.
    stack: list[tuple[LexborNode | None, _Context, int]] = []
    node = body.first_child
    while node is not None or stack:
        if node is None:
            node, outer, line_ends = stack.pop()
            if line_ends and (words or line_ends > 1):
                page.end_line(line_ends)
            page.context = outer
            continue
        if node.is_empty_text_node and not page.context.keeps_spaces:
            if words:
                page.write_space()
        elif (tag := node.tag) == "-text":
            page.write(node.text_content or "")
        # A picture's description counts only in a mail without text.
        elif tag and tag not in _NEVER_SHOWN and (tag != "img" or not page.lines):
            attributes, outer = node.attributes, page.context
            effects = effects_of[attributes["style"]] if "style" in attributes else NO_EFFECTS
            if (
                effects is not NO_EFFECTS
                or tag in _WITH_OWN_RULES
                or ("class" in attributes and not noted.isdisjoint((attributes["class"] or "").split()))
                or "id" in attributes
                or "hidden" in attributes
            ):
                if tag != "br" and _is_hidden(node, attributes, effects, hidden):
                    node = node.next
                    continue
                line_ends = _open(node, tag, attributes, effects, page)
            elif (line_ends := _LINE_ENDS.get(tag, 0)) and (words or line_ends > 1):
                page.end_line(line_ends)
            elif tag in _CELLS and (words or outer.keeps_spaces):
                page.write_space()
            stack.append((node.next, outer, line_ends))
            node = node.first_child
            continue
        node = node.next


def _is_hidden(node: LexborNode, attributes: Attributes, effects: Effects, hidden: set[str]) -> bool:
    if effects.hides or "hidden" in attributes:
        return True
    if effects.hides_bare_text and not _has_element(node):
        return True
    return bool(hidden) and (
        f"#{attributes.get('id')}" in hidden or not hidden.isdisjoint((attributes.get("class") or "").split())
    )


def _has_element(node: LexborNode) -> bool:
    child = node.first_child
    while child is not None and not child.is_element_node:
        child = child.next
    return child is not None


def _open(node: LexborNode, tag: str, attributes: Attributes, effects: Effects, page: _Page) -> int:
    """Writes what precedes an element's content, and enters its context. Gives its closing line ends."""
    if tag == "br":
        page.break_line()
        return 0
    classes = attributes.get("class") or ""
    line_ends = 1 if effects.is_block and tag in ("a", "span") else _LINE_ENDS.get(tag, 0)
    # Outlook makes every line a paragraph without a margin.
    if tag == "p" and ("Mso" in classes or _NO_MARGIN.search((attributes.get("style") or "").lower())):
        line_ends = 1
    if line_ends:
        page.end_line(line_ends)
        if attributes.get("id") == "Signature" or not _SIGNATURE_CLASSES.isdisjoint(classes.split()):
            _mark_signature(node, page)
    _write_ornament(node, tag, attributes, page)
    if tag == "blockquote" and _is_quotation(attributes, page.last_text):
        page.context = _Context(page.context.quote_depth + 1, page.context.keeps_spaces)
    if tag == "pre" or effects.keeps_spaces:
        page.context = _Context(page.context.quote_depth, True)
    return line_ends


def _write_ornament(node: LexborNode, tag: str, attributes: Attributes, page: _Page) -> None:
    if tag in _CELLS:
        page.write_space()
    elif tag == "li":
        page.bullet = _bullet(node, page)
    elif tag == "hr":
        page.write(_RULE)
    elif tag == "img" and (description := " ".join((attributes.get("alt") or "").split())):
        page.image_texts.append(description)


def _bullet(item: LexborNode, page: _Page) -> str:
    """Numbers stay, since the text and its replies refer to them."""
    parent = item.parent
    if parent is None or parent.tag != "ol":
        return "- "
    if (latest := page.item_numbers.get(parent.mem_id)) is None:
        start = parent.attributes.get("start") or ""
        latest = int(start) - 1 if start.isdecimal() and len(start) < 10 else 0
    page.item_numbers[parent.mem_id] = latest + 1
    return f"{latest + 1}. "


def _is_quotation(attributes: Attributes, line_above: str) -> bool:
    """Editors indent with a blockquote too, but those have no bar and nothing introduces them."""
    style = (attributes.get("style") or "").lower()
    return (
        attributes.get("type") == "cite"
        or "quote" in (attributes.get("class") or "").lower()
        or "border-left" in style
        or (line_above.endswith((":", "：")) and "none" not in style)
    )


def _mark_signature(node: LexborNode, page: _Page) -> None:
    """People also type their whole mail into the signature's element, and then it is first or long."""
    signature = node.text().strip()
    if (
        page.last_text not in ("", "-- ")
        and 0 < len(signature) <= _LONGEST_SIGNATURE
        and signature[:2] != "--"
    ):
        page.write("--")
        page.end_line()
