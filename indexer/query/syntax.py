"""Search operators. Whatever does not parse is read as plain words, so no query is an error."""

import re
from collections.abc import Container
from typing import NamedTuple

from catalog.errors import UserError
from catalog.text import HAN, fold

MOST_CLAUSES = 40
MOST_NESTING = 10
WIDEST_NEAR = 100


class Words(NamedTuple):
    """Plain words: `query[start:end]`."""

    start: int
    end: int
    required: bool = False


class Quoted(NamedTuple):
    text: str


class Wildcard(NamedTuple):
    pattern: str


class Fielded(NamedTuple):
    field: str
    value: str
    start: int
    end: int


class Close(NamedTuple):
    left: str
    right: str
    gap: int


class Both(NamedTuple):
    parts: "tuple[Clause, ...]"


class Either(NamedTuple):
    parts: "tuple[Clause, ...]"


class Without(NamedTuple):
    part: "Clause"


Clause = Words | Quoted | Wildcard | Fielded | Close | Both | Either | Without

_HAS_SYNTAX = re.compile(r'["“「*?:：]|(?:^|[\s(])[+-]|AND|OR|NOT|NEAR')
_QUOTED = r'"[^"]+"|“[^”]+”|「[^」]+」'
_WORD = r'(?:[^\s()（）"“「]|(?<=[0-9])")+'
_TOKEN = re.compile(
    rf"(?P<open>[(（])|(?P<close>[)）])|(?P<quoted>{_QUOTED})"
    r"|(?P<operator>(?:AND|OR|NOT|NEAR(?:/[0-9]{1,9})?)(?![^\s(（]))"
    r'|(?P<sign>(?<![^\s(（])(?:-(?![0-9][0-9.]*[^\sa-zA-Z0-9.])|\+(?![0-9]))(?=[\w("“]))'
    rf"|(?P<field>(?P<name>[\w.]+)[:：](?P<value>{_QUOTED}|\[[^\]]+\]|{_WORD}))|(?P<word>{_WORD})"
)
# Not the star of `2*4`, nor the question mark that ends a question.
_WILDCARD = re.compile(rf"(?!.*[0-9]\*[0-9])(?=.*[a-z0-9])[^{HAN}]*(?:\*|\?[a-z0-9])[^{HAN}]*")
_OPERATOR_SIGNS = re.compile(r'(?<![0-9])"|[“”「」*?]|(?<![^\s(（])[+-](?=\S)|(?<=[^\W\d])[:：]')
_OPERATOR_WORDS = re.compile(r"\b(?:AND|OR|NOT|NEAR)\b")
_MAY_HOLD_SYNTAX = re.compile('["“”「」*?:：+-]|AND|OR|NOT|NEAR')


class _Broken(Exception):
    pass


def parse(query: str, fields: Container[str]) -> Clause:
    """`fields` are the names that may stand before a colon."""
    if _HAS_SYNTAX.search(query):
        try:
            return _Parser(query, fields).whole()
        except _Broken:
            pass
    return Words(0, len(query))


def as_plain_words(text: str) -> str:
    """`text` with nothing left that would be read as an operator."""
    if _MAY_HOLD_SYNTAX.search(text):
        text = _OPERATOR_WORDS.sub(lambda word: word[0].lower(), _OPERATOR_SIGNS.sub(" ", text))
    return " ".join(text.split())


class _Parser:
    def __init__(self, query: str, fields: Container[str]) -> None:
        self._fields = fields
        self._query = query
        self._tokens = list(_TOKEN.finditer(query))[::-1]  # the next one is last
        self._clauses = 0

    def whole(self) -> Clause:
        clause = self._either(0)
        if self._tokens:
            raise _Broken
        return clause

    def _next_is(self, text: str) -> bool:
        return bool(self._tokens) and self._tokens[-1][0] == text

    def _either(self, depth: int) -> Clause:
        parts = [self._both(depth)]
        while self._next_is("OR"):
            self._tokens.pop()
            parts.append(self._both(depth))
        return parts[0] if len(parts) == 1 else Either(tuple(parts))

    def _both(self, depth: int) -> Clause:
        parts = [self._unary(depth)]
        while self._tokens and not self._next_is("OR") and self._tokens[-1].lastgroup != "close":
            if self._next_is("AND"):
                self._tokens.pop()
            parts.append(self._unary(depth))
        parts = self._joined(parts)
        self._clauses += len(parts)
        if self._clauses > MOST_CLAUSES:
            raise UserError(f"A query is limited to {MOST_CLAUSES} clauses.")
        return parts[0] if len(parts) == 1 else Both(tuple(parts))

    def _joined(self, parts: list[Clause]) -> list[Clause]:
        """Neighbouring words are read together, as `mate 60` and `under $500` must be."""
        joined = parts[:1]
        for part in parts[1:]:
            last = joined[-1]
            if (
                isinstance(last, Words)
                and isinstance(part, Words)
                and not (last.required or part.required)
                and not self._query[last.end : part.start].strip(" ()（）")
            ):
                joined[-1] = Words(last.start, part.end)
            else:
                joined.append(part)
        return joined

    def _unary(self, depth: int) -> Clause:
        if depth > MOST_NESTING:
            raise UserError(f"A query is limited to {MOST_NESTING} levels of brackets and NOT.")
        if not self._tokens:
            raise _Broken
        token = self._tokens.pop()
        if token.lastgroup == "sign" or token[0] == "NOT":
            part = self._unary(depth + 1)
            if token[0] != "+":
                return Without(part)
            return part._replace(required=True) if isinstance(part, Words) else part
        if token.lastgroup == "open":
            inner = self._either(depth + 1)
            if not self._tokens:
                raise _Broken
            self._tokens.pop()
            return inner
        if token.lastgroup in ("operator", "close"):
            raise _Broken
        following = self._tokens[-1] if self._tokens else None
        if following and following.lastgroup == "operator" and following[0].startswith("NEAR"):
            return self._close(token, self._tokens.pop())
        return self._leaf(token)

    def _close(self, left: re.Match[str], operator: re.Match[str]) -> Close:
        if not self._tokens or self._tokens[-1].lastgroup not in ("word", "quoted"):
            raise _Broken
        gap = int(operator[0].partition("/")[2] or 5)
        return Close(left[0], self._tokens.pop()[0], min(gap, WIDEST_NEAR))

    def _leaf(self, token: re.Match[str]) -> Clause:
        if token.lastgroup == "quoted":
            return Quoted(token[0][1:-1])
        if token.lastgroup == "field" and (name := fold(token["name"])) in self._fields:
            return Fielded(name, token["value"].strip('"“”「」'), *token.span())
        if _WILDCARD.fullmatch(folded := fold(token[0])):
            return Wildcard(folded)
        return Words(*token.span())
