"""Reads a query in Gmail's syntax into a tree.

People paste into a search box, so whatever is not clearly syntax is text: a stray quote or bracket,
a dangling OR, `Re: budget`, `10:30`, a URL.
"""

import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Literal, NamedTuple

from destination_warehouse.search.operators import (
    OPERATORS,
    Condition,
    QueryError,
    Range,
    read_operator,
    refuse_if_mistyped,
)

MAX_QUERY_CHARACTERS = 4000
MAX_NESTING = 20


@dataclass(frozen=True, slots=True)
class Text:
    text: str
    is_quoted: bool = False


@dataclass(frozen=True, slots=True)
class Not:
    part: "Node"


@dataclass(frozen=True, slots=True)
class AllOf:
    parts: tuple["Node", ...]


@dataclass(frozen=True, slots=True)
class AnyOf:
    parts: tuple["Node", ...]


Node = Text | Condition | Range | Not | AllOf | AnyOf


class _Token(NamedTuple):
    kind: Literal["word", "phrase", "open", "close", "or"]
    text: str = ""
    operator: str | None = None
    is_negated: bool = False


_CURLY_QUOTES = str.maketrans("“”„«»", '"""""')
_TOKEN = re.compile(
    r"""(?P<close>[)}])
      | (?P<minus>-(?=[\w"({@]))?
        (?:(?P<name>[A-Za-z][A-Za-z0-9_-]*):(?![/\\:]))?
        (?: "(?P<phrase>[^"]*)" | (?P<open>[({]) | (?P<word>[^\s(){}]+) )""",
    re.VERBOSE,
)
_SPACED_OPERATOR = re.compile(rf"\s*(?:\S+?:[^\s]++\s+)*+-?(?P<name>{'|'.join(OPERATORS)}):(?:\s+|$)")
# What a pasted subject or header begins with. The mail that is sought need not hold it.
_PASTED_LABEL = re.compile(r"(?i:re|fwd?|aw|wg|sv):|(?:From|To|Cc|Subject):")


def parse(query: str, now: datetime | None = None) -> AllOf:
    """The query's parts, which must all hold. Dates are read in the time zone of `now`, by default local."""
    if len(query) > MAX_QUERY_CHARACTERS:
        raise QueryError(f"The query is longer than {MAX_QUERY_CHARACTERS:,} characters. Shorten it.")
    query = query.encode("utf-8", "replace").decode("utf-8").translate(_CURLY_QUOTES)
    tokens = deque(_without_stray_brackets(list(_tokens(_close_up_operators(query)))))
    return AllOf(_parts(tokens, None, now or datetime.now(), depth=0))


def wanted(node: Node) -> Iterator[Text | Condition | Range]:
    """The leaves that are asked for rather than excluded, in the order typed."""
    if isinstance(node, AllOf | AnyOf):
        for part in node.parts:
            yield from wanted(part)
    elif not isinstance(node, Not):
        yield node


def is_plain_words(node: Node) -> bool:
    if isinstance(node, AllOf | AnyOf):
        return all(is_plain_words(part) for part in node.parts)
    return isinstance(node, Text) and not node.is_quoted


def _close_up_operators(query: str) -> str:
    """Reads `from: ann` as `from:ann`, unless it follows a plain word, as in "please send it to: Ann"."""
    while spaced := _SPACED_OPERATOR.match(query):
        if spaced.end() == len(query):
            raise QueryError(f"{spaced['name']}: needs a value after the colon.")
        query = query[: spaced.end("name") + 1] + query[spaced.end() :]
    return query


def _tokens(query: str) -> Iterator[_Token]:
    for match in _TOKEN.finditer(query):
        is_negated, name = bool(match["minus"]), match["name"]
        operator = name.lower() if name and name.lower() in OPERATORS else None
        if name and not operator:
            refuse_if_mistyped(name.lower())
        prefix = f"{name}:" if name and not operator else ""
        if match["close"]:
            yield _Token("close")
        elif match["open"]:
            if prefix:
                yield _Token("word", prefix)
            yield _Token("open", match["open"], operator, is_negated)
        elif match["phrase"] is not None:
            yield _Token("phrase", prefix + match["phrase"], operator, is_negated)
        elif match[0] == "OR":
            yield _Token("or")
        elif re.fullmatch(r"\+[^\W\d]\w*", match[0]):
            yield _Token("phrase", match[0][1:])
        elif match[0] != "AND" and not _PASTED_LABEL.fullmatch(match[0]):
            yield _Token("word", prefix + match["word"].strip('"'), operator, is_negated)


def _without_stray_brackets(tokens: list[_Token]) -> Iterator[_Token]:
    unclosed: list[int] = []
    stray = set()
    for position, token in enumerate(tokens):
        if token.kind == "open":
            unclosed.append(position)
        elif token.kind == "close" and unclosed:
            unclosed.pop()
        elif token.kind == "close":
            stray.add(position)
    stray.update(unclosed)
    return (token for position, token in enumerate(tokens) if position not in stray)


def _parts(tokens: deque[_Token], operator: str | None, now: datetime, depth: int) -> tuple[Node, ...]:
    """Read up to the closing bracket. As in Gmail, OR binds tighter than the space between words."""
    if depth > MAX_NESTING:
        raise QueryError(f"The query nests more than {MAX_NESTING} brackets. Remove some.")
    alternatives: list[list[Node]] = []
    follows_or = False
    while tokens and (token := tokens.popleft()).kind != "close":
        if token.kind == "or":
            follows_or = bool(alternatives)
        elif node := _operand(token, tokens, token.operator or operator, now, depth):
            if not follows_or:
                alternatives.append([])
            alternatives[-1].append(Not(node) if token.is_negated else node)
            follows_or = False
    parts = [each[0] if len(each) == 1 else AnyOf(tuple(each)) for each in alternatives]
    return tuple(inner for part in parts for inner in (part.parts if isinstance(part, AllOf) else [part]))


def _operand(
    token: _Token, tokens: deque[_Token], operator: str | None, now: datetime, depth: int
) -> Node | None:
    if token.kind == "open":
        parts = _parts(tokens, operator, now, depth + 1)
        if len(parts) < 2:
            return next(iter(parts), None)
        # In Gmail, {a b} is a OR b.
        return AnyOf(parts) if token.text == "{" else AllOf(parts)
    if operator:
        return read_operator(operator, token.text.strip(), now)
    if any(character.isalnum() for character in token.text):
        return Text(token.text, is_quoted=token.kind == "phrase")
    return None
