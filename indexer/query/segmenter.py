"""Cuts a query's Chinese into words, with jieba and the words that it has been taught."""

import logging
import threading
import warnings
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

_LONGEST_WORD = 8
# Enough for a taught word to beat the common words inside it.
_TAUGHT_FREQUENCY = 20_000
_LOADING = threading.Lock()


@cache
def _jieba_dictionary(folder: Path) -> tuple[dict[str, int], int]:
    """Loaded once in a process, and only for Chinese: it takes half a second."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        import jieba

        jieba.setLogLevel(logging.ERROR)
        tokenizer = jieba.Tokenizer()
        # Its default is the shared temp folder, where anybody could plant a cache.
        tokenizer.tmp_dir = str(folder)
        tokenizer.initialize()
    return tokenizer.FREQ, tokenizer.total


class _Overlay(dict[str, int]):
    """Taught words over the shared dictionary, which stays as it is so that they can be dropped."""

    def __init__(self, beneath: dict[str, int]) -> None:
        self._beneath = beneath

    def __missing__(self, word: str) -> int:
        return self._beneath[word]

    def __contains__(self, word: object) -> bool:
        return word in self._beneath or dict.__contains__(self, word)

    def get(self, word: str, default: Any = None, /) -> Any:
        return dict.get(self, word) or self._beneath.get(word, default)


class Segmenter:
    def __init__(self, cache_folder: Path, taught: Iterable[str]) -> None:
        self._folder = cache_folder
        self._taught = {word for word in taught if 1 < len(word) <= _LONGEST_WORD}
        self._tokenizer: Any = None

    def cut(self, run: str) -> list[str]:
        """The words of a run of Han characters."""
        if len(run) == 1 or run in self._taught:
            return [run]
        return list((self._tokenizer or self._load()).cut(run, HMM=False))

    def parts(self, word: str) -> list[str]:
        """A long word's shorter words, which a title may hold apart: 老人手机 is 老人 and 手机."""
        known = (self._tokenizer or self._load()).FREQ
        parts, start = [], 0
        while start < len(word):
            size = 2 if known.get(word[start : start + 2]) else 1
            # Of two overlapping words the commoner wins: 电饭锅 is 电 and 饭锅.
            if size == 2 and len(word) - start == 3:
                size -= known.get(word[start + 1 :], 0) > known[word[start : start + 2]]
            parts.append(word[start : start + size])
            start += size
        return parts

    def is_word(self, text: str) -> bool:
        return bool((self._tokenizer or self._load()).FREQ.get(text))

    def _load(self) -> Any:
        with _LOADING:
            dictionary, total = _jieba_dictionary(self._folder)
        import jieba

        tokenizer = jieba.Tokenizer()
        tokenizer.FREQ, tokenizer.total, tokenizer.initialized = _Overlay(dictionary), total, True
        for word in self._taught:
            tokenizer.add_word(word, max(_TAUGHT_FREQUENCY, dictionary.get(word, 0)))
        self._tokenizer = tokenizer
        return tokenizer
