"""Finds the words of a list in folded text, in one pass."""

import re
from collections.abc import Iterable

from catalog.text import fold

_Trie = dict[str, "_Trie"]
_NEVER = "(?!)"


def any_word(words: Iterable[str], *, plural: bool = False) -> str:
    """A pattern for the longest of `words`. Latin ones match only as whole words."""
    folded = {fold(word).strip() for word in words} - {""}
    latin = _branches(_trie(word for word in folded if word[0].isascii()))
    others = _branches(_trie(word for word in folded if not word[0].isascii()))
    return f"(?:{others}|(?<![a-z]){latin}{'(?:e?s)?' if plural else ''}(?![a-z]))"


def _trie(words: Iterable[str]) -> _Trie:
    root: _Trie = {}
    for word in sorted(words):
        node = root
        for char in word:
            node = node.setdefault(char, {})
        node[""] = {}
    return root


def _branches(node: _Trie) -> str:
    # Shared prefixes are matched once, where a flat alternation would try each word in turn.
    if not node:
        return _NEVER
    options = [re.escape(char) + _branches(rest) for char, rest in node.items() if char]
    if not options:
        return ""
    return f"(?:{'|'.join(options)}){'?' if '' in node else ''}"
